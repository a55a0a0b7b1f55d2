#include "backend/cuda/cublas.hpp"

#include <dlfcn.h>

#include <array>
#include <string>

#include "backend/cuda/driver.hpp"
#include "backend/error.hpp"
#include "backend/found_once.hpp"

namespace getrf::cuda {
namespace {

class CublasLibrary {
 public:
  CublasLibrary() {
    // The soname gives the copy that the process has, if any. A static libgetrf has no run path to the toolkit.
    if (library_ != nullptr) return;
    const std::string cause = dlerror();
    library_ = dlopen((GETRF_CUDA_LIBRARY_DIR "/" + soname_).c_str(), RTLD_LAZY);
    if (library_ == nullptr) throw Error(GETRF_ERROR_DRIVER, "the GPU needs " + soname_ + ": " + cause);
  }

  template <class Pointer>
  [[nodiscard]] Pointer find(const std::string& name) const {
    if (void* const function = dlsym(library_, name.c_str())) return reinterpret_cast<Pointer>(function);
    throw Error(GETRF_ERROR_DRIVER, "the GPU needs a newer " + soname_ + ": " + dlerror());
  }

 private:
  std::string soname_ = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  void* library_ = dlopen(soname_.c_str(), RTLD_LAZY);
};

Cublas load_cublas() {
  const CublasLibrary library;
#define FIND(function) library.find<decltype(&(function))>(GETRF_QUOTE(function))
  return {FIND(cublasCreate),       FIND(cublasDestroy),   FIND(cublasSetStream),
          FIND(cublasSetWorkspace), FIND(cublasGemmEx_64), FIND(cublasGetStatusString)};
#undef FIND
}

std::array<TypedCublas, 4> load_typed_cublas() {
  const CublasLibrary library;
  const auto of = [&](const std::string& prefix) {
    return TypedCublas{library.find<decltype(TypedCublas::gemv)>(prefix + "gemv_v2_64"),
                       library.find<decltype(TypedCublas::gemv_batched)>(prefix + "gemvBatched_64"),
                       library.find<decltype(TypedCublas::gemm_strided)>(prefix + "gemmStridedBatched_64")};
  };
  return {of("cublasS"), of("cublasD"), of("cublasC"), of("cublasZ")};
}

}  // namespace

const Cublas& cublas() { return found_once<load_cublas>(); }

const TypedCublas& typed_cublas(int precision) { return found_once<load_typed_cublas>()[precision]; }

}  // namespace getrf::cuda
