#include "lu/factor/progress.hpp"

#include <algorithm>

namespace getrf::lu {

Progress::Progress(DeviceGroup& group, const Options& options, int64_t m, int64_t n)
    : group_(group), options_(options), m_(m), n_(n) {}

void Progress::reach(int parity, int64_t pivots, Range columns) {
  if (!options_.progress) return;
  constexpr double least_advance = 0.01;
  const double done = work(columns.begin, columns.begin) + work(pivots, columns.end) - work(pivots, columns.begin);
  const double fraction = done / work(n_, n_);
  if (fraction < reported_ + least_advance || fraction >= 1) return;
  for (DeviceStreams& streams : group_) streams.updated[parity]->synchronize();
  options_.progress(reported_ = fraction);
}

/// The multiplications of the first `pivots` eliminations in the first `columns` columns.
double Progress::work(int64_t pivots, int64_t columns) const {
  const auto k = static_cast<double>(std::min({pivots, m_, columns}));
  const auto m = static_cast<double>(m_);
  const auto n = static_cast<double>(columns);
  return k * (m * n - (m + n) * k / 2 + k * k / 3);
}

}  // namespace getrf::lu
