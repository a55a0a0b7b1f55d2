#pragma once

#include <limits>

#include "lu/factor/factorization.hpp"
#include "lu/factor/link.hpp"

namespace getrf::lu {

/// What the host does while it enqueues. As it stands this suits a matrix that is on the devices, and does nothing.
class Feed {
 public:
  virtual ~Feed() = default;

  /// With `factored` columns done, returns how many leading columns the update streams may now work on: `needed` or
  /// more, and all of them where there are several owners. The first call also speaks for the panel streams.
  virtual int64_t bring(int64_t /*factored*/, int64_t /*needed*/) { return std::numeric_limits<int64_t>::max(); }

  /// The step and the next panel are enqueued. Each worker's `updated` of the other parity marks the step before.
  virtual void enqueued(const Step& /*step*/) {}
};

/// Enqueues P A = L U. When a share's update stream is done, so are its other streams, its columns hold the factors,
/// and it has all the pivots and its own info. With GPU panels and a DeviceLink only the feed makes the host wait.
template <class T>
void enqueue_factorization(const Factorization<T>& f, PanelLink& link, Feed& feed);

template <class T>
void enqueue_factorization(const Factorization<T>& f, PanelLink& link) {
  Feed none;
  enqueue_factorization(f, link, none);
}

}  // namespace getrf::lu
