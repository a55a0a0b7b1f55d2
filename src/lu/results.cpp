#include "lu/results.hpp"

#include <algorithm>

namespace getrf::lu {
namespace {

template <class Int>
void store_one_based(const Pivots& pivots, void* ipiv) {
  std::transform(pivots.rows, pivots.rows + pivots.count, static_cast<Int*>(ipiv),
                 [](int64_t row) { return static_cast<Int>(row + 1); });
}

}  // namespace

Results::Results(DeviceGroup& team, int64_t pivot_count)
    : team_(team), pivots_{nullptr, 0, pivot_count}, infos_{nullptr, 1, team.size(), 1} {
  carve(team.results, [&](Arena& arena) {
    pivots_.rows = arena.take<int64_t>(pivots_.count);
    infos_.data = arena.take<int64_t>(infos_.n);
  });
}

void Results::fetch_pivots(Pivots found, int64_t first) {
  team_[0].update->copy(found.view(), pivots_.slice({first, first + found.count}).view());
}

int64_t Results::info() const {
  int64_t first = 0;
  for (const int64_t info : std::span(infos_.data, infos_.n)) {
    if (info != 0 && (first == 0 || info < first)) first = info;
  }
  return first;
}

void Results::store_pivots(PivotOutput ipiv) const {
  if (ipiv.data == nullptr) return;
  (ipiv.width == sizeof(int32_t) ? store_one_based<int32_t> : store_one_based<int64_t>)(pivots_, ipiv.data);
}

}  // namespace getrf::lu
