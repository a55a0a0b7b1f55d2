#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "backend/backend.hpp"

namespace getrf::lu {

class DeviceGroup;

/// The timeline of one call. While it is off, a stage costs only the back end's named range.
class Trace {
 public:
  explicit Trace(Backend& backend) : backend_(backend) {}

  /// Starts the clock on the host and on all the team's devices, which must be idle.
  void start(DeviceGroup& team);

  /// Writes the timeline as JSON for Perfetto, with the total of each stage under "stages", and turns the trace off.
  /// The team must be idle again.
  void finish(const std::string& path);

  /// Turns the trace off and drops what it holds.
  void cancel();

  /// Runs `enqueue`, and times what it puts on the stream.
  template <class Enqueue>
  void stage(const char* name, Stream& stream, Enqueue enqueue) {
    timed(name, &stream, enqueue);
  }

  /// Runs and times work of the calling thread.
  template <class Work>
  void host_stage(const char* name, Work work) {
    timed(name, nullptr, work);
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// A stream, or the host.
  struct Lane {
    std::string name;
    Stream* stream = nullptr;
    Device* device = nullptr;
    std::unique_ptr<Event> origin;
  };
  struct Moment {
    std::unique_ptr<Event> event;
    Clock::time_point host_time;
  };
  struct Span {
    const char* name = nullptr;
    const Lane* lane = nullptr;
    Moment begin;
    Moment end;
  };

  template <class Work>
  void timed(const char* name, Stream* stream, Work& work) {
    backend_.begin_range(name);
    const std::unique_ptr<Backend, void (*)(Backend*)> range(&backend_, [](Backend* owner) { owner->end_range(); });
    if (lanes_.empty()) return work();
    const Lane& lane = lane_of(stream);
    Moment begin = now(lane);
    work();
    spans_.push_back({name, &lane, std::move(begin), now(lane)});
  }

  [[nodiscard]] const Lane& lane_of(const Stream* stream) const;
  static Moment now(const Lane& lane);
  [[nodiscard]] double microseconds(const Lane& lane, const Moment& moment) const;
  [[nodiscard]] std::string json() const;

  Backend& backend_;
  Clock::time_point host_origin_;
  std::vector<Lane> lanes_;
  std::vector<Span> spans_;
};

}  // namespace getrf::lu
