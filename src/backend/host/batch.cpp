#include "backend/host/batch.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <limits>

#include "backend/host/band.hpp"
#include "backend/host/cpu_lu.hpp"
#include "backend/host/leaf.hpp"
#include "backend/host/threads.hpp"
#include "backend/host/trsm.hpp"
#include "backend/tuning.hpp"
#include "kernels/batched/member_copy.hpp"
#include "kernels/common/determinant.hpp"
#include "kernels/common/inverse_scales.hpp"

namespace getrf::host {
namespace {

using kernels::Member;

/// As factor_matrix, in plain loops: on a tiny matrix its vector kernels cost more to call than they save.
template <class T, class Int>
int64_t factor_member(View<T> a, Int* ipiv) {
  if (std::max(a.m, a.n) > tuning::cpu_batch_largest_without_kernels) return factor_matrix(a, ipiv);
  int64_t info = 0;
  for (int64_t k = 0; k < std::min(a.m, a.n); ++k) {
    if (ipiv != nullptr) {
      int64_t row = k;
      for (int64_t i = k + 1; i < a.m; ++i) row = magnitude(a(i, k)) > magnitude(a(row, k)) ? i : row;
      for (int64_t j = 0; j < a.n; ++j) std::swap(a(k, j), a(row, j));
      ipiv[k] = static_cast<Int>(row + 1);
    }
    const T pivot = a(k, k);
    if (pivot == T(0) && info == 0) info = k + 1;
    const bool has_reciprocal = magnitude(pivot) >= std::numeric_limits<Real<T>>::min();
    const T reciprocal = has_reciprocal ? T(1) / pivot : T(0);
    for (int64_t i = k + 1; i < a.m; ++i) {
      const T l = a(i, k) = has_reciprocal ? a(i, k) * reciprocal : pivot == T(0) ? a(i, k) : a(i, k) / pivot;
      for (int64_t j = k + 1; j < a.n; ++j) a(i, j) -= l * a(k, j);
    }
  }
  return info;
}

/// As trsm, for up to widest_leaf rows, with vectors across the right-hand sides. The BLAS would start threads of its
/// own inside each of ours.
template <class T>
void substitute_across(Triangle triangle, Op op, Input<T> a, View<T> b) {
  constexpr int64_t width = VectorKernels<T>::row_grid;
  constexpr int64_t depth = VectorKernels<T>::depth;
  const bool down = runs_forward(triangle, op);
  // A^H X = B is A^T conj(X) = conj(B)
  alignas(64) std::array<Real<T>, width * widest_leaf * sizeof(T) / sizeof(Real<T>)> storage;
  const View<T> rows{reinterpret_cast<T*>(storage.data()), width, a.n, width};  // column k holds row k of X
  for (int64_t left = 0; left < b.n; left += width) {
    const int64_t count = std::min(width, b.n - left);
    for (int64_t step = 0; step < a.n; ++step) {
      const int64_t k = down ? step : a.n - 1 - step;
      for (int64_t j = 0; j < count; ++j) rows(j, k) = conjugate_for(op, b(k, left + j));
      const Range solved = down ? Range{0, k} : Range{k + 1, a.n};
      for (int64_t i = solved.begin; i < solved.end; i += depth) {
        VectorKernels<T>::fastest().subtract_combination({0, count}, rows.columns({i, std::min(i + depth, solved.end)}),
                                                         op == Op::none ? &a(k, i) : &a(i, k),
                                                         op == Op::none ? a.ld : 1, &rows(0, k));
      }
      const T pivot = a(k, k);
      for (int64_t j = 0; triangle == Triangle::upper && j < count; ++j) rows(j, k) /= pivot;
      for (int64_t j = 0; j < count; ++j) b(k, left + j) = conjugate_for(op, rows(j, k));
    }
  }
}

/// B = P B, or with `undo` inv(P) B.
template <class T>
void exchange_rows(kernels::Integers ipiv, bool undo, View<T> b) {
  for (int64_t j = 0; j < b.n; ++j) {
    for (int64_t step = 0; step < b.m; ++step) {
      const int64_t i = undo ? b.m - 1 - step : step;
      std::swap(b(i, j), b(ipiv[i] - 1, j));
    }
  }
}

template <class T>
void solve_triangle(const Batch& batch, Triangle triangle, View<T> a, View<T> b) {
  // For a small triangle a call of the BLAS costs more than the work.
  const bool plain = batch.reproducible || a.n * a.n * b.n <= tuning::cpu_batch_multiplies_without_blas;
  const bool across = !batch.reproducible && a.n <= widest_leaf && std::min(a.n, b.n) >= tuning::cpu_batch_least_across;
  const Op op = batch.conjugated ? Op::conjugate_transpose : batch.transposed ? Op::transpose : Op::none;
  if (across) return substitute_across<T>(triangle, op, a, b);
  plain ? substitute<T>(triangle, op, a, b) : trsm<T>(triangle, op, a, b);
}

template <class T>
void solve_member(const Batch& batch, kernels::Integers ipiv, View<T> a, View<T> b) {
  if (!batch.transposed) exchange_rows(ipiv, false, b);
  solve_triangle(batch, batch.transposed ? Triangle::upper : Triangle::unit_lower, a, b);
  solve_triangle(batch, batch.transposed ? Triangle::unit_lower : Triangle::upper, a, b);
  if (batch.transposed) exchange_rows(ipiv, true, b);
}

/// X = inv(U) inv(L) P
template <class T>
void invert_member(const Batch& batch, kernels::Integers ipiv, View<T> a, View<T> x) {
  using R = Real<T>;
  kernels::PivotRange<R> pivots;
  for (int64_t i = 0; i < a.n; ++i) pivots.take(magnitude(a(i, i)));
  const auto solve = [&](Range columns, R diagonal) {
    for (int64_t j = columns.begin; j < columns.end; ++j) {
      for (int64_t i = 0; i < a.n; ++i) x(i, j) = i == j ? diagonal : 0;
    }
    // Above its diagonal inv(L) is zero.
    const int64_t width = round_up(ceil_div(a.n, 4), VectorKernels<T>::row_grid);
    for (int64_t k = columns.begin; k < columns.end; k += width) {
      const Range rest{k, a.n};
      solve_triangle(batch, Triangle::unit_lower, a.block(rest, rest),
                     x.block(rest, {k, std::min(k + width, columns.end)}));
    }
    solve_triangle(batch, Triangle::upper, a, x.columns(columns));
  };
  const kernels::ColumnScale<R> first(pivots);
  solve({0, a.n}, first.value());
  for (int64_t j = 0; j < a.n; ++j) {
    const std::span column(&x(0, j), a.n);
    const auto is_finite = [](T entry) { return std::isfinite(magnitude(entry)); };
    kernels::ColumnScale<R> scale = first;
    while (!std::ranges::all_of(column, is_finite) && scale.lower()) solve({j, j + 1}, scale.value());
    if (scale.value() == 1) continue;
    for (T& entry : column) entry /= scale.value();
  }
  for (int64_t j = a.n - 1; j >= 0; --j) {
    const int64_t other = ipiv[j] - 1;
    for (int64_t i = 0; i < a.n; ++i) std::swap(x(i, j), x(i, other));
  }
}

/// Returns the member's info.
template <class T>
int64_t run_member(const Batch& batch, const Member<T>& p) {
  using enum Batch::Routine;
  if (p.n == 0) return p.error;
  const View<T> a{p.a, p.m, p.n, p.lda};
  const View<T> b{p.b, p.n, p.nrhs, p.ldb};
  if (batch.factors()) {
    const int64_t info = p.ipiv.width == sizeof(int32_t) ? factor_member(a, static_cast<int32_t*>(p.ipiv.data))
                                                         : factor_member(a, static_cast<int64_t*>(p.ipiv.data));
    if (info != 0) return info;
  }
  if (b.empty()) return 0;
  for (int64_t i = 0; i < p.n; ++i) {
    if (p.ipiv[i] >= 1 && p.ipiv[i] <= p.n) continue;
    if (batch.gives_nan(-batch.ipiv.argument)) p.fill_with_nan(0, p.nrhs, 0, 1);
    return -batch.ipiv.argument;
  }
  if (batch.routine != getri) {
    solve_member(batch, p.ipiv, a, b);
    return 0;
  }
  int64_t info = 0;
  for (int64_t i = p.n; i > 0; --i) {
    if (a(i - 1, i - 1) == T(0)) info = i;
  }
  if (batch.goes_on(info)) invert_member(batch, p.ipiv, a, b);
  return info;
}

/// How many members are worth a thread's while.
int64_t members_per_turn(const Batch& batch) {
  const auto [kl, ku, kv] = batch.diagonals;
  if (batch.is_band) return 1 + tuning::cpu_batch_multiplies_per_thread / (batch.n.value * (kl + kv + 1) + 1);
  if (std::min(batch.m.value, batch.n.value) > widest_leaf) return batch.count;
  const double multiplies = static_cast<double>(batch.m.value * batch.n.value) *
                            static_cast<double>(std::min(batch.m.value, batch.n.value) + batch.nrhs.value);
  return 1 + static_cast<int64_t>(tuning::cpu_batch_multiplies_per_thread / (multiplies + 64));
}

template <class T>
void run_batch_of(const Batch& batch) {
  const int64_t turn = members_per_turn(batch);
  std::atomic<int64_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  run_on_threads(thread_count(ceil_div(batch.count, turn)), [&](int /*thread*/, int /*threads*/) {
    try {
      for (int64_t first = next.fetch_add(turn); first < batch.count; first = next.fetch_add(turn)) {
        for (int64_t i = first; i < std::min(batch.count, first + turn); ++i) {
          batch.report(i, batch.is_band ? run_band<T>(batch, i) : run_member(batch, batch.member<T>(i)));
        }
      }
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

template <class T>
void copy_member_of(const Batch& batch, const MemberCopy& copy) {
  const Member<T> p = batch.member<T>(copy.index);
  for (int64_t column = copy.first_column; column < MemberCopy::columns(batch); ++column)
    copy.copy_column(batch, p, column, 0, 1);
}

template <class R, bool complex>
void find_determinants_of(const Determinants& call) {
  for (int64_t i = 0; i < call.count; ++i) call.store<R>(i, call.product<R, complex>(i, 0, 1));
}

}  // namespace

void find_determinants(const Determinants& call) {
  std::array{find_determinants_of<float, false>, find_determinants_of<double, false>, find_determinants_of<float, true>,
             find_determinants_of<double, true>}[call.precision](call);
}

void copy_member(const Batch& batch, const MemberCopy& copy) {
  std::array{copy_member_of<float>, copy_member_of<double>, copy_member_of<std::complex<float>>,
             copy_member_of<std::complex<double>>}[batch.precision](batch, copy);
}

void run_batch(const Batch& batch) {
  std::array{run_batch_of<float>, run_batch_of<double>, run_batch_of<std::complex<float>>,
             run_batch_of<std::complex<double>>}[batch.precision](batch);
}

}  // namespace getrf::host
