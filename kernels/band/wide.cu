// Blocked LU of a band of any width by one block, in place, with the panel and the update of the dense members.
#include "kernels/band/launchers.hpp"
#include "kernels/band/tile.cuh"
#include "kernels/batched/panel.cuh"

namespace getrf::kernels {
namespace {

/// A tall panel has more rows than the block has threads. The pivots of a panel follow `bytes` of shared memory.
template <class T, int W, bool IsTall>
__global__ __launch_bounds__(most_member_threads, 1) void wide_bands_kernel(Batch batch, TileRoom<T, W> room,
                                                                            int bytes) {
  int* const pivots = shared_memory<int>() + bytes / sizeof(int);
  const int lane = this_lane();
  for (int64_t index = blockIdx.x; index < batch.count; index += gridDim.x) {
    const Band<Stored<T>> a(batch, index);
    __builtin_assume(__isGlobal(a.data));
    clear_fill_in_columns<T>(a, this_warp(), block_warps());
    int64_t info = 0;
    int64_t reach = 0;  // the pivot rows so far end before this column
#pragma unroll 1
    for (int64_t k = 0; k < a.pivots(); k += W) {
      const int rows = static_cast<int>(min(a.m - k, a.kl + W));
      const int columns = static_cast<int>(min(a.n - k, int64_t{W}));
      const MemberPanel<T, W, true> panel({.m = rows, .a = &a(k, k), .lda = a.ld, .ipiv = {pivots, sizeof(int)}}, 0,
                                          columns, true, a);
      __syncthreads();
      const int zero = IsTall ? panel.factor_in_memory() : panel.template factor_in_registers<1>();
      __syncthreads();
      const bool has_step = lane < min(rows, columns);
      const int pivot = has_step ? pivots[lane] - 1 : lane;
      if (has_step && threadIdx.x < warp_size) a.ipiv.set(k + lane, k + pivot + 1);
      if (info == 0 && zero != 0) info = k + zero;
      reach = min(a.n, max(reach, k + warp_max(has_step ? pivot : 0) + a.ku + 1));
      if (a.kl == 0) continue;
      const BandTile<T, W, true> l{&a(k, k), a.ld, static_cast<int>(a.kl), rows, pivot};
      apply_tile(l, room, &a(k, k + W), a.ld, static_cast<int>(reach - k - W), static_cast<int>(a.kv - W));
    }
    if (threadIdx.x == 0) batch.info.set(index, info);
  }
}

}  // namespace

template <class T>
cudaError_t factor_wide_bands(const Queue& queue, const Batch& batch) {
  using E = Element<T>;
  constexpr int W = panel_width<E>;
  constexpr int most_warps = most_member_threads / warp_size;
  const int64_t height = std::min(batch.m.value, batch.diagonals.kl + W);
  // A thread has a row of the panel. More of them share the update, as far as the device has room.
  const int64_t spare = std::max<int64_t>(most_warps / 4, most_warps / ceil_div(batch.count, queue.multiprocessors));
  const int threads = std::min<int64_t>(most_warps, std::max(spare, ceil_div(height, warp_size))) * warp_size;
  const bool is_alone = 2 * threads > most_member_threads && queue.shared_bytes > 64 << 10;  // on its multiprocessor
  const TileRoom<E, W> room(height, threads, most_shared_columns / (is_alone ? 1 : 2),
                            queue.shared_bytes - W * sizeof(int));
  const size_t bytes = std::max(room.bytes(), MemberPanel<E, W, true>::shared_bytes);
  const auto kernel = height > threads ? wide_bands_kernel<E, W, true> : wide_bands_kernel<E, W, false>;
  return launch(queue, {std::min(batch.count, most_band_blocks), threads, bytes + W * sizeof(int)}, kernel, batch, room,
                static_cast<int>(bytes));
}

#define INSTANTIATE(T) template cudaError_t factor_wide_bands<T>(const Queue&, const Batch&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
