#pragma once

#include "lu/factor/factorization.hpp"

namespace getrf::lu {

/// How a factored panel reaches the other owners.
class PanelLink {
 public:
  virtual ~PanelLink() = default;

  /// Brings the step's panel and pivots to every share but the owner's, and records each one's `panel_ready`. The
  /// owner's is recorded already. An inbox is free once its share's `updated` of the same parity is reached.
  virtual void broadcast(const Step& step) = 0;

  /// Whether the step's panel is factored and sent before the rest of the previous update is enqueued. Streams that
  /// run their work at once need that order to look ahead.
  [[nodiscard]] virtual bool goes_first(const Step& /*step*/) const { return false; }

  /// Moves panels along that travel only while the host attends to them. Returns the leading part of `columns` to
  /// update before the next call, which is empty only if they are.
  virtual Range attend(Range columns) { return columns; }
};

/// Between the devices of one process: by peer copy, or through pinned memory where they do not reach each other.
template <class T>
class DeviceLink final : public PanelLink {
 public:
  explicit DeviceLink(const Factorization<T>& factorization);
  void broadcast(const Step& step) override;

 private:
  struct PanelMessage {
    View<T> panel;
    Pivots pivots;
  };

  [[nodiscard]] PanelMessage parcel_of(const Share<T>& share, const Step& step) const;
  PanelMessage send_to_relay(const Share<T>& owner, const Step& step);
  void copy(Stream& stream, const PanelMessage& from, const PanelMessage& to) const;

  const Factorization<T>& factorization_;
  bool through_host_ = false;
  std::array<PanelMessage, 2> relay_;
};

}  // namespace getrf::lu
