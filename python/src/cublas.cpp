#include <dlfcn.h>
#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "backend/cuda/missing_toolkit.hpp"

namespace getrf::python {
namespace {

/// Returns a warning, or an empty one.
std::string search_for_cublas() {
  if (missing_toolkit() != nullptr && getrf_get_backend() == GETRF_BACKEND_HOST) return missing_toolkit();
#ifdef GETRF_CUDA_MAJOR
  const std::string major = std::to_string(GETRF_CUDA_MAJOR);
  const std::string name = "libcublas.so." + major;
  const auto load = [](const std::string& file, int mode = 0) { return dlopen(file.c_str(), RTLD_LAZY | mode); };
  if (!load("libcuda.so.1") || load(name, RTLD_NOLOAD)) return {};
  for (const nb::handle entry : nb::borrow<nb::list>(PySys_GetObject("path"))) {
    std::string folder;
    if (!nb::try_cast(entry, folder)) continue;
    if (load(folder + "/nvidia/cu" + major + "/lib/" + name) || load(folder + "/nvidia/cublas/lib/" + name)) return {};
  }
  // Where the CPU may not stand in, the call itself fails.
  if (load(name) || getrf_get_backend() != GETRF_BACKEND_HOST) return {};
  if (const Handle on_gpu(GETRF_BACKEND_CUDA); getrf_get_backend() != GETRF_ERROR_DRIVER) return {};
  return "getrf cannot use the GPU, since " + name + " was not found; `pip install nvidia-cublas" +
         (major == "12" ? "-cu12" : "") + "` provides it";
#else
  return {};
#endif
}

}  // namespace

void load_cublas() {
  // Without the GIL several threads may search, but none goes on before cuBLAS is loaded.
  static std::atomic<bool> done = false;
  if (done) return;
  const std::string warning = search_for_cublas();
  if (done.exchange(true) || warning.empty()) return;
  if (call_python(PyErr_WarnEx, PyExc_RuntimeWarning, warning.c_str(), 1) != 0) throw nb::python_error();
}

}  // namespace getrf::python
