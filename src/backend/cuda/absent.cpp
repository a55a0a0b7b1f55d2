// Takes the place of this folder in a build without CUDA.
#include "backend/backend.hpp"
#include "backend/cuda/missing_toolkit.hpp"
#include "backend/error.hpp"

namespace getrf {

Backend& cuda_backend() {
  const char* const advice = missing_toolkit();
  throw Error(GETRF_ERROR_NO_DEVICE, advice != nullptr ? advice : "this libgetrf was built without CUDA");
}

bool has_no_gpu() { return true; }

bool process_uses_cuda() { return false; }

}  // namespace getrf
