#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/backend.hpp"

namespace getrf::lu {

/// The stream on which a device copies host matrices.
struct HostCopyStream {
  static constexpr int slots = 4;
  explicit HostCopyStream(Device& device);

  std::unique_ptr<Stream> stream;
  std::array<std::unique_ptr<Event>, slots> slot_copied;  ///< by the slot of a StagedCopier
};

/// The streams and events of one logical device. Every algorithm starts after the work on `update`, and ends there.
struct DeviceStreams {
  explicit DeviceStreams(Device& device);

  [[nodiscard]] std::array<Stream*, 3> streams() const { return {panel.get(), update.get(), transfer.get()}; }

  /// Makes `later` wait for all that `earlier`, one of this device's streams, has been given so far.
  void order(Stream& earlier, Stream& later) const;

  Device& device;
  std::unique_ptr<Stream> panel;     ///< the critical path, at high priority
  std::unique_ptr<Stream> update;    ///< the bulk of the work
  std::unique_ptr<Stream> transfer;  ///< panels on their way between devices

  // Two steps are in flight at a time, so these go by the step's parity.
  std::array<std::unique_ptr<Event>, 2> panel_ready;  ///< the step's panel and pivots are on this device
  std::array<std::unique_ptr<Event>, 2> updated;      ///< the update stream has finished the step
  std::unique_ptr<Event> marker;                      ///< for waits that directly follow their record

  /// Made by the first StagedCopier: a card has few hardware queues, and streams beyond them hold each other up.
  std::optional<HostCopyStream> host_copy;
};

/// Is told where stages begin and end: on a stream, or for null on the host. Stages may nest.
class Timeline {
 public:
  virtual ~Timeline() = default;
  virtual void begin(const char* name, Stream* stream) = 0;
  virtual void end() = 0;
};

/// The logical devices of a call. A group serves one call at a time.
class DeviceGroup {
 public:
  /// A device may be listed more than once.
  DeviceGroup(Backend& backend, std::span<Device* const> devices);

  [[nodiscard]] Backend& backend() const { return backend_; }
  [[nodiscard]] bool consists_of(std::span<Device* const> devices) const;
  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  DeviceStreams& operator[](int index) { return members_[index]; }
  auto begin() { return members_.begin(); }
  auto end() { return members_.end(); }
  /// Of the first device, which speaks for all.
  [[nodiscard]] const DeviceProperties& properties() const { return members_.front().device.properties(); }

  /// Whether every device can copy from every other.
  [[nodiscard]] bool has_peer_access();

  /// Orders every stream after the work so far on the caller's stream. That one serves the first device; on the
  /// others, and when it is null, the default stream counts.
  void start_after(void* callers_stream);
  /// Orders the caller's stream after the work so far on the first device.
  void finish_before(void* callers_stream);

  /// Waits for the algorithms so far, which end on the update streams.
  void synchronize_updates() {
    for (DeviceStreams& member : members_) member.update->synchronize();
  }

  /// Waits for every stream, even after one has failed, and then throws the first failure.
  void synchronize();

  /// Runs `enqueue` as a named stage of the stream's work.
  template <class Enqueue>
  void stage(const char* name, Stream& stream, Enqueue enqueue) {
    timed(name, &stream, enqueue);
  }
  /// Runs a named stage of the calling thread's work.
  template <class Work>
  void host_stage(const char* name, Work work) {
    timed(name, nullptr, work);
  }

  Timeline* timeline = nullptr;  ///< without one, a stage costs only the back end's named range
  /// Algorithms set this before they first write to a host operand. The call's frame clears and reads it.
  bool host_operand_written = false;
  double multiplies = 0;  ///< of the products that were enqueued; likewise

 private:
  template <class Work>
  void timed(const char* name, Stream* stream, Work& work) {
    backend_.begin_range(name);
    const std::unique_ptr<Backend, void (*)(Backend*)> range(&backend_, [](Backend* owner) { owner->end_range(); });
    if (timeline != nullptr) timeline->begin(name, stream);
    work();
    if (timeline != nullptr) timeline->end();
  }

  Backend& backend_;
  std::vector<DeviceStreams> members_;
};

}  // namespace getrf::lu
