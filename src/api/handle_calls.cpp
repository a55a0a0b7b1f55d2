// The calls of <getrf/runtime.h> that concern handles.
#include <getrf/runtime.h>

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "api/call.hpp"
#include "api/for_magma.hpp"
#include "runtime/handle_scope.hpp"

namespace getrf::api {
namespace {

/// Runs `change` on a handle that is not null.
template <class Change>
getrf_int_t change_handle(getrf_handle_t handle, Change change) {
  return guard([&] {
    require(handle != nullptr, 1, "handle", "is null");
    change(handle->settings);
  });
}

/// For a setting whose values are 0..most.
template <class Value, class Owner>
Int set_up_to(getrf_handle_t handle, Value Owner::*setting, Int value, Int most, const char* name, const char* fault) {
  return change_handle(handle, [&](runtime::Settings& settings) {
    require(value >= 0 && value <= most, 2, name, fault);
    settings.*setting = static_cast<Value>(value);
  });
}

}  // namespace
}  // namespace getrf::api

using namespace getrf::api;
using getrf::runtime::Settings;
using getrf::runtime::thread_handle;

getrf_int_t getrf_create(getrf_handle_t* handle) {
  return guard([&] {
    require(handle != nullptr, 1, "handle", "is null");
    *handle = nullptr;
    *handle = new getrf_handle(getrf::runtime::environment_handle());
  });
}

getrf_int_t getrf_private_create_for_queue(getrf_handle_t* handle) {
  return guard([&] {
    *handle = new getrf_handle{.settings = getrf::runtime::active_handle().settings, .stream_fixes_device = true};
  });
}

void getrf_private_set_host_devices(getrf_int_t count) { getrf::runtime::magma_host_devices = static_cast<int>(count); }

getrf_int_t getrf_destroy(getrf_handle_t handle) {
  if (thread_handle == handle) thread_handle = nullptr;
  delete handle;
  return GETRF_SUCCESS;
}

getrf_int_t getrf_use(getrf_handle_t handle) {
  thread_handle = handle;
  return GETRF_SUCCESS;
}

getrf_int_t getrf_set_backend(getrf_handle_t handle, getrf_int_t backend) {
  return set_up_to(handle, &Settings::backend, backend, GETRF_BACKEND_HOST, "backend", "is no getrf_backend");
}

getrf_int_t getrf_set_devices(getrf_handle_t handle, getrf_int_t count, const getrf_int_t* devices) {
  return change_handle(handle, [&](Settings& settings) {
    require(count >= 0 && count <= GETRF_MAX_DEVICES, 2, "count", "is not between 0 and 16");
    require(count == 0 || devices != nullptr, 3, "devices", "is null");
    std::vector<int> physical;
    for (const getrf_int_t device : std::span(devices, count)) {
      require(device >= 0 && std::in_range<int>(device), 3, "devices", "holds a number that no device has");
      physical.push_back(static_cast<int>(device));
    }
    settings.devices = std::move(physical);
  });
}

getrf_int_t getrf_set_panel(getrf_handle_t handle, getrf_int_t panel) {
  return set_up_to(handle, &Settings::panel, panel, GETRF_PANEL_LAPACK, "panel", "is no getrf_panel");
}

getrf_int_t getrf_set_math(getrf_handle_t handle, getrf_int_t math) {
  return set_up_to(handle, &Settings::math, math, GETRF_MATH_INTEGER, "math", "is no getrf_math");
}

getrf_int_t getrf_set_workspace(getrf_handle_t handle, getrf_int_t workspace) {
  return set_up_to(handle, &Settings::workspace, workspace, GETRF_WORKSPACE_LEAST, "workspace",
                   "is no getrf_workspace");
}

getrf_int_t getrf_set_nb(getrf_handle_t handle, getrf_int_t nb) {
  return set_up_to(handle, &Settings::nb, nb, std::numeric_limits<Int>::max(), "nb", "is negative");
}

getrf_int_t getrf_set_max_device_memory(getrf_handle_t handle, size_t bytes) {
  return change_handle(handle, [&](Settings& settings) {
    settings.max_device_memory = static_cast<int64_t>(std::min<size_t>(bytes, std::numeric_limits<int64_t>::max()));
  });
}

getrf_int_t getrf_set_offload_min(getrf_handle_t handle, getrf_int_t size) {
  return set_up_to(handle, &Settings::offload_min, size, std::numeric_limits<Int>::max(), "size", "is negative");
}

getrf_int_t getrf_set_reproducible(getrf_handle_t handle, getrf_int_t enabled) {
  return change_handle(handle, [&](Settings& settings) { settings.reproducible = enabled != 0; });
}

getrf_int_t getrf_set_peer_copies(getrf_handle_t handle, getrf_int_t enabled) {
  return change_handle(handle, [&](Settings& settings) { settings.peer_copies = enabled != 0; });
}

getrf_int_t getrf_set_log(getrf_handle_t handle, getrf_int_t enabled) {
  return change_handle(handle, [&](Settings& settings) { settings.log = enabled != 0; });
}

getrf_int_t getrf_set_trace(getrf_handle_t handle, const char* path) {
  return change_handle(handle, [&](Settings& settings) { settings.trace = path != nullptr ? path : ""; });
}

getrf_int_t getrf_set_stream(getrf_handle_t handle, void* stream) {
  return change_handle(handle, [&](Settings& /*settings*/) { handle->stream = stream; });
}

getrf_int_t getrf_set_progress(getrf_handle_t handle, getrf_progress_t callback, void* user_data) {
  return change_handle(handle, [&](Settings& settings) {
    settings.progress = nullptr;
    if (callback == nullptr) return;
    settings.progress = [=](double fraction) {
      const getrf::runtime::CallbackScope scope;
      callback(fraction, user_data);
    };
  });
}
