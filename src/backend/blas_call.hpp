#pragma once

#include "backend/kernels.hpp"

namespace getrf {

/// C = alpha op(A) op(B) + beta C for each of `count` members, as a program asks for it. The LU's own products are in
/// Kernels. The sizes are the BLAS's: gemv has an m x n matrix A, vectors for B and C, and increments for their `ld`.
struct BlasCall {
  enum class Routine { gemv, gemv_batched, gemm_strided };

  struct Operand {
    const void* data = nullptr;  ///< for gemv_batched, an array of pointers
    int64_t ld = 0;
    int64_t stride = 0;
  };

  Routine routine = Routine::gemv;
  int precision = 0;  ///< as tuning::precision
  Op op_a = Op::none;
  Op op_b = Op::none;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  const void* alpha = nullptr;  ///< in host memory, as beta is
  const void* beta = nullptr;
  Operand a, b, c;
  int64_t count = 1;
};

}  // namespace getrf
