#pragma once

#include <algorithm>

#include "backend/kernels.hpp"

// Permutations as lists of rows, which unlike a series of exchanges can be applied in any order.
namespace getrf::host {

/// As Kernels::permute.
template <class T>
void permute(Move move, const int64_t* order, Input<T> from, View<T> to) {
  if (to.empty() || order[0] < 0) return;
  for (int64_t j = 0; j < to.n; ++j) {
    const T* const source = &from(0, j);
    T* const target = &to(0, move == Move::scatter_columns ? order[j] : j);
    if (move == Move::gather_rows) {
      for (int64_t i = 0; i < to.m; ++i) target[i] = source[order[i]];
    } else if (move == Move::scatter_rows) {
      for (int64_t i = 0; i < to.m; ++i) target[order[i]] = source[i];
    } else {
      std::copy_n(source, to.m, target);
    }
  }
}

}  // namespace getrf::host
