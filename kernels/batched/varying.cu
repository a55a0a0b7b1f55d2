// Blocked LU of large members that vary, in one launch. The host knows only their bounds, so the kernel itself finds
// the members and counts the steps. In each, a block factors a few panels of a member, and then all apply them.
#include <cooperative_groups.h>

#include "kernels/batched/factor.cuh"
#include "kernels/batched/update.cuh"

namespace getrf::kernels {
namespace {

/// The members that are factored together. Every block makes the same list.
struct MemberList {
  static constexpr int capacity = 2 * most_member_threads;

  int64_t members[capacity];
  int found_by_warp[most_member_threads / warp_size];
  int count;
  int most_pivots;
  int most_columns;

  /// Lists members from `first` on, and returns the first that it has not looked at. Bad and empty ones get their info.
  template <class T>
  __device__ int64_t fill(const Batch& batch, int64_t first) {
    constexpr int skipped_together = 8;
    __syncthreads();
    if (threadIdx.x == 0) count = most_pivots = most_columns = 0;
    __syncthreads();
    while (first < batch.count && count + blockDim.x <= capacity) {
      bool all_done = true;
#pragma unroll
      for (int i = 0; i < skipped_together; ++i) {
        const int64_t index = min(first + i * blockDim.x + threadIdx.x, batch.count - 1);
        all_done &= batch.is_done(batch.m.each[index], batch.n.each[index]);
      }
      const int64_t end = first + skipped_together * blockDim.x;
      if (__syncthreads_and(all_done)) first = end;
      for (; first < min(end, batch.count) && count + blockDim.x <= capacity; first += blockDim.x) {
        add<T>(batch, first + threadIdx.x);
      }
    }
    return first;
  }

 private:
  template <class T>
  __device__ void add(const Batch& batch, int64_t index) {
    const MemberOf<T> p = member_of<T>(batch, index);
    if (p.m == 0 && index < batch.count && blockIdx.x == 0) batch.report(index, p.error);
    const unsigned found = __ballot_sync(all_lanes, p.m > 0);
    const int own_warp = this_warp();
    if (this_lane() == 0) found_by_warp[own_warp] = __popc(found);
    __syncthreads();
    int place = count + __popc(found & ((1U << this_lane()) - 1));
    for (int warp = 0; warp < own_warp; ++warp) place += found_by_warp[warp];
    __syncthreads();
    if (p.m > 0) {
      members[place++] = index;
      atomicMax(&most_pivots, min(p.m, p.n));
      atomicMax(&most_columns, p.n);
    }
    if (threadIdx.x == blockDim.x - 1) count = place;
    __syncthreads();
  }
};

// These are calls, so that each has the registers to itself.

template <class T, int R>
__device__ __noinline__ void factor_panel(const Batch& batch, int64_t index, Columns columns) {
  factor_member<T, R>(batch, index, columns);
  __syncthreads();
}

template <class T>
__device__ __noinline__ void update_columns(const Batch& batch, int64_t index, int chunk, Update update) {
  update_chunk<T>(member_of<T>(batch, index), update.begin, chunk, update);
  __syncthreads();
}

/// Factors `panels` of them from column k on, by halves.
template <class T>
__device__ void factor_panels(const Batch& batch, int64_t index, int k, int panels, int chunk) {
  constexpr int W = panel_width<T>;
  const int64_t rows = batch.m.each[index];
  if (k >= min(rows, batch.n.each[index])) return;
#pragma unroll 1
  for (int done = 1; done <= panels; ++done) {
    const int end = k + done * W;
    const Columns panel{k, end - W, end, W};
    rows - panel.first <= blockDim.x ? factor_panel<T, 1>(batch, index, panel)
                                     : factor_panel<T, tall_rows>(batch, index, panel);
    const int half = done < panels ? done & -done : 0;
#pragma unroll 1
    for (int left = end; left < end + half * W; left += chunk) {
      update_columns<T>(batch, index, chunk, {end - half * W, half, left, end + half * W});
    }
  }
}

/// `chunk` divides the width of the panels.
template <class T>
__global__ __launch_bounds__(most_member_threads, 1) void factor_varying(const __grid_constant__ Batch batch,
                                                                         int panels, int chunk, int list_offset) {
  const int width = panels * panel_width<T>;
  MemberList& list = *reinterpret_cast<MemberList*>(shared_memory<std::byte>() + list_offset);
#pragma unroll 1
  for (int64_t first = 0; first < batch.count;) {
    first = list.fill<T>(batch, first);
    const int parts = ceil_div(list.most_columns, chunk);
#pragma unroll 1
    for (int k = 0; k < list.most_pivots; k += width) {
#pragma unroll 1
      for (int i = blockIdx.x; i < list.count; i += gridDim.x) {
        factor_panels<T>(batch, list.members[i], k, panels, chunk);
      }
      cooperative_groups::this_grid().sync();
#pragma unroll 1
      for (int64_t number = blockIdx.x; number < int64_t{list.count} * parts; number += gridDim.x) {
        // Each member starts at another part, or some blocks would get only the columns on the left.
        const Task task(number, parts);
        const int left = static_cast<int>((task.part + task.member) % parts) * chunk;
        if (left >= k && left < k + width) continue;
        update_columns<T>(batch, list.members[task.member], chunk, {k, panels, left, left + chunk});
      }
      cooperative_groups::this_grid().sync();
    }
  }
}

}  // namespace

template <class T>
cudaError_t factor_varying_members(const Queue& queue, const Batch& batch) {
  using E = Element<T>;
  constexpr int W = panel_width<E>;
  const auto work_bytes = [](int panels, int chunk) {
    return std::max(ColumnUpdate<E>::shared_bytes(panels, chunk), MemberPanel<E, W>::shared_bytes);
  };
  const auto held = [&](int panels, int chunk) {
    return blocks_with_room(queue, work_bytes(panels, chunk) + sizeof(MemberList));
  };
  // With two blocks on a multiprocessor, one's substitutions run beside the other's products.
  const bool two_blocks =
      batch.m.value <= tall_rows * most_member_threads / 2 && held(most_update_panels / 2, narrow_chunk) > 1;
  const int blocks = two_blocks ? 2 : 1;
  const bool deep = !two_blocks && held(most_update_panels, narrow_chunk) > 0;
  const int panels = deep ? most_update_panels : most_update_panels / 2;
  const int chunk = held(panels, 2 * narrow_chunk) >= blocks ? 2 * narrow_chunk : narrow_chunk;
  const size_t offset = work_bytes(panels, chunk);
  const Grid grid{blocks * queue.multiprocessors, most_member_threads / blocks, offset + sizeof(MemberList),
                  Launch::cooperative};
  return launch(queue, grid, factor_varying<E>, batch, panels, chunk, static_cast<int>(offset));
}

#define INSTANTIATE(T) template cudaError_t factor_varying_members<T>(const Queue&, const Batch&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
