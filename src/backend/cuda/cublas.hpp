#pragma once

#include <cublas_v2.h>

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

/// Loads it on first use, or throws GETRF_ERROR_DRIVER.
const Cublas& cublas();

}  // namespace getrf::cuda
