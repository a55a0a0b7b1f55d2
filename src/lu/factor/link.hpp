#pragma once

#include "lu/factor/factorization.hpp"

namespace getrf::lu {

/// How a factored panel reaches the other owners.
class PanelLink {
 public:
  virtual ~PanelLink() = default;

  /// Brings the step's panel and pivots to every part but the owner's, and records each one's `panel_ready`. The
  /// owner's is recorded already. A part's `received` is free once its `updated` of the same parity is reached.
  virtual void broadcast(const Step& step) = 0;

  /// Whether the step's panel is factored and sent before the rest of the previous update is enqueued. Streams that
  /// run their work at once need that order to look ahead.
  [[nodiscard]] virtual bool goes_first(const Step& /*step*/) const { return false; }

  /// Advances sends that move only while the host polls them. Returns the leading part of `columns` to update before
  /// the next call, which is empty only if they are.
  virtual Range poll(Range columns) { return columns; }
};

/// Between the devices of one process: by peer copy, or through pinned memory where they do not reach each other.
template <class T>
class DeviceLink final : public PanelLink {
 public:
  DeviceLink(const Factorization<T>& f, Workspace& workspace);
  void broadcast(const Step& step) override;

 private:
  struct Panel {
    View<T> l;
    Pivots pivots;
  };

  [[nodiscard]] Panel panel_of(const Part<T>& part, const Step& step) const;
  Panel send_to_host(const Part<T>& owner, const Step& step);
  void copy(Stream& stream, const Panel& from, const Panel& to) const;

  const Factorization<T>& f_;
  bool through_host_;
  std::array<Panel, 2> on_host_;  ///< by the step's parity
};

}  // namespace getrf::lu
