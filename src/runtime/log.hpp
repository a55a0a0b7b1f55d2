#pragma once

#include <getrf/types.h>

#include <array>
#include <chrono>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "runtime/devices.hpp"

namespace getrf::runtime {

using Clock = std::chrono::steady_clock;

enum class Route {
  none,         ///< there was nothing to do, or the call was refused
  cpu,          ///< a small host matrix, without the driver
  offload,      ///< a host matrix, copied to the devices and back
  out_of_core,  ///< a host matrix that the devices cannot hold at once
  device        ///< a matrix that was on the devices already
};

/// How a call went about its work. The log prints it, and tests assert it.
struct Path {
  Route route = Route::none;
  const Backend* backend = nullptr;  ///< null if no device took part
  int device_count = 0;
  std::array<int, GETRF_MAX_DEVICES> devices{};      ///< physical
  bool through_host = false;                         ///< several devices made no peer copies
  Link link = Link::automatic;                       ///< automatic unless ranks worked together
  lu::PanelPlace panel = lu::PanelPlace::automatic;  ///< automatic if there were no panels
  std::optional<double> integer_share = 0;  ///< of the products' flops; unknown for work that was only enqueued
  Clock::duration startup{};                ///< spent starting CUDA, its devices and streams
};

/// The path of this thread's latest call with an info argument.
Path& last_path();

void note_path(Route route, const Placement& placement);

/// Counts its own lifetime as start-up.
class StartupTimer {
 public:
  StartupTimer() = default;
  StartupTimer(const StartupTimer&) = delete;
  StartupTimer& operator=(const StartupTimer&) = delete;
  ~StartupTimer() { last_path().startup += Clock::now() - start_; }

 private:
  Clock::time_point start_ = Clock::now();
};

const char* backend_name(const Backend& backend);

struct NamedSize {
  std::string_view name;
  int64_t value = 0;
};

/// Writes GETRF_LOG's line for the call that has just ended.
void log_call(std::string_view routine, std::span<const NamedSize> sizes, int64_t result, Clock::duration time);

}  // namespace getrf::runtime
