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
  Lane& host = lanes_.emplace_back(Lane{"host", nullptr, &host_backend().device(0), nullptr});
  host.origin = now(host);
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

std::unique_ptr<Event> Trace::now(const Lane& lane) {
  std::unique_ptr<Event> event = lane.device->make_event(Timing::on);
  lane.stream != nullptr ? lane.stream->record(*event) : lane.device->record_on(nullptr, *event);
  return event;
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
    const double begin = 1e6 * span.begin->seconds_since(*span.lane->origin);
    const double length = 1e6 * span.end->seconds_since(*span.lane->origin) - begin;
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
