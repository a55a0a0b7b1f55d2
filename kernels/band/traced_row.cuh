// In a band's L, exchanges and columns alternate. To apply W columns at once, a thread takes the value that ends in its
// row when all their exchanges are made, and traces it back to find its multiplier in each column, and where it started.
#pragma once

#include "kernels/batched/members.cuh"

namespace getrf::kernels {

template <class T, int W>
struct TracedRow {
  T entries[W];  ///< left of the diagonal, and zero outside the band
  int origin;

  /// Rows count from `corner`, the first column's entry on the diagonal, and -1 gives a row of zeros. Lane s of the
  /// warp gives the pivot row of column s.
  __device__ static TracedRow of_l(const Stored<T>* corner, int64_t ld, int kl, int i, int pivot) {
    TracedRow row;
    row.origin = i;
    const Stored<T>* column = corner + (W - 1) * ld;
#pragma unroll
    for (int s = W - 1; s >= 0; --s, column -= ld) {
      row.entries[s] = load_if<T>(is_in_band(row.origin, s, kl), column + row.origin);
      row.origin = after_exchange(row.origin, s, from_lane(pivot, s));
    }
    return row;
  }

  /// U is a lower triangle too if its rows and columns count backwards.
  __device__ static TracedRow of_u(const Stored<T>* corner, int64_t ld, int kv, int i) {
    TracedRow row;
    row.origin = i;
    const Stored<T>* entry = corner - i;
#pragma unroll
    for (int s = 0; s < W; ++s, entry -= ld) row.entries[s] = load_if<T>(is_in_band(i, s, kv), entry);
    return row;
  }

 private:
  __device__ static bool is_in_band(int i, int j, int diagonals) {
    return static_cast<unsigned>(i - j - 1) < static_cast<unsigned>(diagonals);
  }
};

}  // namespace getrf::kernels
