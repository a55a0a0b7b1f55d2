#pragma once

#include <limits>

#include "backend/halves.hpp"
#include "backend/host/blas.hpp"
#include "backend/host/vector_kernels.hpp"

namespace getrf::host {

template <class T>
T conjugate_for(Op op, T x) {
  if constexpr (is_complex<T>) return op == Op::conjugate_transpose ? std::conj(x) : x;
  return x;
}

/// Of op(A).
template <class T>
T entry_of(Op op, Input<T> a, int64_t i, int64_t j) {
  return op == Op::none ? a(i, j) : conjugate_for(op, a(j, i));
}

/// As trsm, in plain loops, whose order is fixed.
template <class T>
void substitute(Triangle triangle, Op op, Input<T> a, View<T> b) {
  const bool down = runs_forward(triangle, op);
  for (int64_t j = 0; j < b.n; ++j) {
    for (int64_t step = 0; step < a.n; ++step) {
      const int64_t k = down ? step : a.n - 1 - step;
      if (triangle == Triangle::upper) b(k, j) /= entry_of<T>(op, a, k, k);
      const T solved = b(k, j);
      for (int64_t i = down ? k + 1 : 0; i < (down ? a.n : k); ++i) b(i, j) -= entry_of<T>(op, a, i, k) * solved;
    }
  }
}

/// Whether no entry on the diagonal is so small or so large that its reciprocal leaves the normal range.
template <class T>
bool has_safe_reciprocals(Input<T> a) {
  constexpr Real<T> smallest = 4 * std::numeric_limits<Real<T>>::min();
  for (int64_t i = 0; i < a.n; ++i) {
    const Real<T> size = magnitude(a(i, i));
    if (size < smallest || size > 1 / smallest) return false;
  }
  return true;
}

/// As Kernels::trsm. The BLAS gets every block of the diagonal that it can be trusted with.
template <class T>
void trsm(Triangle triangle, Op op, Input<T> a, View<T> b) {
  if (triangle == Triangle::unit_lower || has_safe_reciprocals<T>(a)) {
    return blas::trsm<T>(triangle, op, a, b);
  }
  if (a.n == 1) return substitute<T>(triangle, op, a, b);
  const auto solve = [&](Input<T> block, View<T> rows) { trsm<T>(triangle, op, block, rows); };
  trsm_by_halves<T>(triangle, op, a, b, 1, solve, blas::gemm<T>);
}

}  // namespace getrf::host
