// What src/backend/cuda calls of cuBLAS, which is loaded only when a GPU first needs it.
#include <cublas_v2.h>
#include <dlfcn.h>

#include <atomic>
#include <string>

#include "backend/error.hpp"

namespace getrf::lapack {
namespace {

/// By its soname, so that a cuBLAS that the program has loaded serves us too.
void* find_in_cublas(const char* name) {
  void* const library = dlopen(("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)).c_str(), RTLD_LAZY);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw Error(GETRF_ERROR_DRIVER, std::string("loading cuBLAS: ") + dlerror());
  return function;
}

template <const char* name, class Result, class... Arguments>
Result call_cublas(Arguments... arguments) {
  static constinit std::atomic<void*> function = nullptr;
  if (function == nullptr) function = find_in_cublas(name);
  return reinterpret_cast<Result (*)(Arguments...)>(function.load())(arguments...);
}

}  // namespace
}  // namespace getrf::lapack

// An indirect function gives a C name to an instance of the template, with no need to repeat its parameters. The loader
// calls the resolver before any sanitizer has started.
#define FORWARD(function)                                                           \
  static constexpr char name_of_##function[] = #function;                           \
  extern "C" [[gnu::no_sanitize_thread]] decltype(&function) resolve_##function() { \
    return getrf::lapack::call_cublas<name_of_##function>;                          \
  }                                                                                 \
  extern "C" [[gnu::ifunc("resolve_" #function)]] decltype(function) function;

FORWARD(cublasCreate_v2)
FORWARD(cublasDestroy_v2)
FORWARD(cublasGemmEx_64)
FORWARD(cublasGetStatusString)
FORWARD(cublasSetStream_v2)
FORWARD(cublasSetWorkspace_v2)
