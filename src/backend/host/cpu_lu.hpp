#pragma once

#include "backend/kernels.hpp"
#include "backend/view.hpp"

// LU of host memory on the calling thread and the threads it may use, by Reference LAPACK's rules.
namespace getrf::host {

/// factor_panel takes this many columns as one leaf, at any height.
inline constexpr int64_t widest_panel_without_blas = 128;

/// P A = L U for a tall, narrow matrix (a.n <= a.m), as fast as the CPU's cores allow. Writes a.n pivots.
template <class T>
void factor_panel(View<T> a, Pivots pivots, Pivoting pivoting);

/// P A = L U for any shape, with LAPACK's 1-based pivots. Returns LAPACK's info. Int is int32_t or int64_t.
/// A null `ipiv` means no pivoting. Throws only before it has changed A.
template <class T, class Int>
int64_t factor_matrix(View<T> a, Int* ipiv);

/// B = inv(op(A)) B from those results. The sizes must suit the BLAS, and the pivots be in range.
template <class T, class Int>
void solve_with_factors(Op op, Input<T> factors, const Int* ipiv, View<T> b);

}  // namespace getrf::host
