#pragma once

#include <deque>
#include <span>

#include "lu/device_group.hpp"

namespace getrf::lu {

/// Carries blocks of one host matrix to and from the team's devices, on each worker's host_copy. Pinned and managed
/// memory is copied directly. Pageable memory goes piece by piece through the team's ring, and moves only while the
/// calling thread is in here: it copies one piece, with OpenMP's help, while the link carries the ones before.
class StagedCopier {
 public:
  /// A block on one worker's device.
  struct Place {
    DeviceStreams* worker = nullptr;
    View<std::byte> memory;
  };

  /// Waits for the team, and so for the caller's earlier work on the matrix.
  StagedCopier(DeviceGroup& team, Input<std::byte> matrix, int64_t piece_bytes);

  /// The copies are enqueued when this returns, and the destinations must be free by then.
  void upload(Input<std::byte> from, std::span<const Place> to);

  /// Notes a block that the device has finished; it is home after `finish`.
  void download(const Place& from, View<std::byte> to);

  /// Moves downloads along until every worker's `updated` of this parity is reached.
  void attend_until_updated(int parity);

  /// Completes every copy.
  void finish();

  [[nodiscard]] bool has_downloads() const { return !waiting_.empty(); }
  /// Whether the host matrix may have changed.
  [[nodiscard]] bool has_written() const { return written_; }

 private:
  struct Download {
    Place from;
    View<std::byte> to;
  };
  struct Slot {
    std::vector<DeviceStreams*> users;  ///< whose copies may be under way
    View<std::byte> destination;        ///< of the download that it holds, if any
  };

  [[nodiscard]] bool stages() const { return slot_bytes_ > 0; }
  [[nodiscard]] View<std::byte> staging(int slot, int64_t m, int64_t n) const;
  int take_slot();
  void copy_with_slot(int slot, DeviceStreams& worker, Input<std::byte> from, View<std::byte> to);
  void download_piece();

  DeviceGroup& team_;
  std::unique_ptr<Stream> cpu_;
  std::byte* ring_ = nullptr;
  int64_t slot_bytes_ = 0;
  std::array<Slot, HostCopyStream::slots> slots_;
  int next_slot_ = 0;
  std::deque<Download> waiting_;
  bool written_ = false;
};

}  // namespace getrf::lu
