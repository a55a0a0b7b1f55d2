#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include "lu/factor/factorization.hpp"

namespace getrf::ranks {

/// A step's pivots and panel in one block of memory, on their way between ranks.
template <class T>
struct PanelMessage {
  /// A panel leaves and enters a device in slices, so that the hops overlap.
  static constexpr int64_t most_slices = 8;

  /// In a counting arena it only has a size.
  PanelMessage(lu::Arena arena, int64_t rows, int64_t width, int64_t slice_bytes) {
    pivots = {arena.take<int64_t>(width), width, 1, width};
    panel = {arena.take<T>(rows * width), rows, width, rows};
    stop = arena.take<int64_t>(1);
    size = arena.used();
    slices = std::min({most_slices, width, ceil_div(size, slice_bytes)});
  }
  static int64_t largest(int64_t m, int64_t widest_panel) { return PanelMessage({}, m, widest_panel, 1).size; }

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

/// The copies between a rank's device and messages, on its transfer stream.
template <class T>
class MessageCopier {
 public:
  explicit MessageCopier(const lu::Factorization<T>& f) : f_(f), part_(f.parts.front()), streams_(*part_.streams) {
    for (auto& event : packed_) event = streams_.device.make_event(Timing::off);
  }

  /// Enqueues all the owner's copies. The pivots come with the first slice.
  void pack(const lu::Step& step, const PanelMessage<T>& message) {
    Stream& stream = *streams_.transfer;
    stream.wait(*streams_.panel_ready[step.parity]);
    f_.group.stage("send panel", stream, [&] {
      stream.copy(part_.pivots.slice(step.columns).view(), message.pivots);
      for (int64_t i = 0; i < message.slices; ++i) {
        stream.copy(f_.panel(part_, step).columns(message.slice(i)), message.panel.columns(message.slice(i)));
        stream.record(*packed_[i]);
      }
    });
  }
  void wait_until_packed(int64_t slice) { packed_[slice]->synchronize(); }

  /// Waits until the device has read the last message of the step's parity.
  void wait_until_read(const lu::Step& step) { streams_.panel_ready[step.parity]->synchronize(); }

  /// For each slice in order. After the last, the panel is ready.
  void unpack(const lu::Step& step, const PanelMessage<T>& message, int64_t slice) {
    Stream& stream = *streams_.transfer;
    if (slice == 0) stream.wait(*streams_.updated[step.parity]);
    f_.group.stage("receive panel", stream, [&] {
      if (slice == 0) stream.copy(message.pivots, part_.pivots.slice(step.columns).view());
      stream.copy(message.panel.columns(message.slice(slice)), f_.panel(part_, step).columns(message.slice(slice)));
    });
    if (slice == message.slices - 1) stream.record(*streams_.panel_ready[step.parity]);
  }

 private:
  const lu::Factorization<T>& f_;
  const lu::Part<T>& part_;
  const lu::DeviceStreams& streams_;
  std::array<std::unique_ptr<Event>, PanelMessage<T>::most_slices> packed_;
};

}  // namespace getrf::ranks
