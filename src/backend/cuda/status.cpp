#include "backend/cuda/status.hpp"

#include <string>

#include "backend/error.hpp"

namespace getrf::cuda {
namespace {

getrf_status status_of(cudaError_t status) {
  switch (status) {
    case cudaErrorMemoryAllocation:
      return GETRF_ERROR_DEVICE_MEMORY;
    case cudaErrorNoDevice:
    case cudaErrorStubLibrary:
      return GETRF_ERROR_NO_DEVICE;
    case cudaErrorInsufficientDriver:
    case cudaErrorSystemDriverMismatch:
    case cudaErrorUnsupportedPtxVersion:
      return GETRF_ERROR_DRIVER;
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      return GETRF_ERROR_ARCHITECTURE;
    default:
      return GETRF_ERROR_DEVICE;
  }
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  discard(status);
  throw Error(status_of(status), std::string(doing) + ": " + cudaGetErrorString(status));
}

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(status == CUBLAS_STATUS_ALLOC_FAILED ? GETRF_ERROR_DEVICE_MEMORY : GETRF_ERROR_DEVICE,
              std::string(doing) + ": " + cublas().status_string(status));
}

void discard(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
}

}  // namespace getrf::cuda
