// The exchanges that finished panels still lack. They are composed into one permutation for each panel, so that a
// column is read and written once, in order, however many exchanges it missed.
#include <algorithm>
#include <limits>

#include "kernels/common/launch.cuh"
#include "kernels/common/scalar.cuh"

namespace getrf::kernels {
namespace {

constexpr int most_groups = 128;
constexpr int trace_threads = 128;
constexpr int permute_threads = 1024;

struct Batch {
  int count;
  DeferredColumns groups[most_groups];
};

/// Follows each row back through the exchanges: sources[i + g * rows] is where group g has the row that ends in row i.
__global__ __launch_bounds__(trace_threads) void trace_kernel(Exchanges all, const __grid_constant__ Batch batch,
                                                              int rows, int* sources) {
  constexpr int tile = 2048;
  constexpr int unroll = 8;
  __shared__ __align__(16) int named[tile];
  const int i = blockIdx.x * trace_threads + threadIdx.x;
  // Exchanges after a row's own leave it alone. Its own names the start, and earlier ones can only move that up.
  int row = i < all.count ? static_cast<int>(all.rows[i]) : i;
  int end = static_cast<int>(min(all.count, static_cast<int64_t>(blockIdx.x + 1) * trace_threads));
  for (int g = batch.count - 1; g >= 0; --g) {
    const int first = static_cast<int>(batch.groups[g].first_missing);
    while (end > first) {
      const int length = min(tile, end - first);
      __syncthreads();
      for (int k = threadIdx.x; k < ceil_div(length, unroll) * unroll; k += trace_threads) {
        named[k] = k < length ? static_cast<int>(all.rows[end - 1 - k]) : -1;
      }
      __syncthreads();
      for (int k = 0; k < length; k += unroll) {
        bool hit = false;
#pragma unroll
        for (int u = 0; u < unroll; ++u) hit |= named[k + u] == row;
        for (int u = 0; hit && u < unroll; ++u) {
          const int j = end - 1 - k - u;
          if (j < i && named[k + u] == row) row = j;
        }
      }
      end -= length;
    }
    if (i >= first && i < rows) sources[i + static_cast<int64_t>(g) * rows] = row;
  }
}

/// A block takes a column at a time into shared memory, and what does not fit there into its part of `spill`.
template <class T>
__global__ __launch_bounds__(permute_threads) void permute_kernel(const __grid_constant__ Batch batch, Matrix<T> a,
                                                                  const int* sources, int shared_rows, T* spill) {
  const int rows = static_cast<int>(a.m);
  int64_t index = blockIdx.x;
  for (int g = 0; g < batch.count; index -= batch.groups[g++].count) {
    const int first = static_cast<int>(batch.groups[g].first_missing);
    const int* __restrict__ source = sources + static_cast<int64_t>(g) * rows;
    const auto permute = [&](T* __restrict__ column, auto held) {
#pragma unroll 4
      for (int i = first + threadIdx.x; i < rows; i += permute_threads) held(i - first) = column[i];
      __syncthreads();
#pragma unroll 4
      for (int i = first + threadIdx.x; i < rows; i += permute_threads) column[i] = held(source[i] - first);
      __syncthreads();
    };
    for (; index < batch.groups[g].count; index += gridDim.x) {
      T* const column = a.data + (batch.groups[g].begin + index) * a.ld;
      if (rows - first <= shared_rows) {
        permute(column, [](int i) -> T& { return shared_memory<T>()[i]; });
      } else {
        T* const rest = spill + blockIdx.x * (a.m - shared_rows);
        permute(column, [&](int i) -> T& { return i < shared_rows ? shared_memory<T>()[i] : rest[i - shared_rows]; });
      }
    }
  }
}

/// How the scratch is used. Both parts stay within a sixty-fourth of the columns' own size.
template <class T>
struct Sizes {
  Sizes(const Queue& queue, int64_t rows, int64_t columns)
      : composed(rows <= 64 * columns && rows < std::numeric_limits<int>::max() / 2),
        groups(std::min<int64_t>(most_groups, std::max<int64_t>(16, columns / 64))),
        shared_rows(std::min<int64_t>(rows, queue.shared_bytes / sizeof(T))),
        spill_columns(shared_rows == rows ? 0 : std::min<int64_t>(queue.multiprocessors, ceil_div(columns, 64))),
        spill_bytes(spill_columns * (rows - shared_rows) * sizeof(T)),
        bytes(composed ? spill_bytes + groups * rows * sizeof(int) : 0) {}

  bool composed;  ///< false where so few rows move that exchanging them in turn is cheaper
  int64_t groups;
  int64_t shared_rows;
  int64_t spill_columns;
  int64_t spill_bytes;
  int64_t bytes;
};

}  // namespace

template <class T>
int64_t deferred_laswp_scratch(const Queue& queue, int64_t rows, int64_t columns) {
  return Sizes<T>(queue, rows, columns).bytes;
}

template <class T>
cudaError_t deferred_laswp(const Queue& queue, Exchanges all, std::span<const DeferredColumns> groups, Matrix<T> a,
                           std::byte* scratch) {
  const Sizes<T> sizes(queue, a.m, std::min(a.n, all.count));
  cudaError_t status = cudaSuccess;
  while (!sizes.composed && !groups.empty() && status == cudaSuccess) {
    const auto [begin, count, first] = groups.front();
    status = laswp(queue, {all.rows + first, first, all.count - first},
                   Matrix<T>{a.data + first + begin * a.ld, a.m - first, count, a.ld});
    groups = groups.subspan(1);
  }
  while (!groups.empty() && status == cudaSuccess) {
    Batch batch{static_cast<int>(std::min<int64_t>(sizes.groups, std::ssize(groups))), {}};
    std::copy_n(groups.begin(), batch.count, batch.groups);
    groups = groups.subspan(batch.count);
    int* const sources = reinterpret_cast<int*>(scratch + sizes.spill_bytes);
    status = launch(queue, {ceil_div(a.m, trace_threads), trace_threads}, trace_kernel, all, batch,
                    static_cast<int>(a.m), sources);
    if (status != cudaSuccess) break;
    const int64_t blocks = sizes.spill_columns > 0 ? sizes.spill_columns : 2 * queue.multiprocessors;
    status = launch(queue, {blocks, permute_threads, sizes.shared_rows * sizeof(T)}, permute_kernel<Element<T>>, batch,
                    on_device(a), sources, static_cast<int>(sizes.shared_rows), reinterpret_cast<Element<T>*>(scratch));
  }
  return status;
}

#define INSTANTIATE(T)                                                        \
  template int64_t deferred_laswp_scratch<T>(const Queue&, int64_t, int64_t); \
  template cudaError_t deferred_laswp(const Queue&, Exchanges, std::span<const DeferredColumns>, Matrix<T>, std::byte*);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
