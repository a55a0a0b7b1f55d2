#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include "lu/factor/factorization.hpp"

namespace getrf::scalapack {

/// A step's pivots and panel in host memory, on their way between ranks.
template <class T>
struct PanelMessage {
  /// A panel leaves and enters a device in slices, so that the hops overlap.
  static constexpr int64_t most_slices = 8;

  /// Without memory it only has a size.
  PanelMessage(std::byte* memory, int64_t rows, int64_t width, int64_t slice_bytes) {
    lu::Arena arena(memory);
    pivots = {arena.take<int64_t>(width), width, 1, width};
    panel = {arena.take<T>(rows * width), rows, width, rows};
    stop = arena.take<int64_t>(1);
    size = arena.used();
    slices = std::min({most_slices, width, ceil_div(size, slice_bytes)});
  }
  static int64_t largest(const lu::Factorization<T>& f) { return PanelMessage(nullptr, f.m, f.widest_panel(), 1).size; }

  [[nodiscard]] std::span<std::byte> bytes() const {
    return {reinterpret_cast<std::byte*>(pivots.data), static_cast<size_t>(size)};
  }
  [[nodiscard]] Range slice(int64_t i) const { return {panel.n * i / slices, panel.n * (i + 1) / slices}; }
  [[nodiscard]] const std::byte* start_of_slice(int64_t i) const {
    return reinterpret_cast<const std::byte*>(panel.data + slice(i).begin * panel.ld);
  }

  View<int64_t> pivots;
  View<T> panel;
  int64_t* stop = nullptr;  ///< not 0 if the owner has failed, and the rest means nothing
  int64_t size = 0;
  int64_t slices = 1;
};

/// The copies between a rank's device and parcels, on its transfer stream.
template <class T>
class MessageCopier {
 public:
  explicit MessageCopier(const lu::Factorization<T>& f) : f_(f), share_(f.shares.front()), worker_(*share_.worker) {
    for (auto& event : packed_) event = worker_.device.make_event(Timing::off);
  }

  /// Enqueues all the owner's copies. The pivots come with the first slice.
  void pack(const lu::Step& step, const PanelMessage<T>& parcel) {
    Stream& stream = *worker_.transfer;
    stream.wait(*worker_.panel_ready[step.parity]);
    f_.team.trace.stage("send panel", stream, [&] {
      stream.copy(share_.pivots.slice(step.columns).view(), parcel.pivots);
      for (int64_t i = 0; i < parcel.slices; ++i) {
        stream.copy(f_.panel(share_, step).columns(parcel.slice(i)), parcel.panel.columns(parcel.slice(i)));
        stream.record(*packed_[i]);
      }
    });
  }
  void wait_until_packed(int64_t slice) { packed_[slice]->synchronize(); }

  /// Waits until the device has read the last parcel of the step's parity.
  void wait_until_read(const lu::Step& step) { worker_.panel_ready[step.parity]->synchronize(); }

  /// For each slice in order. After the last, the panel is ready.
  void unpack(const lu::Step& step, const PanelMessage<T>& parcel, int64_t slice) {
    Stream& stream = *worker_.transfer;
    if (slice == 0) stream.wait(*worker_.updated[step.parity]);
    f_.team.trace.stage("receive panel", stream, [&] {
      if (slice == 0) stream.copy(parcel.pivots, share_.pivots.slice(step.columns).view());
      stream.copy(parcel.panel.columns(parcel.slice(slice)), f_.panel(share_, step).columns(parcel.slice(slice)));
    });
    if (slice == parcel.slices - 1) stream.record(*worker_.panel_ready[step.parity]);
  }

 private:
  const lu::Factorization<T>& f_;
  const lu::Share<T>& share_;
  const lu::DeviceStreams& worker_;
  std::array<std::unique_ptr<Event>, PanelMessage<T>::most_slices> packed_;
};

}  // namespace getrf::scalapack
