#include "runtime/log.hpp"

#include <getrf/runtime.h>

#include <cstdio>
#include <locale>
#include <sstream>

namespace getrf::runtime {
namespace {

const char* route_name(Route route) {
  switch (route) {
    case Route::cpu:
      return "cpu";
    case Route::offload:
      return "offload";
    case Route::out_of_core:
      return "out-of-core";
    case Route::device:
      return "device";
    case Route::none:
      break;
  }
  return "none";
}

double seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace

Path& last_path() {
  thread_local Path path;
  return path;
}

const char* backend_name(const Backend& backend) { return &backend == &host_backend() ? "host" : "cuda"; }

void log_call(std::string_view routine, std::initializer_list<NamedSize> sizes, int64_t result, Clock::duration time) {
  const Path& path = last_path();
  std::ostringstream line;
  line.imbue(std::locale::classic());
  line << std::fixed << "getrf: " << routine;
  for (const NamedSize& size : sizes) line << ' ' << size.name << '=' << size.value;
  line << " path=" << route_name(path.route);
  if (path.backend != nullptr) line << " backend=" << backend_name(*path.backend);
  for (int i = 0; i < path.device_count; ++i) line << (i == 0 ? " devices=" : ",") << path.devices[i];
  if (path.panel != lu::PanelPlace::automatic) line << " panel=" << (path.panel == lu::PanelPlace::cpu ? "cpu" : "gpu");
  line << " info=" << result << " time=" << seconds(time - path.startup) << "s startup=" << seconds(path.startup)
       << 's';
  if (result < 0) line << " error: " << getrf_last_error();
  line << '\n';
  // One write keeps the lines of different threads and processes whole. A closed stderr is no reason to fail a call.
  static_cast<void>(std::fputs(line.str().c_str(), stderr));
}

}  // namespace getrf::runtime
