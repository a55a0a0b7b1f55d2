#pragma once

#include <memory>
#include <vector>

#include "runtime/settings.hpp"

namespace getrf::lu {
class DeviceGroup;
}

struct getrf_handle {
  getrf::runtime::Settings settings;
  void* stream = nullptr;
  /// For the asynchronous calls, one for each device. Their work outlasts the call, so the pool cannot serve them.
  std::vector<std::shared_ptr<getrf::lu::DeviceGroup>> teams{};
};

namespace getrf::runtime {

/// The handle that this thread uses, or else the environment's settings, which are read on first use. If those make no
/// sense, every use of them throws GETRF_ERROR_SETTING.
const getrf_handle& active_handle();

}  // namespace getrf::runtime
