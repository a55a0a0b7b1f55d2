// The calls of <getrf/runtime.h> that concern neither errors nor handles.
#include <getrf/runtime.h>

#include <vector>

#include "api/guard.hpp"
#include "lu/factor/getrf.hpp"
#include "runtime/cache.hpp"

namespace getrf::api {
namespace {

/// CUDA and cuBLAS load a kernel when it first runs, so this factors an identity of several panels.
template <class T>
void load_kernels(lu::DeviceGroup& team, const Settings& settings) {
  constexpr int64_t n = 288;
  std::vector<T> elements(n * n);
  const View<T> a{elements.data(), n, n, n};
  for (int64_t i = 0; i < n; ++i) a(i, i) = 1;
  lu::Options options = settings.options(Pivoting::partial);
  options.nb = 0;
  options.max_device_memory = 0;
  options.progress = nullptr;
  lu::factor_host_matrix(team, a, {}, options);
}

}  // namespace
}  // namespace getrf::api

using namespace getrf::api;
using namespace getrf::runtime;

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

getrf_int_t getrf_get_physical_device(getrf_int_t device) {
  return guard([&] {
    const Devices devices(active_handle().settings, Memory::host);
    require(device >= 0 && device < devices.limit(), 1, "device", "is no logical device");
    return devices.physical(static_cast<int>(device));
  });
}

getrf_int_t getrf_warmup(void) {
  return guard([] {
    const getrf_handle& handle = active_handle();
    with_team(handle, place_host_call(handle.settings), [&](getrf::lu::DeviceGroup& team) {
#define LOAD_KERNELS(T) load_kernels<T>(team, handle.settings);
      GETRF_FOR_EACH_PRECISION(LOAD_KERNELS)
    });
  });
}

getrf_int_t getrf_release(void) { return guard(release_idle_teams); }
