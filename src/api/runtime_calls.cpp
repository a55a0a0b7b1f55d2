// The calls of <getrf/runtime.h> that concern no handle.
#include <getrf/runtime.h>

#include <vector>

#include "runtime/routes.hpp"

namespace getrf::api {
namespace {

/// CUDA and cuBLAS load a kernel when it first runs, so this factors an identity of several panels.
template <class T>
void load_kernels(const getrf_handle& handle) {
  constexpr int64_t n = 288;
  std::vector<T> elements(n * n);
  std::vector<getrf_int_t> ipiv(n);
  const View<T> a{elements.data(), n, n, n};
  for (int64_t i = 0; i < n; ++i) a(i, i) = 1;
  runtime::Frame frame(handle);
  frame.place_host_problem(runtime::Problem::of<T>(runtime::Routine::getrf, n));
  runtime::factor_on_host(frame, a, ipiv.data());
}

}  // namespace
}  // namespace getrf::api

using namespace getrf::runtime;

const char* getrf_last_error(void) { return last_error(); }

const char* getrf_strerror(getrf_int_t status) {
  if (status > 0) return "a pivot is exactly zero, so the matrix is singular";
  if (status < 0 && status > GETRF_ERROR_SETTING) return "an argument is bad; the result is minus its position";
  switch (status) {
    case GETRF_SUCCESS:
      return "success";
    case GETRF_ERROR_SETTING:
      return "an environment variable or a handle's setting makes no sense";
    case GETRF_ERROR_NO_DEVICE:
      return "the call needs a GPU, and none answers";
    case GETRF_ERROR_DRIVER:
      return "the CUDA driver is older than the runtime, or cuBLAS is missing";
    case GETRF_ERROR_ARCHITECTURE:
      return "this build of libgetrf holds no code for the GPU";
    case GETRF_ERROR_HOST_MEMORY:
      return "host memory ran out";
    case GETRF_ERROR_DEVICE_MEMORY:
      return "device memory ran out, or the cap on it is too low";
    case GETRF_ERROR_DEVICE:
      return "a kernel, a copy or a cuBLAS call failed";
    case GETRF_ERROR_INTEGER_WIDTH:
      return "the BLAS has other integers than its LAPACK, or too narrow ones for this size";
    case GETRF_ERROR_FILE:
      return "the trace could not be written";
    case GETRF_ERROR_INTERNAL:
      return "a fault in libgetrf";
    case GETRF_ERROR_INCOMPLETE:
      return "the call failed after it had begun to overwrite an operand";
    case GETRF_ERROR_MPI:
      return "an MPI call failed";
    default:
      return "not a result of any libgetrf call";
  }
}

#define TEXT(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char* getrf_version(void) { return VERSION_TEXT(GETRF_VERSION_MAJOR, GETRF_VERSION_MINOR, GETRF_VERSION_PATCH); }

getrf_int_t getrf_get_backend(void) {
  return guard([] {
    const bool on_host = place_host_call(active_handle().settings).backend == &getrf::host_backend();
    return on_host ? GETRF_BACKEND_HOST : GETRF_BACKEND_CUDA;
  });
}

getrf_int_t getrf_get_device_count(void) {
  return guard([] { return Devices(active_handle().settings, Memory::host).count(); });
}

getrf_int_t getrf_get_reproducible(void) {
  return guard([] { return active_handle().settings.reproducible ? 1 : 0; });
}

getrf_int_t getrf_get_physical_device(getrf_int_t device) {
  return guard([&] {
    const Devices devices(active_handle().settings, Memory::host);
    require(device >= 0 && device < devices.limit(), 1, "device", "is no logical device");
    return devices.physical(static_cast<int>(device));
  });
}

getrf_int_t getrf_warmup(void) {
  return guard([] {
    const getrf_handle& active = active_handle();
    getrf_handle plain{{}, active.stream};
    plain.settings.backend = active.settings.backend;
    plain.settings.backend_override = active.settings.backend_override;
    plain.settings.devices = active.settings.devices;
    plain.settings.panel = active.settings.panel;
    plain.settings.offload_min = 0;
#define LOAD_KERNELS(T) getrf::api::load_kernels<T>(plain);
    GETRF_FOR_EACH_PRECISION(LOAD_KERNELS)
  });
}

getrf_int_t getrf_release(void) {
  return guard([] {
    release_communicators();
    release_cache();
  });
}
