#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace getrf::testers {

inline std::vector<int64_t> indices_below(int64_t end) {
  std::vector<int64_t> indices(end);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// For each of the m rows of P A, its row in A. Nothing unless i <= ipiv(i) <= m for every pivot, counting from 1.
inline std::optional<std::vector<int64_t>> row_order(std::span<const int64_t> pivots, int64_t m) {
  std::vector<int64_t> order = indices_below(m);
  for (int64_t i = 0; i < std::ssize(pivots); ++i) {
    if (pivots[i] <= i || pivots[i] > m) return std::nullopt;
    std::swap(order[i], order[pivots[i] - 1]);
  }
  return order;
}

}  // namespace getrf::testers
