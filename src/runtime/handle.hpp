#pragma once

#include <memory>
#include <vector>

#include "lu/device_group.hpp"
#include "runtime/settings.hpp"

struct getrf_handle {
  getrf::runtime::Settings settings;
  void* stream = nullptr;
  /// As in MAGMA, cuBLAS and cuSOLVER, even a default stream names the device, and the operands must lie there.
  bool stream_fixes_device = false;
  /// For the asynchronous calls, one for each device. Their work outlasts the call, so the cache cannot serve them.
  std::vector<std::shared_ptr<getrf::lu::DeviceGroup>> groups{};
};

namespace getrf::runtime {

/// The environment's settings, which are read on first use. If they make no sense, throws GETRF_ERROR_SETTING.
const getrf_handle& environment_handle();

/// What getrf_use has given this thread, or null.
inline thread_local const getrf_handle* thread_handle = nullptr;

inline const getrf_handle& active_handle() { return thread_handle != nullptr ? *thread_handle : environment_handle(); }

}  // namespace getrf::runtime
