#pragma once

#include "backend/kernels.hpp"

namespace getrf::host {

/// Kernels::integer_gemm, a tile at a time. It is the reference for the GPU's kernels, and far slower than the BLAS.
/// Returns the multiplications that were made in integers.
template <class T>
int64_t integer_gemm(Input<T> a, Input<T> b, View<T> c, const IntegerProduct& how);

template <class T>
int64_t integer_gemm_workspace(int64_t m, int64_t n, int64_t k);

}  // namespace getrf::host
