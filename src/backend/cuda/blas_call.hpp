#pragma once

#include "backend/blas_call.hpp"
#include "backend/cuda/cublas.hpp"

namespace getrf::cuda {

cublasStatus_t run_blas(cublasHandle_t handle, const BlasCall& call);

}  // namespace getrf::cuda
