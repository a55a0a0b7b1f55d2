#pragma once

#include <cuda.h>

#include "backend/cuda/status.hpp"

// The few calls that only the driver has. It is not linked, so that the library loads where there is none.
namespace getrf::cuda {

void* driver_entry_point(const char* symbol);

/// Throws an Error that names what was being done, unless the status is success.
void check(CUresult status, const char* doing);

// cuda.h turns some names into those of their versions, such as cuCtxDestroy_v2, before they are quoted here.
#define GETRF_QUOTE(symbol) #symbol

/// Gives CUDA_ERROR_NOT_FOUND if the driver lacks the function.
#define GETRF_CALL_DRIVER(function, ...)                                                               \
  [&] {                                                                                                \
    static auto* const entry =                                                                         \
        reinterpret_cast<decltype(function)*>(getrf::cuda::driver_entry_point(GETRF_QUOTE(function))); \
    return entry != nullptr ? entry(__VA_ARGS__) : CUDA_ERROR_NOT_FOUND;                               \
  }()

}  // namespace getrf::cuda
