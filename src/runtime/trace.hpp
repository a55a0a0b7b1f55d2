#pragma once

#include <string>
#include <vector>

#include "lu/device_group.hpp"

namespace getrf::runtime {

/// The timeline of one call, for GETRF_TRACE. Its failures are GETRF_ERROR_FILE.
class Trace final : public lu::Timeline {
 public:
  /// Checks that the file can be opened.
  explicit Trace(std::string path);

  /// Starts the clock on the host and on all the group's devices, and becomes the group's timeline.
  void start(lu::DeviceGroup& group);

  /// Writes JSON for Perfetto, with the total of each stage under "stages". The group must be idle.
  void write() const;

  void begin(const char* name, Stream* stream) override;
  void end() override;

 private:
  /// A stream, or without one the calling thread, whose events are the host back end's.
  struct Lane {
    std::string name;
    Stream* stream = nullptr;
    Device* device = nullptr;
    std::unique_ptr<Event> origin;
  };
  struct Span {
    const char* name = nullptr;
    const Lane* lane = nullptr;
    std::unique_ptr<Event> begin;
    std::unique_ptr<Event> end;
  };

  static std::unique_ptr<Event> now(const Lane& lane);
  [[nodiscard]] std::string json() const;

  std::string path_;
  std::vector<Lane> lanes_;
  std::vector<Span> open_;
  std::vector<Span> spans_;
};

}  // namespace getrf::runtime
