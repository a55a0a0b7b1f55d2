#pragma once

#include <cuda_runtime_api.h>

#include "backend/cuda/cublas.hpp"

namespace getrf::cuda {

/// Throws an Error that names what was being done, unless the status is success.
void check(cudaError_t status, const char* doing);
void check(cublasStatus_t status, const char* doing);

/// Clears a status that has been dealt with, so that the caller's next CUDA check does not find it.
void discard(cudaError_t status) noexcept;

}  // namespace getrf::cuda
