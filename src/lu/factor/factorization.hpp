#pragma once

#include <array>
#include <span>
#include <vector>

#include "lu/device_group.hpp"
#include "lu/factor/steps.hpp"
#include "lu/layout.hpp"
#include "lu/options.hpp"

namespace getrf::lu {

/// One device's share of a factorization.
template <class T>
struct Share {
  DeviceStreams* worker = nullptr;
  int owner = 0;
  View<T> a;                     ///< its columns, side by side
  Pivots pivots;                 ///< all the pivots so far, whichever device found them
  int64_t* info = nullptr;       ///< the first zero pivot in its own columns, or 0
  std::array<View<T>, 2> inbox;  ///< panels from other owners, by the step's parity
  std::span<std::byte> scratch;
};

/// The plan and the memory of one factorization.
template <class T>
class Factorization {
 public:
  /// Takes its workspace from the team. Touches no matrix.
  Factorization(DeviceGroup& team, const DistributedMatrix<T>& a, const Options& options);

  /// What the constructor takes on a device at most. It reads only the sizes of `a`.
  static int64_t workspace_bytes(DeviceGroup& team, const DistributedMatrix<T>& a, const Options& options);

  /// The share of this owner, or null if another process has it.
  [[nodiscard]] const Share<T>* share_of(int owner) const {
    const int index = owner - shares.front().owner;
    return index >= 0 && index < std::ssize(shares) ? &shares[index] : nullptr;
  }

  /// The share's columns among `global`, from the step's diagonal down.
  [[nodiscard]] View<T> columns(const Share<T>& share, const Step& step, Range global) const {
    return share.a.block({step.columns.begin, m}, layout.local(share.owner, global));
  }

  /// The step's panel as this share sees it: in its own columns, or in its inbox.
  [[nodiscard]] View<T> panel(const Share<T>& share, const Step& step) const {
    if (share.owner == step.owner) return columns(share, step, step.columns);
    return share.inbox[step.parity].block({0, m - step.columns.begin}, {0, step.columns.size()});
  }

  [[nodiscard]] int64_t widest_panel() const;

  DeviceGroup& team;
  int64_t m;
  int64_t n;
  BlockCyclic layout;
  tuning::Getrf tuning;
  Options options;  ///< with the panels placed
  std::vector<Step> steps;
  std::vector<Share<T>> shares;

 private:
  /// The plan alone.
  Factorization(DeviceGroup& team, int64_t m, int64_t n, const BlockCyclic& layout, const Options& options);

  Share<T> make_share(DeviceStreams& worker, int owner, View<T> part, Arena& arena) const;
};

}  // namespace getrf::lu
