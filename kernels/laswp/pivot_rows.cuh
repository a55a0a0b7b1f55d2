#pragma once

#include "kernels/laswp/swap_plan.cuh"

namespace getrf::kernels {

inline constexpr int column_group = 8;

/// Fills `held` with the top k rows as they are after the exchanges, and makes the moves below them. It has a thread
/// for each row, and pads the rows to whole warps and the columns to whole groups.
template <class T>
__device__ void gather_pivot_rows(Exchanges exchanges, int k, T* a, int64_t ld, int columns, T* held, int ldh,
                                  void* plan_memory) {
  const int t = threadIdx.x;
  Moves moves{t, t, -1};
  if (exchanges.count > 0) {
    const SwapPlan plan(exchanges, plan_memory);
    if (t < k) moves = plan.moves(t);
  }
  // The top rows are only read here, and each lower row belongs to one thread, so no barrier is needed.
  for (int j = 0; j < columns && t < ceil_div(k, warp_size) * warp_size; j += column_group) {
    T rising[column_group] = {};
    T sinking[column_group];
#pragma unroll
    for (int c = 0; c < column_group; ++c) {
      const T* column = a + (j + c) * ld;
      if (j + c < columns && t < k) rising[c] = column[moves.to_top_from];
      if (j + c < columns && moves.to_low_from >= 0) sinking[c] = column[moves.to_low_from];
    }
#pragma unroll
    for (int c = 0; c < column_group; ++c) {
      held[moves.to_top + (j + c) * ldh] = rising[c];
      if (j + c < columns && moves.to_low_from >= 0) a[moves.to_top_from + (j + c) * ld] = sinking[c];
    }
  }
  __syncthreads();
}

}  // namespace getrf::kernels
