#pragma once

#include <deque>
#include <span>

#include "lu/device_group.hpp"
#include "lu/workspace.hpp"

namespace getrf::lu {

/// Copies blocks of one host matrix to and from the group's devices, on their host_copy streams. Pinned and managed
/// memory is copied directly. Pageable memory goes piece by piece through a few pinned slots, and moves only while the
/// calling thread is in here: it copies one piece, with other threads' help, while the link carries the ones before.
class StagedCopier {
 public:
  /// A block on one of the group's devices.
  struct Place {
    int device = 0;
    View<std::byte> memory;
  };

  /// Waits for the group, and so for the caller's earlier work on the matrix.
  StagedCopier(DeviceGroup& group, Workspace& workspace, Input<std::byte> matrix, int64_t piece_bytes);

  /// The copies are enqueued when this returns, and the destinations must be free by then.
  void upload(Input<std::byte> from, std::span<const Place> to);

  /// Notes a block that the device has finished; it is on the host after `finish`.
  void download(const Place& from, View<std::byte> to);

  /// Moves downloads along until every device's `updated` of this parity is reached.
  void download_until_updated(int parity);

  /// Completes every copy.
  void finish();

  [[nodiscard]] bool copies_directly() const { return cpu_ == nullptr; }
  [[nodiscard]] bool has_downloads() const { return !waiting_.empty(); }

 private:
  struct Download {
    Place from;
    View<std::byte> to;
  };
  struct Slot {
    std::byte* memory = nullptr;
    std::vector<Event*> copies;   ///< that may be under way
    View<std::byte> destination;  ///< of the download that it holds, if any
  };

  [[nodiscard]] View<std::byte> staging(int slot, int64_t m, int64_t n) const { return {slots_[slot].memory, m, n, m}; }
  int take_slot();
  void copy_with_slot(int slot, int device, Input<std::byte> from, View<std::byte> to);
  void download_piece();

  DeviceGroup& group_;
  std::unique_ptr<Stream> cpu_;  ///< null unless the matrix is pageable
  int64_t slot_bytes_ = 0;
  std::array<Slot, HostCopyStream::slots> slots_;
  int next_slot_ = 0;
  std::deque<Download> waiting_;
};

}  // namespace getrf::lu
