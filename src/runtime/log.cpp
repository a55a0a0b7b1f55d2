#include "runtime/log.hpp"

#include <algorithm>
#include <cstdio>
#include <iomanip>
#include <locale>
#include <sstream>

#include "backend/cuda/missing_toolkit.hpp"
#include "runtime/errors.hpp"

namespace getrf::runtime {
namespace {

// In the order of their enumerations.
constexpr std::array route_names{"none", "cpu", "offload", "out-of-core", "device"};
constexpr std::array panel_names{"auto", "cpu", "gpu", "lapack"};

double seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace

Path& last_path() {
  thread_local Path path;
  return path;
}

void note_path(Route route, const Placement& placement) {
  Path& path = last_path();
  path.route = route;
  path.backend = placement.backend;
  path.device_count = static_cast<int>(placement.devices.size());
  std::ranges::copy(placement.devices, path.devices.begin());
}

const char* backend_name(const Backend& backend) { return &backend == &host_backend() ? "host" : "cuda"; }

void log_call(std::string_view routine, std::span<const NamedSize> sizes, int64_t result, Clock::duration time) {
  const Path& path = last_path();
  std::ostringstream line;
  line.imbue(std::locale::classic());
  line << std::fixed << "getrf: " << routine;
  for (const NamedSize& size : sizes) line << ' ' << size.name << '=' << size.value;
  line << " path=" << route_names[static_cast<size_t>(path.route)];
  if (path.backend != nullptr) line << " backend=" << backend_name(*path.backend);
  for (int i = 0; i < path.device_count; ++i) line << (i == 0 ? " devices=" : ",") << path.devices[i];
  if (path.through_host) line << " peer_copies=0";
  if (path.link != Link::automatic) line << " link=" << (path.link == Link::nccl ? "nccl" : "mpi");
  // The host back end plays the GPU with the CPU's own leaf.
  const bool played = path.panel == lu::PanelPlace::gpu && path.backend == &host_backend();
  const lu::PanelPlace panel = played ? lu::PanelPlace::cpu : path.panel;
  if (panel != lu::PanelPlace::automatic) line << " panel=" << panel_names[static_cast<size_t>(panel)];
  if (path.route != Route::none && path.route != Route::cpu && result >= 0 && path.integer_share) {
    line << " integer=" << std::setprecision(2) << *path.integer_share << std::setprecision(6);
  }
  line << " info=" << result << " time=" << seconds(time - path.startup) << "s startup=" << seconds(path.startup)
       << 's';
  if (result < 0) line << " error: " << last_error();
  if (result >= 0 && path.route == Route::offload && missing_toolkit()) line << " note: " << missing_toolkit();
  line << '\n';
  // One write keeps the lines of different threads and processes whole. A closed stderr is no reason to fail a call.
  static_cast<void>(std::fputs(line.str().c_str(), stderr));
}

}  // namespace getrf::runtime
