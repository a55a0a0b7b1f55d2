#pragma once

#include <cmath>
#include <limits>

#include "backend/halves.hpp"
#include "backend/host/blas.hpp"

namespace getrf::host {

/// Whether no entry on the diagonal is so small or so large that its reciprocal leaves the normal range.
template <class T>
bool has_safe_reciprocals(Input<T> a) {
  constexpr Real<T> smallest = 4 * std::numeric_limits<Real<T>>::min();
  for (int64_t i = 0; i < a.n; ++i) {
    const Real<T> size = std::abs(std::real(a(i, i))) + std::abs(std::imag(a(i, i)));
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
  if (a.n > 1) {
    const auto solve = [&](Input<T> block, View<T> rows) { trsm<T>(triangle, op, block, rows); };
    return trsm_by_halves<T>(triangle, op, a, b, 1, solve, blas::gemm<T>);
  }
  T pivot = a(0, 0);
  if constexpr (is_complex<T>) {
    if (op == Op::conjugate_transpose) pivot = std::conj(pivot);
  }
  for (int64_t j = 0; j < b.n; ++j) b(0, j) /= pivot;
}

}  // namespace getrf::host
