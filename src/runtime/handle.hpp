#pragma once

#include <memory>
#include <vector>

#include "lu/device_group.hpp"
#include "runtime/devices.hpp"

struct getrf_handle {
  getrf::runtime::Settings settings;
  void* stream = nullptr;
  /// As in MAGMA, cuBLAS and cuSOLVER, even a default stream names the device, and the operands must lie there.
  bool stream_fixes_device = false;
  /// If set, batches take their workspace here, and fail without it.
  getrf::StreamAllocator allocate{};
  /// It waits long before it refuses, so it is asked only for the least workspace. A larger one is the device's own.
  bool allocator_waits = false;
  /// For the _async calls, one for each device. These promise to allocate nothing, and to run one after another.
  std::vector<std::shared_ptr<getrf::lu::DeviceGroup>> groups{};
};

namespace getrf::runtime {

/// The environment's settings, which are read on first use. If they make no sense, throws GETRF_ERROR_SETTING.
const getrf_handle& environment_handle();

/// What getrf_use has given this thread, or null.
inline thread_local const getrf_handle* thread_handle = nullptr;

inline const getrf_handle& active_handle() { return thread_handle != nullptr ? *thread_handle : environment_handle(); }

/// The handle's own group on a device. It is made now if need be, with all that it will need.
lu::DeviceGroup& async_group(getrf_handle& handle, const Placement& placement);

}  // namespace getrf::runtime
