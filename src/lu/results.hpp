#pragma once

#include "lu/factor/factorization.hpp"
#include "lu/factor/getrf.hpp"

namespace getrf::lu {

/// The pivots and info of a factorization in pinned memory. What is fetched is there once the team is idle.
class Results {
 public:
  Results(DeviceGroup& team, int64_t pivot_count);

  template <class T>
  void fetch_infos(const Factorization<T>& f) {
    for (int i = 0; i < infos_.n; ++i) {
      team_[i].update->copy(View<int64_t>{f.shares[i].info, 1, 1, 1}, infos_.columns({i, i + 1}));
    }
  }
  /// Copies the first worker's pivots as they are, to the place of pivot `first`.
  void fetch_pivots(Pivots found, int64_t first);

  [[nodiscard]] Pivots pivots() const { return pivots_; }
  /// The first zero pivot that any worker saw, or 0.
  [[nodiscard]] int64_t info() const;
  /// For a host ipiv.
  void store_pivots(PivotOutput ipiv) const;

 private:
  DeviceGroup& team_;
  Pivots pivots_;
  View<int64_t> infos_;
};

}  // namespace getrf::lu
