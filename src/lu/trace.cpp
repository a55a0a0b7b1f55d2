#include "lu/trace.hpp"

#include <algorithm>
#include <fstream>
#include <locale>
#include <map>
#include <sstream>
#include <utility>

#include "backend/error.hpp"
#include "lu/device_group.hpp"

namespace getrf::lu {

void Trace::start(DeviceGroup& team) {
  cancel();
  for (int i = 0; i < team.size(); ++i) {
    DeviceStreams& worker = team[i];
    const std::string device = "device " + std::to_string(i);
    for (const auto& [stream, role] : {std::pair{worker.panel.get(), " panel"},
                                       {worker.update.get(), " update"},
                                       {worker.transfer.get(), " transfer"}}) {
      lanes_.push_back({device + role, stream, &worker.device, worker.device.make_event(Timing::on)});
    }
    // All of a device's origins are recorded on one stream, so that its lanes share a clock.
    for (Lane& lane : lanes_) {
      if (lane.name.starts_with(device + ' ')) worker.panel->record(*lane.origin);
    }
  }
  team.synchronize();
  host_origin_ = Clock::now();
  lanes_.push_back({"host", nullptr, nullptr, nullptr});
}

void Trace::finish(const std::string& path) {
  const std::string text = json();
  cancel();
  std::ofstream file(path);
  file << text << std::flush;
  if (!file) throw Error(GETRF_ERROR_FILE, "GETRF_TRACE: cannot write " + path);
}

void Trace::cancel() {
  spans_.clear();
  lanes_.clear();
}

const Trace::Lane& Trace::lane_of(const Stream* stream) const {
  const auto lane = std::ranges::find(lanes_, stream, &Lane::stream);
  if (lane == lanes_.end()) throw Error(GETRF_ERROR_INTERNAL, "a stage ran on a stream outside the traced team");
  return *lane;
}

Trace::Moment Trace::now(const Lane& lane) {
  Moment moment{nullptr, Clock::now()};
  if (lane.stream != nullptr) {
    moment.event = lane.device->make_event(Timing::on);
    lane.stream->record(*moment.event);
  }
  return moment;
}

double Trace::microseconds(const Lane& lane, const Moment& moment) const {
  return 1e6 * (moment.event ? moment.event->seconds_since(*lane.origin)
                             : std::chrono::duration<double>(moment.host_time - host_origin_).count());
}

std::string Trace::json() const {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out.precision(3);
  out << std::fixed << R"({"traceEvents":[)";
  const char* separator = "\n";
  for (size_t i = 0; i < lanes_.size(); ++i) {
    out << std::exchange(separator, ",\n") << R"({"ph":"M","name":"thread_name","pid":0,"tid":)" << i
        << R"(,"args":{"name":")" << lanes_[i].name << R"("}})";
  }
  std::map<std::string, double> totals;
  for (const Span& span : spans_) {
    const double begin = microseconds(*span.lane, span.begin);
    const double length = microseconds(*span.lane, span.end) - begin;
    totals[span.lane->name + ": " + span.name] += length;
    out << separator << R"({"ph":"X","name":")" << span.name << R"(","pid":0,"tid":)" << span.lane - lanes_.data()
        << R"(,"ts":)" << begin << R"(,"dur":)" << length << '}';
  }
  out << "],\n"
      << R"("stages":{)";
  separator = "\n";
  for (const auto& [stage, total] : totals) {
    out << std::exchange(separator, ",\n") << '"' << stage << R"(":{"ms":)" << total / 1e3 << '}';
  }
  out << "}}\n";
  return out.str();
}

}  // namespace getrf::lu
