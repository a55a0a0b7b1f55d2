#pragma once

#include "kernels/kernels.hpp"

// Products whose bits do not depend on their shape, under the rules of kernels.hpp.
namespace getrf::kernels {

/// How a product reads A.
enum class OperandForm { plain, transposed, conjugate_transposed };

/// C -= op(A) B, where each entry's terms are added in the order of the inner index. The first needs gemm_deepest > 0
/// and clusters; the second runs on any card.
template <class T>
cudaError_t ordered_gemm(const Queue& queue, OperandForm form, Matrix<const T> a, Matrix<const T> b, Matrix<T> c);
template <class T>
cudaError_t plain_ordered_gemm(const Queue& queue, OperandForm form, Matrix<const T> a, Matrix<const T> b, Matrix<T> c);

}  // namespace getrf::kernels
