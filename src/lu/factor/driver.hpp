#pragma once

#include <limits>

#include "lu/factor/factorization.hpp"
#include "lu/factor/link.hpp"

namespace getrf::lu {

/// What the host does while it enqueues. This base class suits a matrix that is on the devices, and does nothing.
class Feed {
 public:
  virtual ~Feed() = default;

  /// With `factored` columns done, returns how many leading columns the update streams may now work on: `needed` or
  /// more, as far as there are that many.
  virtual int64_t upload(int64_t /*factored*/, int64_t /*needed*/) { return std::numeric_limits<int64_t>::max(); }

  /// The step and the next panel are enqueued. Each device's `updated` of the other parity marks the step before.
  virtual void enqueued(const Step& /*step*/) {}
};

/// Enqueues P A = L U. With GPU panels and a DeviceLink only the feed makes the host wait.
template <class T>
void enqueue_factorization(const Factorization<T>& f, PanelLink& link, Feed& feed);

}  // namespace getrf::lu
