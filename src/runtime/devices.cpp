#include "runtime/devices.hpp"

#include <algorithm>
#include <string>

#include "runtime/log.hpp"
#include "runtime/process.hpp"

namespace getrf::runtime {
namespace {

/// Null stands for the host back end in place of a GPU that is there but unusable.
Backend* choose_backend(const Settings& settings, Memory memory) {
  if (settings.backend_override != nullptr) return settings.backend_override;
  if (settings.backend == GETRF_BACKEND_HOST) return &host_backend();
  if (Backend* const cuda = running_cuda()) return cuda;
  const bool cpu_may_stand_in = memory == Memory::host && settings.allows_fallback();
  if (cuda_is_lost()) {
    if (cpu_may_stand_in) return nullptr;
    throw Error(GETRF_ERROR_NO_DEVICE,
                "CUDA works neither in a child that was forked after it started, nor during exit");
  }
  const StartupTimer timer;
  const Attempt<Backend*>& cuda = start_cuda();
  if (cuda.failure() != nullptr && settings.backend == GETRF_BACKEND_AUTO) {
    if (cuda.failure()->status() == GETRF_ERROR_NO_DEVICE && (settings.allows_fallback() || has_no_gpu()))
      return &host_backend();
    if (cpu_may_stand_in) return nullptr;
  }
  return cuda.value();
}

}  // namespace

std::vector<Device*> Placement::start() const {
  const StartupTimer timer;
  std::vector<Device*> started;
  for (const int physical : devices) started.push_back(&backend->device(physical));
  return started;
}

Devices::Devices(const Settings& settings, Memory memory)
    : listed_(settings.devices), backend_(choose_backend(settings, memory)) {
  if (backend_ == nullptr) {
    backend_ = &host_backend();
    return;
  }
  for (const int device : listed_) {
    if (device < backend_->device_count()) continue;
    throw Error(GETRF_ERROR_SETTING, "GETRF_DEVICES names device " + std::to_string(device) + ", but the last of the " +
                                         backend_name(*backend_) + " back end is " +
                                         std::to_string(backend_->device_count() - 1));
  }
}

int Devices::count() const {
  return listed_.empty() ? std::min(backend_->device_count(), GETRF_MAX_DEVICES) : static_cast<int>(listed_.size());
}

int Devices::limit() const { return listed_.empty() && backend_ == &host_backend() ? GETRF_MAX_DEVICES : count(); }

int Devices::physical(int logical) const {
  if (backend_ == &host_backend()) return 0;
  return listed_.empty() ? logical : listed_[logical];
}

int Devices::home() const {
  if (!listed_.empty() && magma_host_devices == 0) return physical(0);
  const int current = backend_->current_device();
  return listed_.empty() || std::ranges::count(listed_, current) > 0 ? current : physical(0);
}

Placement Devices::first(int ngpu) const {
  Placement placement{backend_, {}};
  for (int logical = 0; logical < ngpu; ++logical) placement.devices.push_back(physical(logical));
  return placement;
}

Placement place_host_call(const Settings& settings, int ngpu) {
  const Devices devices(settings, Memory::host);
  if (ngpu == 0 && magma_host_devices > 1) ngpu = magma_host_devices;
  try {
    Placement placement = ngpu > 0 ? devices.first(ngpu) : Placement{&devices.backend(), {devices.home()}};
    static_cast<void>(placement.start());
    return placement;
  } catch (const Error&) {
    if (settings.backend != GETRF_BACKEND_AUTO || !settings.allows_fallback()) throw;
    return {&host_backend(), std::vector<int>(std::max(ngpu, 1), 0)};
  }
}

Location known_location(const Settings& settings, const void* memory) {
  const Backend* gpu = settings.backend_override != nullptr ? settings.backend_override : running_cuda();
  // The program may have a copy under way, or pass device memory by mistake.
  if (gpu == nullptr && may_join_cuda() && start_cuda().failure() == nullptr) gpu = running_cuda();
  try {
    return gpu != nullptr ? gpu->locate(memory) : Location{};
  } catch (const Error&) {
    return {};  // a broken GPU must not stop calls that can do without it
  }
}

}  // namespace getrf::runtime
