#pragma once

#include "backend/kernels.hpp"

// Kernels::ordered_gemm and Kernels::ordered_trsm, without the BLAS. The number of threads has no say in the bits.
namespace getrf::host {

template <class T>
void ordered_gemm(Op op, Input<T> a, Input<T> b, View<T> c);

template <class T>
void ordered_trsm(Triangle triangle, Op op, Input<T> a, View<T> b);

}  // namespace getrf::host
