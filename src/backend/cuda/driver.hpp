#pragma once

#include <cuda.h>

#include "backend/cuda/status.hpp"

// The few calls that only the driver has. It is not linked, so that the library loads where there is none.
namespace getrf::cuda {

void* driver_entry_point(const char* name);

/// Throws an Error that names what was being done, unless the status is success.
void check(CUresult status, const char* doing);

/// Gives CUDA_ERROR_NOT_FOUND if the driver lacks the function.
#define GETRF_CALL_DRIVER(function, ...)                                                                          \
  [&] {                                                                                                           \
    static auto* const entry = reinterpret_cast<decltype(function)*>(getrf::cuda::driver_entry_point(#function)); \
    return entry != nullptr ? entry(__VA_ARGS__) : CUDA_ERROR_NOT_FOUND;                                          \
  }()

}  // namespace getrf::cuda
