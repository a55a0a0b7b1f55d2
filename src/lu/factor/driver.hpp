#pragma once

#include <functional>

#include "lu/factor/factorization.hpp"
#include "lu/factor/link.hpp"

namespace getrf::lu {

/// What the host does while it enqueues. This base class suits a matrix that is on the devices, and does nothing.
class Feed {
 public:
  /// Enqueues a step's update of these columns, on the update stream of one of the group's devices.
  using Update = std::function<void(int device, const Step& step, Range columns)>;

  virtual ~Feed() = default;

  /// Comes before all else. The update streams then have the columns of the first panel.
  virtual void start(const Step& /*first*/) {}

  /// The first `done` steps and the next panel are enqueued. The update streams then have the columns of the next two
  /// panels at least, and all their columns have been through those steps.
  virtual void advance(std::span<const Step> /*steps*/, size_t /*done*/, const Update& /*update*/) {}

  /// How many of the matrix's `n` columns the update streams have.
  [[nodiscard]] virtual int64_t present(int64_t n) const { return n; }
};

/// Enqueues P A = L U. With GPU panels and a DeviceLink only the feed makes the host wait.
template <class T>
void enqueue_factorization(const Factorization<T>& f, PanelLink& link, Feed& feed);

}  // namespace getrf::lu
