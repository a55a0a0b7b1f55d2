#include "backend/cuda/driver.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>

#include "backend/backend.hpp"

namespace getrf {
namespace cuda {

void* driver_entry_point(const char* symbol) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return driver != nullptr ? dlsym(driver, symbol) : nullptr;
}

// The runtime's errors have the driver's numbers.
void check(CUresult status, const char* doing) { check(static_cast<cudaError_t>(status), doing); }

}  // namespace cuda

bool process_uses_cuda() {
  static std::atomic<decltype(&cuDeviceGetCount)> count_devices = nullptr;
  static std::atomic<unsigned long long> libraries_searched = 0;
  if (count_devices == nullptr) {
    // dlopen would search the file system, which takes longer than a small call. So it waits for a new library.
    unsigned long long libraries = 0;
    dl_iterate_phdr([](dl_phdr_info* info, size_t /*size*/,
                       void* out) { return *static_cast<unsigned long long*>(out) = info->dlpi_adds, 1; },
                    &libraries);
    if (libraries == libraries_searched) return false;
    if (void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
      count_devices = reinterpret_cast<decltype(&cuDeviceGetCount)>(dlsym(driver, "cuDeviceGetCount"));
    }
    libraries_searched = libraries;
  }
  // Until cuInit has succeeded, every call of the driver fails.
  int count = 0;
  return count_devices != nullptr && count_devices.load()(&count) == CUDA_SUCCESS;
}

}  // namespace getrf
