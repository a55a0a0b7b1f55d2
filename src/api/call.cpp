#include "api/call.hpp"

#include <algorithm>

namespace getrf::api {
namespace {

bool is_device_memory(const void* memory) {
  try {
    return known_kind(active_handle().settings, memory) == MemoryKind::device;
  } catch (const std::exception&) {
    return false;  // the call has met this failure already, and reports it
  }
}

}  // namespace

void Call::note_route(Route route) const {
  Path& path = last_path();
  path.route = route;
  path.backend = placement().backend;
  path.device_count = static_cast<int>(placement().devices.size());
  std::ranges::copy(placement().devices, path.devices.begin());
}

void Call::run(Route route, const Work& work) const {
  note_route(route);
  with_traced_team(handle_, placement(), work);
}

int64_t Call::factor(Route route, const std::function<lu::Outcome(lu::DeviceGroup&)>& work) const {
  lu::Outcome outcome;
  run(route, [&](lu::DeviceGroup& team) { outcome = work(team); });
  last_path().panel = outcome.panel;
  if (outcome.out_of_core) last_path().route = Route::out_of_core;
  if (settings().progress) settings().progress(1);
  return outcome.info;
}

void Call::stay_on_cpu() const {
  // A back end that was asked for by name must be there, whatever the size.
  if (settings().backend != GETRF_BACKEND_AUTO) static_cast<void>(Devices(settings(), Memory::host));
  if (streams_reach_operands()) {
    with_team(handle_, place_host_call(settings()), [](lu::DeviceGroup& team) { team.synchronize(); });
  }
  last_path().route = Route::cpu;
}

void store_result(getrf_int_t result, getrf_int_t* info) {
  if (info != nullptr && (result >= 0 || !is_device_memory(info))) *info = result;
}

}  // namespace getrf::api
