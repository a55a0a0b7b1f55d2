#pragma once

#include "api/call.hpp"

namespace getrf::api {

/// Runs `body`, which takes a Call and returns the call's result or nothing. A null handle means the active one.
template <class Body>
getrf_int_t checked(const getrf_handle* handle, Body body) {
  return guard([&] {
    Call call(handle != nullptr ? *handle : runtime::active_handle());
    const getrf_int_t result =
        guard([&] { return body(call); }, [&](const std::exception& failure) { return call.report(failure); });
    if (result >= 0) call.aligned.store();
    return result;
  });
}

/// The same, with a line in the log.
template <class Body>
getrf_int_t logged(const getrf_handle* handle, std::string_view name, std::initializer_list<runtime::NamedSize> sizes,
                   Body body) {
  runtime::last_path() = {};
  bool log = false;
  runtime::Clock::time_point start;
  const getrf_int_t result = checked(handle, [&](Call& call) {
    log = call.settings().log;
    if (log) start = runtime::Clock::now();
    int64_t largest = 0;
    for (const auto& [label, size] : sizes) largest = std::max(largest, size);
    const host::BlasThreadsWithoutTraps blas_threads(largest);
    return body(call);
  });
  if (log) guard([&] { runtime::log_call(name, sizes, result, runtime::Clock::now() - start); });
  return result;
}

/// The same for a call with an info argument. That gets the result, unless it is null or device memory.
template <class Body>
getrf_int_t routine(std::string_view name, std::initializer_list<runtime::NamedSize> sizes, getrf_int_t* info,
                    Body body) {
  const getrf_int_t result = logged(nullptr, name, sizes, body);
  if (info != nullptr && (result >= 0 || !is_device_memory(info))) *info = result;
  return result;
}

}  // namespace getrf::api
