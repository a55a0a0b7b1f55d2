// Unblocked LU of a few columns that stay in memory, for heights beyond the device's registers.
#include <cooperative_groups.h>

#include <algorithm>

#include "kernels/panel/pivot_search.cuh"

namespace getrf::kernels {
namespace {

constexpr int threads = 512;

struct TallCandidate {
  PivotKey key;
  int64_t row;
};

__device__ TallCandidate better(TallCandidate a, TallCandidate b) { return beats(b.key, b.row, a.key, a.row) ? b : a; }

__device__ TallCandidate best_in_block(TallCandidate mine) {
  __shared__ TallCandidate all[threads];
  __syncthreads();
  all[threadIdx.x] = mine;
  __syncthreads();
  for (int gap = threads / 2; gap > 0; gap /= 2) {
    if (threadIdx.x < gap) all[threadIdx.x] = better(all[threadIdx.x], all[threadIdx.x + gap]);
    __syncthreads();
  }
  return all[0];
}

template <class T>
__global__ __launch_bounds__(threads) void tall_leaf_kernel(Matrix<T> a, Exchanges found, bool pivoting,
                                                            TallCandidate* of_block) {
  __shared__ T pivot_row[widest_in_memory];
  const auto grid = cooperative_groups::this_grid();
  const int64_t first_row = blockIdx.x * threads + threadIdx.x;
  const int64_t stride = gridDim.x * threads;
  for (int64_t j = 0; j < a.n; ++j) {
    T* const column = a.data + j * a.ld;
    TallCandidate best{};
    for (int64_t i = first_row; i < a.m; i += stride) best = better(best, {key_of(column[i], i, j, pivoting), i});
    best = best_in_block(best);
    if (threadIdx.x == 0) of_block[blockIdx.x] = best;
    grid.sync();

    if (blockIdx.x == 0) {
      const int64_t pivot = best_in_block(threadIdx.x < gridDim.x ? of_block[threadIdx.x] : TallCandidate{}).row;
      if (threadIdx.x == 0) found.rows[j] = found.first + pivot;
      if (threadIdx.x < a.n) {
        T* const swapped = a.data + threadIdx.x * a.ld;
        const T old_top = swapped[j];
        swapped[j] = swapped[pivot];
        swapped[pivot] = old_top;
      }
    }
    grid.sync();

    if (threadIdx.x < a.n) pivot_row[threadIdx.x] = a.data[j + threadIdx.x * a.ld];
    __syncthreads();
    const T diagonal = pivot_row[j];
    for (int64_t i = first_row; i < a.m; i += stride) {
      if (i <= j) continue;
      const T l = multiplier(column[i], diagonal);
      column[i] = l;
      for (int64_t c = j + 1; c < a.n; ++c) a.data[i + c * a.ld] = minus_product(a.data[i + c * a.ld], l, pivot_row[c]);
    }
  }
}

}  // namespace

template <class T>
cudaError_t factor_in_memory(const Queue& queue, Matrix<T> a, Exchanges found, bool pivoting) {
  if (a.n > widest_in_memory) return cudaErrorInvalidValue;
  const int64_t blocks = std::min<int64_t>({ceil_div(a.m, threads), queue.multiprocessors, threads});
  return launch(queue, {blocks, threads, 0, Launch::cooperative}, tall_leaf_kernel<Element<T>>, on_device(a), found,
                pivoting, reinterpret_cast<TallCandidate*>(queue.scratch));
}

#define INSTANTIATE(T) template cudaError_t factor_in_memory(const Queue&, Matrix<T>, Exchanges, bool);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
