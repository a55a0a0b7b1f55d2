#pragma once

#include <functional>

#include "lu/factor/factorization.hpp"
#include "lu/factor/link.hpp"

namespace getrf::lu {

/// What the host does while it enqueues. This base class suits a matrix that is on the devices, and does nothing.
class Feed {
 public:
  /// What a feed can have enqueued on the update streams.
  struct Work {
    /// A step's update of these columns, on one of the group's devices.
    std::function<void(int device, const Step& step, Range columns)> update;
    /// Gives the panels of the first `done` steps each other's exchanges, after which no column can arrive late.
    /// Their rows are then final for the update stream. It is for one device, and not for the last step.
    std::function<void(size_t done)> swap_left;
  };

  virtual ~Feed() = default;

  /// Comes before all else. The update streams then have the columns of the first panel.
  virtual void start(const Step& /*first*/) {}

  /// The first `done` steps and the next panel are enqueued. The update streams then have the columns of the next two
  /// panels at least, and all their columns have been through those steps.
  virtual void advance(std::span<const Step> /*steps*/, size_t /*done*/, const Work& /*work*/) {}

  /// How many of the matrix's `n` columns the update streams have.
  [[nodiscard]] virtual int64_t present(int64_t n) const { return n; }
};

/// Enqueues P A = L U. With GPU panels and a DeviceLink only the feed makes the host wait.
template <class T>
void enqueue_factorization(const Factorization<T>& f, PanelLink& link, Feed& feed);

}  // namespace getrf::lu
