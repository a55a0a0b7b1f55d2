#pragma once

#include <initializer_list>
#include <string_view>

#include "api/arguments.hpp"
#include "runtime/cache.hpp"
#include "runtime/log.hpp"

namespace getrf::api {

/// One call with an info argument, from its argument checks to its work.
class Call : public Arguments {
 public:
  explicit Call(const getrf_handle& handle) : Arguments(handle.settings), handle_(handle) {}

  [[nodiscard]] const Settings& settings() const { return handle_.settings; }

  /// Runs `work` where the arguments placed the call, under the rules of with_team, and notes the path.
  void run(Route route, const Work& work) const;

  /// As run, for work that factors. Returns info.
  int64_t factor(Route route, const std::function<lu::Outcome(lu::DeviceGroup&)>& work) const;

  /// Notes the path of a call that works where the arguments placed it.
  void note_route(Route route) const;

  /// Comes before work of the calling thread on host operands, and notes the path.
  void stay_on_cpu() const;

 private:
  const getrf_handle& handle_;
};

/// Stores the result unless info is null or device memory, which are argument errors.
void store_result(getrf_int_t result, getrf_int_t* info);

/// Runs `body`, which takes a Call and returns the call's result, and logs that. A null handle means the active one.
template <class Body>
getrf_int_t logged(const getrf_handle* handle, std::string_view name, std::initializer_list<NamedSize> sizes,
                   Body body) {
  last_path() = {};
  bool log = false;
  Clock::time_point start;
  const getrf_int_t result = guard([&] {
    Call call(handle != nullptr ? *handle : active_handle());
    log = call.settings().log;
    if (log) start = Clock::now();
    return body(call);
  });
  if (log) guard([&] { log_call(name, sizes, result, Clock::now() - start); });
  return result;
}

/// The frame of every call with an info argument: `body` takes a Call and returns info. Logs, stores and returns it.
template <class Body>
getrf_int_t routine(std::string_view name, std::initializer_list<NamedSize> sizes, getrf_int_t* info, Body body) {
  const getrf_int_t result = logged(nullptr, name, sizes, body);
  store_result(result, info);
  return result;
}

}  // namespace getrf::api
