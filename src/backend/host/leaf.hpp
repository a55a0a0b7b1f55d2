#pragma once

#include "backend/host/vector_kernels.hpp"
#include "backend/kernels.hpp"
#include "backend/view.hpp"

namespace getrf::host {

/// The most columns that factor_leaf takes.
inline constexpr int64_t widest_leaf = 256;

/// P A = L U for any shape up to widest_leaf columns, without the BLAS. Writes min(a.m, a.n) pivots. A tall matrix is
/// shared among threads, and the result has the same bits however many there are.
template <class T>
void factor_leaf(View<T> a, Pivots pivots, Pivoting pivoting, const VectorKernels<T>& kernels);

}  // namespace getrf::host
