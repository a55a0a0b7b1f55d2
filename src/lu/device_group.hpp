#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "backend/backend.hpp"
#include "lu/buffer.hpp"
#include "lu/trace.hpp"

namespace getrf::lu {

/// A device's way to and from host matrices.
struct HostCopyStream {
  static constexpr int slots = 4;
  explicit HostCopyStream(Device& device);

  std::unique_ptr<Stream> stream;
  std::array<std::unique_ptr<Event>, slots> slot_copied;  ///< by the slot of the team's `ring`
};

/// The streams, events and memory with which one logical device works.
struct DeviceStreams {
  explicit DeviceStreams(Device& device);

  [[nodiscard]] std::array<Stream*, 3> streams() const { return {panel.get(), update.get(), transfer.get()}; }

  /// Makes `later` wait for all that `earlier`, one of this worker's streams, has been given so far.
  void order(Stream& earlier, Stream& later) const;

  Device& device;
  std::unique_ptr<Stream> panel;     ///< the critical path, at high priority
  std::unique_ptr<Stream> update;    ///< the bulk of the trailing update
  std::unique_ptr<Stream> transfer;  ///< panels on their way between devices

  // Two steps are in flight at a time, so these go by the step's parity.
  std::array<std::unique_ptr<Event>, 2> panel_ready;  ///< the step's panel and pivots are on this device
  std::array<std::unique_ptr<Event>, 2> updated;      ///< the update stream has finished the step
  std::unique_ptr<Event> marker;                      ///< for waits that directly follow their record

  /// Made by the first StagedCopier: a card has few hardware queues, and streams beyond them hold each other up.
  std::optional<HostCopyStream> host_copy;

  Buffer workspace;  ///< the driver's
  Buffer matrix;     ///< a copy of the caller's matrix, where the driver cannot work on the original
};

/// All that a call needs on its devices. A team serves one call at a time and is kept for the next.
class DeviceGroup {
 public:
  /// One worker for each entry of `physical_devices`, which may repeat.
  DeviceGroup(Backend& backend, std::vector<int> physical_devices);

  [[nodiscard]] Backend& backend() const { return backend_; }
  [[nodiscard]] const std::vector<int>& physical_devices() const { return physical_devices_; }
  [[nodiscard]] int size() const { return static_cast<int>(workers_.size()); }
  DeviceStreams& operator[](int index) { return workers_[index]; }
  auto begin() { return workers_.begin(); }
  auto end() { return workers_.end(); }

  /// Orders every stream after the work so far on the caller's stream. That one serves the first worker's device;
  /// on the other devices, and when it is null, the default stream counts.
  void start_after(void* callers_stream);

  /// Waits for every stream, even after one has failed, and then throws the first failure.
  void synchronize();

  /// Frees the largest buffers until no device keeps more than `device_bytes` and the host `pinned_bytes`.
  void trim(int64_t device_bytes, int64_t pinned_bytes);

 private:
  Backend& backend_;
  std::vector<int> physical_devices_;
  std::vector<DeviceStreams> workers_;

 public:
  // Pinned memory, by use.
  Buffer results;    ///< pivots and info on their way to the caller
  Buffer cpu_panel;  ///< the leaf that the CPU is factoring
  Buffer relay;      ///< panels between devices that do not reach each other
  Buffer ring;       ///< pieces of a pageable matrix on their way

  Trace trace;
};

}  // namespace getrf::lu
