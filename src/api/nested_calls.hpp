// For calls that are made of the library's other calls.
#pragma once

#include <getrf/getrf.h>

#include "api/call.hpp"
#include "api/stack_calls.hpp"
#include "runtime/handle_scope.hpp"

namespace getrf::api {

/// Passes on the failure of another call of the library.
inline Int must_succeed(Int result) {
  if (result < 0) throw Error(static_cast<getrf_status>(result), runtime::last_error());
  return result;
}

template <class T>
auto for_type(auto s, auto d, auto c, auto z) {
  return std::get<tuning::precision<T>>(std::tuple(s, d, c, z));
}
#define CALL_IN_T(name, ...) \
  must_succeed(for_type<T>(getrf_s##name, getrf_d##name, getrf_c##name, getrf_z##name)(__VA_ARGS__))

/// A copy of the thread's settings, which its calls follow while this lives.
struct UsedHandle : getrf_handle {
  UsedHandle() : getrf_handle{runtime::active_handle().settings} {}
  runtime::HandleScope scope{this};
};

/// For a call on device memory: its stream and its allocator.
inline void use_device_of(const StackCall& call, getrf_handle& handle) {
  handle.settings.backend = GETRF_BACKEND_CUDA;
  handle.stream = call.stream;
  handle.allocator_waits = call.allocator_waits;
  handle.allocate = [&call](void* /*stream*/, int64_t bytes) {
    return std::shared_ptr<std::byte>(std::shared_ptr<void>(), static_cast<std::byte*>(call.allocate(bytes)));
  };
}

/// The caller's, or else new ones.
inline Int* device_infos(const StackCall& call, int64_t count) {
  if (call.info != nullptr) return call.info;
  if (void* const memory = call.allocate(count * sizeof(Int))) return static_cast<Int*>(memory);
  throw Error(GETRF_ERROR_DEVICE_MEMORY, "too little device memory for the infos");
}

}  // namespace getrf::api
