#include "runtime/handle.hpp"

#include <cstdlib>

#include "runtime/cache.hpp"
#include "runtime/environment.hpp"
#include "runtime/process.hpp"

namespace getrf::runtime {

const getrf_handle& environment_handle() {
  static const auto& environment =
      *new Attempt<getrf_handle>([] { return getrf_handle{parse_environment(secure_getenv)}; });
  return environment.value();
}

lu::DeviceGroup& async_group(getrf_handle& handle, const Placement& placement) {
  const std::vector<Device*> devices = placement.start();
  for (const auto& group : handle.groups) {
    if (group->consists_of(devices)) return *group;
  }
  const std::shared_ptr<lu::DeviceGroup> group(new lu::DeviceGroup(*placement.backend, devices), [](auto* owned) {
    if (!is_lost(owned->backend())) delete owned;
  });
  prepare_kernels(*group);
  return *handle.groups.emplace_back(group);
}

}  // namespace getrf::runtime
