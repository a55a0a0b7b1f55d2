// Blocked right-looking LU of members of any size. One block factors a member that is small enough, in one launch. A
// larger one is bound by memory, so there a block factors a panel, and many blocks apply a few of those in one pass.
#include "kernels/batched/factor.cuh"

namespace getrf::kernels {
namespace {

/// A row of floats takes so few registers that twice the blocks pay for some spills.
template <class T, int R>
constexpr int least_factor_blocks = std::is_same_v<T, float>&& R == 1 ? 2 : 1;

template <class T, int R>
__global__ __launch_bounds__(most_member_threads,
                             least_factor_blocks<T, R>) void factor_columns(const __grid_constant__ Batch batch,
                                                                            int64_t first_block, Columns columns) {
  factor_member<T, R>(batch, first_block + blockIdx.x, columns);
}

/// The columns of L that one block permutes, and how many of them pass through its shared memory at a time.
constexpr int exchange_chunk = 64;
template <class T>
constexpr int exchanged_together = sizeof(T) > 8 ? 2 : 4;

/// Gives each `width` columns of L, in one pass, the exchanges of all later columns. A thread follows tall_rows rows.
template <class T>
__global__ __launch_bounds__(most_member_threads, 2) void exchange_rows_of_l(const __grid_constant__ Batch batch,
                                                                             int64_t first_block, int parts,
                                                                             int width) {
  constexpr int together = exchanged_together<T>;
  const Task task(first_block + blockIdx.x, parts);
  const MemberOf<T> p = member_of<T>(batch, task.member);
  const int left = task.part * exchange_chunk;
  const int first = (left / width + 1) * width;
  const int last = min(p.m, p.n);
  if (first >= last) return;
  const auto source = [&](int q) { return static_cast<int>(first + q * blockDim.x + threadIdx.x); };
  int target[tall_rows];
#pragma unroll
  for (int q = 0; q < tall_rows; ++q) target[q] = source(q);
  for (int group = first; group < last; group += warp_size) {
    const int row = group + this_lane();
    const int own_pivot = row < last ? static_cast<int>(p.ipiv[row]) - 1 : row;
#pragma unroll 8
    for (int s = 0; s < warp_size; ++s) {
      const int pivot = from_lane(own_pivot, s);
#pragma unroll
      for (int q = 0; q < tall_rows; ++q) target[q] = after_exchange(target[q], group + s, pivot);
    }
  }
  T* const moved = shared_memory<T>() - first;
  const int rows = tall_rows * blockDim.x;
#pragma unroll 1
  for (int j = left; j < left + exchange_chunk; j += together) {
    Stored<T>* const column = p.a + j * p.lda;
#pragma unroll
    for (int q = 0; q < tall_rows; ++q) {
#pragma unroll
      for (int c = 0; c < together; ++c) {
        if (target[q] != source(q)) start_copy(column + c * p.lda + source(q), moved + c * rows + target[q]);
      }
    }
    await_copies();
    __syncthreads();
#pragma unroll
    for (int q = 0; q < tall_rows; ++q) {
#pragma unroll
      for (int c = 0; c < together; ++c) {
        if (target[q] != source(q)) column[c * p.lda + source(q)] = moved[c * rows + source(q)];
      }
    }
    __syncthreads();
  }
}

int threads_for(int rows) { return std::min(most_member_threads, ceil_div(rows, warp_size) * warp_size); }

template <class T, int R>
cudaError_t launch_factor(const Queue& queue, const Batch& batch, int left, int first, int end) {
  constexpr int W = panel_width<T> / R;
  const int threads = threads_for(ceil_div(static_cast<int>(batch.m.value) - first, R));
  const int chunk = std::min({ceil_div(std::max(1, end - first - W), 8) * 8, threads, most_shared_columns});
  const size_t bytes = std::max(BlockRow<T, W>::shared_bytes(chunk), MemberPanel<T, W>::shared_bytes);
  return launch_batch(queue, {batch.count, threads, bytes}, factor_columns<T, R>, batch,
                      Columns{left, first, end, chunk});
}

template <class T>
cudaError_t launch_panel(const Queue& queue, const Batch& batch, int left, int k) {
  const auto launch = batch.m.value - k <= most_member_threads ? launch_factor<T, 1> : launch_factor<T, tall_rows>;
  return launch(queue, batch, left, k, std::min(static_cast<int>(batch.n.value), k + panel_width<T>));
}

/// Factors `panels` of them from column k on, by halves. The columns from `left` on get their row exchanges.
template <class T>
cudaError_t launch_panels(const Queue& queue, const Batch& batch, const BatchTuning& tuning, int left, int k,
                          int panels) {
  constexpr int W = panel_width<Element<T>>;
  const int m = static_cast<int>(batch.m.value);
  const int n = static_cast<int>(batch.n.value);
  if (k >= std::min(m, n)) return cudaSuccess;
  if (std::max(m, n) - k <= std::min(panels, tuning.last_panels) * W)
    return launch_factor<Element<T>, 1>(queue, batch, left, k, n);
  if (panels == 1) return launch_panel<Element<T>>(queue, batch, left, k);
  const int half = panels / 2;
  const int middle = k + half * W;
  // A panel's own block is too slow at the exchanges of many columns.
  const int second_left = panels > tuning.last_panels ? middle : left;
  cudaError_t status = launch_panels<T>(queue, batch, tuning, left, k, half);
  if (status == cudaSuccess)
    status = update_members<T>(queue, batch, tuning, {k, half, middle, std::min(n, middle + half * W)});
  if (status == cudaSuccess) status = launch_panels<T>(queue, batch, tuning, second_left, middle, half);
  return status == cudaSuccess ? update_members<T>(queue, batch, tuning, {middle, half, left, second_left}) : status;
}

}  // namespace

template <class T>
cudaError_t factor_members(const Queue& queue, const Batch& batch, const BatchTuning& tuning) {
  using E = Element<T>;
  constexpr int W = panel_width<E>;
  const int m = static_cast<int>(batch.m.value);
  const int n = static_cast<int>(batch.n.value);
  if (std::max(m, n) <= tuning.one_block_panels * W) return launch_factor<E, 1>(queue, batch, 0, 0, n);
  const bool deep = std::min(m, n) > tuning.deep_update_panels * W && has_room_for_deep_updates<T>(queue);
  const int panels = deep ? most_update_panels : most_update_panels / 2;
  const int width = panels * W;
  // The columns of L wait for their exchanges until the end, if a block can follow all the rows.
  const bool deferred = m <= tall_rows * most_member_threads;
  for (int k = 0; k < std::min(m, n); k += width) {
    cudaError_t status = launch_panels<T>(queue, batch, tuning, k, k, panels);
    if (status == cudaSuccess) status = update_members<T>(queue, batch, tuning, {k, panels, k + width, n});
    if (status == cudaSuccess && !deferred) status = update_members<T>(queue, batch, tuning, {k, panels, 0, k});
    if (status != cudaSuccess) return status;
  }
  const int parts = (std::min(m, n) - 1) / width * width / exchange_chunk;
  if (!deferred || !batch.pivoting || parts == 0) return cudaSuccess;
  const int threads = threads_for(ceil_div(m - width, tall_rows));
  const Grid grid{batch.count * parts, threads, threads * tall_rows * exchanged_together<E> * sizeof(E)};
  return launch_batch(queue, grid, exchange_rows_of_l<E>, batch, parts, width);
}

#define INSTANTIATE(T) template cudaError_t factor_members<T>(const Queue&, const Batch&, const BatchTuning&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
