#include "backend/host/cpu_lu.hpp"

#include <algorithm>
#include <array>

#include "backend/host/blas.hpp"
#include "backend/host/laswp.hpp"
#include "backend/host/leaf.hpp"
#include "backend/host/trsm.hpp"
#include "backend/tuning.hpp"

namespace getrf::host {
namespace {

/// Up to this many columns a leaf beats the BLAS's products; the widest pays only while it stays in one core's cache.
template <class T>
int64_t leaf_width(int64_t rows) {
  constexpr int64_t cached_elements = tuning::cpu_cache_bytes / sizeof(T);
  return rows * widest_leaf <= cached_elements ? widest_leaf : widest_panel_without_blas;
}

/// Applies a factored panel to the columns right of it.
template <class T>
void update(View<T> panel, Pivots pivots, View<T> right) {
  laswp(pivots, right);
  blas::solve_unit_lower<T>(panel.top(panel.n), right.top(panel.n));
  blas::gemm<T>(Op::none, panel.below(panel.n), right.top(panel.n), right.below(panel.n));
}

}  // namespace

template <class T>
void factor_panel(View<T> a, Pivots pivots, Pivoting pivoting) {
  const int64_t leaf = leaf_width<T>(a.m);
  if (a.n <= leaf) return factor_leaf(a, pivots, pivoting, VectorKernels<T>::fastest());
  blas::check_usable();
  const Range left{0, round_up(a.n / 2, leaf)};
  const Range right{left.end, a.n};
  factor_panel(a.columns(left), pivots.slice(left), pivoting);
  update(a.columns(left), pivots.slice(left), a.columns(right));
  factor_panel(a.columns(right).below(left.end), pivots.slice(right), pivoting);
  laswp(pivots.slice(right), a.columns(left).below(left.end));
}

template <class T, class Int>
int64_t factor_matrix(View<T> a, Int* ipiv) {
  blas::check_sizes(a.m, a.n, a.ld);
  const int64_t diagonal = std::min(a.m, a.n);
  std::array<int64_t, widest_leaf> rows;
  for (int64_t k = 0; k < diagonal; k += widest_leaf) {
    const Range columns{k, std::min(k + widest_leaf, diagonal)};
    const Pivots pivots{rows.data(), k, columns.size()};
    const View<T> rest = a.below(k);
    factor_panel(rest.columns(columns), pivots, ipiv != nullptr ? Pivoting::partial : Pivoting::none);
    laswp(pivots, rest.columns({0, k}));
    update(rest.columns(columns), pivots, rest.columns({columns.end, a.n}));
    for (int64_t i = 0; ipiv != nullptr && i < pivots.count; ++i) ipiv[k + i] = static_cast<Int>(rows[i] + 1);
  }
  for (int64_t i = 0; i < diagonal; ++i) {
    if (a(i, i) == T(0)) return i + 1;
  }
  return 0;
}

template <class T, class Int>
void solve_with_factors(Op op, Input<T> factors, const Int* ipiv, View<T> b) {
  const auto exchange_rows = [&](int64_t first, int64_t step) {
    for (int64_t j = 0; j < b.n; ++j) {
      for (int64_t i = first; i >= 0 && i < b.m; i += step) std::swap(b(i, j), b(ipiv[i] - 1, j));
    }
  };
  // X = inv(L U) P B, or X = inv(P) inv(op(L U)) B
  if (op == Op::none) exchange_rows(0, 1);
  trsm<T>(op == Op::none ? Triangle::unit_lower : Triangle::upper, op, factors, b);
  trsm<T>(op == Op::none ? Triangle::upper : Triangle::unit_lower, op, factors, b);
  if (op != Op::none) exchange_rows(b.m - 1, -1);
}

#define INSTANTIATE(T)                                                        \
  template void factor_panel(View<T>, Pivots, Pivoting);                      \
  template void solve_with_factors<T>(Op, Input<T>, const int32_t*, View<T>); \
  template void solve_with_factors<T>(Op, Input<T>, const int64_t*, View<T>); \
  template int64_t factor_matrix(View<T>, int32_t*);                          \
  template int64_t factor_matrix(View<T>, int64_t*);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host
