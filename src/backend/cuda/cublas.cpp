#include "backend/cuda/cublas.hpp"

#include <dlfcn.h>

#include <string>

#include "backend/cuda/driver.hpp"
#include "backend/error.hpp"
#include "backend/found_once.hpp"

namespace getrf::cuda {
namespace {

Cublas load_cublas() {
  // The soname gives the copy that the process has, if any. A static libgetrf has no run path to the toolkit.
  const std::string soname = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  void* library = dlopen(soname.c_str(), RTLD_LAZY);
  if (library == nullptr) {
    const std::string cause = dlerror();
    library = dlopen((GETRF_CUDA_LIBRARY_DIR "/" + soname).c_str(), RTLD_LAZY);
    if (library == nullptr) throw Error(GETRF_ERROR_DRIVER, "the GPU needs " + soname + ": " + cause);
  }
  const auto find = [&](const char* name) {
    if (void* const function = dlsym(library, name)) return function;
    throw Error(GETRF_ERROR_DRIVER, "the GPU needs a newer " + soname + ": " + dlerror());
  };
#define FIND(function) reinterpret_cast<decltype(&(function))>(find(GETRF_QUOTE(function)))
  return {FIND(cublasCreate),       FIND(cublasDestroy),   FIND(cublasSetStream),
          FIND(cublasSetWorkspace), FIND(cublasGemmEx_64), FIND(cublasGetStatusString)};
#undef FIND
}

}  // namespace

const Cublas& cublas() { return found_once<load_cublas>(); }

}  // namespace getrf::cuda
