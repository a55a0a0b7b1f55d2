#pragma once

#include <cublas_v2.h>

#include "backend/kernels.hpp"

namespace getrf::cuda {

/// What the library calls of cuBLAS. It is not linked, so that a process that uses no GPU neither needs nor loads it.
struct Cublas {
  decltype(&cublasCreate) create;
  decltype(&cublasDestroy) destroy;
  decltype(&cublasSetStream) set_stream;
  decltype(&cublasSetWorkspace) set_workspace;
  decltype(&cublasGemmEx_64) gemm;
  decltype(&cublasGetStatusString) status_string;
};

/// What only a BlasCall needs, in one precision. These are cuBLAS's signatures without the type of the elements.
struct TypedCublas {
  using Array = const void*;
  cublasStatus_t (*gemv)(cublasHandle_t, cublasOperation_t, int64_t m, int64_t n, Array alpha, Array a, int64_t lda,
                         Array x, int64_t incx, Array beta, Array y, int64_t incy);
  cublasStatus_t (*gemv_batched)(cublasHandle_t, cublasOperation_t, int64_t m, int64_t n, Array alpha, Array a,
                                 int64_t lda, Array x, int64_t incx, Array beta, Array y, int64_t incy, int64_t count);
  cublasStatus_t (*gemm_strided)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t m, int64_t n, int64_t k,
                                 Array alpha, Array a, int64_t lda, long long stride_a, Array b, int64_t ldb,
                                 long long stride_b, Array beta, Array c, int64_t ldc, long long stride_c,
                                 int64_t count);
};

// These load it on first use, or throw GETRF_ERROR_DRIVER.
const Cublas& cublas();
const TypedCublas& typed_cublas(int precision);

inline cublasOperation_t operation(Op op) {
  return op == Op::none ? CUBLAS_OP_N : op == Op::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

}  // namespace getrf::cuda
