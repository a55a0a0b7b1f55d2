#include "runtime/trace.hpp"

#include <algorithm>
#include <fstream>
#include <locale>
#include <map>
#include <sstream>
#include <utility>

#include "backend/error.hpp"
#include "runtime/process.hpp"

namespace getrf::runtime {

Trace::Trace(std::string path) : path_(std::move(path)) {
  if (!std::ofstream(path_, std::ios::app)) throw Error(GETRF_ERROR_FILE, "GETRF_TRACE: cannot open " + path_);
}

void Trace::start(lu::DeviceGroup& group) {
  for (int i = 0; i < group.size(); ++i) {
    lu::DeviceStreams& streams = group[i];
    for (const auto& [stream, role] : {std::pair{streams.panel.get(), " panel"},
                                       {streams.update.get(), " update"},
                                       {streams.transfer.get(), " transfer"}}) {
      lanes_.push_back(
          {"device " + std::to_string(i) + role, stream, &streams.device, streams.device.make_event(Timing::on)});
      // All of a device's origins are recorded on one stream, so that its lanes share a clock.
      streams.panel->record(*lanes_.back().origin);
    }
  }
  group.synchronize();
  host_origin_ = Clock::now();
  lanes_.push_back({"host", nullptr, nullptr, nullptr});
  group.timeline = this;
}

void Trace::write() const {
  // The work is done by now, so no failure may have a code that promises untouched operands.
  try {
    const std::string text = json();
    const auto one_writer = lock_shared_state();
    if (!(std::ofstream(path_) << text << std::flush)) throw std::runtime_error("GETRF_TRACE: cannot write " + path_);
  } catch (const std::exception& failure) {
    throw Error(GETRF_ERROR_FILE, failure.what());
  }
}

void Trace::begin(const char* name, Stream* stream) {
  const auto lane = std::ranges::find(lanes_, stream, &Lane::stream);
  if (lane == lanes_.end()) throw Error(GETRF_ERROR_INTERNAL, "a stage ran on a stream outside the traced group");
  open_.push_back({name, &*lane, now(*lane), {}});
}

void Trace::end() {
  open_.back().end = now(*open_.back().lane);
  spans_.push_back(std::move(open_.back()));
  open_.pop_back();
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

}  // namespace getrf::runtime
