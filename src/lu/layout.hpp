#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "backend/view.hpp"

namespace getrf::lu {

/// Columns dealt out nb at a time: block column j belongs to owner j mod owners.
struct BlockCyclic {
  int owners = 1;
  int64_t nb = 1;

  [[nodiscard]] int owner(int64_t column) const { return static_cast<int>(column / nb % owners); }

  /// How many of the columns left of `column` belong to `who`; for one of its own, that is the local index.
  [[nodiscard]] int64_t count_before(int who, int64_t column) const {
    const int64_t blocks = column / nb;
    const int64_t turn = blocks % owners;
    return blocks / owners * nb + (who < turn ? nb : who == turn ? column % nb : 0);
  }

  /// The local indices of the columns in `global` that belong to `who`.
  [[nodiscard]] Range local(int who, Range global) const {
    return {count_before(who, global.begin), count_before(who, global.end)};
  }

  /// How many columns from `column` on, `limit` at most, lie side by side with one owner.
  [[nodiscard]] int64_t run_length(int64_t column, int64_t limit) const {
    return owners == 1 ? limit : std::min(limit, nb - column % nb);
  }

  /// Calls visit(global columns, owner, local columns) for each run of `columns` with one owner, `widest` at most.
  template <class Visit>
  void for_each_run(Range columns, Visit visit, int64_t widest = std::numeric_limits<int64_t>::max()) const {
    for (Range run{columns.begin, columns.begin}; run.end < columns.end;) {
      run = {run.end, run.end + run_length(run.end, std::min(widest, columns.end - run.end))};
      visit(run, owner(run.begin), local(owner(run.begin), run));
    }
  }
};

/// An m x n matrix in device memory.
template <class T>
struct DistributedMatrix {
  int64_t m = 0;
  int64_t n = 0;
  BlockCyclic layout;
  std::vector<View<T>> parts;  ///< the columns of owner first_owner + i, on the group's device i
  int first_owner = 0;         ///< not 0 only where other processes hold the other parts

  static DistributedMatrix whole(View<T> a) { return {a.m, a.n, {}, {a}}; }
};

}  // namespace getrf::lu
