// A triangular solve in one launch. A group of blocks takes a few columns of B, and its members take the rows of tiles
// in turn. Each subtracts a tile's product as soon as that part of the solution is announced, so the triangle streams
// through the whole device while one warp for each column substitutes on the diagonal. Nothing is inverted.
#include <cooperative_groups.h>

#include <algorithm>
#include <cuda/atomic>
#include <limits>

#include "kernels/trsm/system.cuh"

namespace getrf::kernels {
namespace {

/// A warp reads 8 rows by 4 columns at a time, which fills whole sectors whether or not the matrix is transposed.
constexpr int lanes_per_row = 4;
constexpr int blocks_per_multiprocessor = 2;

template <class T>
constexpr int tile = sizeof(T) > 8 ? 32 : 64;
template <class T>
constexpr int threads = lanes_per_row* tile<T>;
/// The most columns of a group: one for each warp.
template <class T>
constexpr int group_columns = threads<T> / warp_size;

/// Adds `part` to `total`, and leaves in it what the addition lost, as in Kahan's summation.
template <class R>
__device__ void carry(R& total, R& part) {
  const R sum = total + part;
  part = isfinite(sum) ? total - sum + part : 0;
  total = sum;
}
template <class R>
__device__ void carry(Complex<R>& total, Complex<R>& part) {
  carry(total.re, part.re);
  carry(total.im, part.im);
}

template <class T, int Count>
struct Shared {
  T diagonal[tile<T>][tile<T> + 1];  ///< by columns; only what lies below the diagonal
  T pivot[tile<T>];
  T inverse[tile<T>];
  T solved[2][Count][tile<T>];
  T update[Count][tile<T>];
  int announced;
};

/// One block's work on one row of tiles.
template <class T, int Count>
class TileRow {
 public:
  __device__ TileRow(const System<T>& system, Shared<T, Count>& shared, int index)
      : s_(system),
        shared_(shared),
        first_(int64_t{index} * W),
        rows_(static_cast<int>(min(s_.n - first_, int64_t{W}))) {
    T entries[share];
    load(index, true, entries);
    const int t = threadIdx.x;
    const bool has_pivot = t < rows_ && !s_.unit;
    const T pivot =
        has_pivot ? conjugate_if(s_.conjugated, s_.a[(first_ + t) * (s_.row_stride + s_.column_stride)]) : T{1};
#pragma unroll
    for (int r = 0; r < W / warp_size; ++r) x_[r] = holds(r) ? own(r) : T{};
#pragma unroll
    for (int k = 0; k < share; ++k) shared_.diagonal[column(k)][row()] = entries[k];
    if (t < W) {
      shared_.pivot[t] = pivot;
      shared_.inverse[t] = reciprocal(pivot);
    }
    constexpr auto range = safe_range<Magnitude<T>>;
    must_divide_ = __syncthreads_or(!(magnitude(pivot) >= 1 / range && magnitude(pivot) <= range));
  }

  /// Subtracts the product with tile j of the solution. `await` returns once that is there.
  template <class Await>
  __device__ void subtract(int j, Await await) {
    T entries[share];
    load(j, false, entries);
    await();
    // With two buffers, one barrier a tile is enough.
    auto& solved = shared_.solved[j % 2];
#pragma unroll
    for (int e = 0; e < Count * W; e += threads<T>) {
      const int c = (e + threadIdx.x) / W;
      const int i = (e + threadIdx.x) % W;
      if (c < Count) solved[c][i] = c < s_.columns ? s_.b[(int64_t{j} * W + i) * s_.b_stride + c * s_.ldb] : T{};
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < share; ++k) {
      const T entry = conjugate_if(s_.conjugated, entries[k]);
#pragma unroll
      for (int c = 0; c < Count; ++c) tile_sums_[c] = minus_product(tile_sums_[c], entry, solved[c][column(k)]);
    }
#pragma unroll
    for (int c = 0; c < Count; ++c) carry(sums_[c], tile_sums_[c]);
  }

  /// Solves with the diagonal tile and stores the result. Ends with a barrier.
  __device__ void finish() {
#pragma unroll
    for (int c = 0; c < Count; ++c) {
#pragma unroll
      for (int gap = 1; gap < lanes_per_row; gap *= 2) sums_[c] = plus(sums_[c], from_lane(sums_[c], lane() ^ gap));
      if (column(0) == 0) shared_.update[c][row()] = sums_[c];
    }
    __syncthreads();
    if (warp_ < s_.columns) {
#pragma unroll
      for (int r = 0; r < W / warp_size; ++r) x_[r] = plus(x_[r], shared_.update[warp_][r * warp_size + lane()]);
      if (s_.unit) {
        sweep<warp_size>([](T x, int /*k*/) { return x; });
      } else if (!must_divide_) {
        sweep<warp_size>([&](T x, int k) { return times(x, shared_.inverse[k]); });
      } else {
        sweep<1>([&](T x, int k) {
          const T pivot = shared_.pivot[k];
          return magnitude(pivot) == 0 ? quotient(x, pivot) : multiplier(x, pivot);
        });
      }
#pragma unroll
      for (int r = 0; r < W / warp_size; ++r) {
        if (holds(r)) own(r) = x_[r];
      }
    }
    __syncthreads();
  }

 private:
  static constexpr int W = tile<T>;
  static constexpr int share = W / lanes_per_row;

  // The thread's place in a tile.
  __device__ static int row() { return threadIdx.x / lanes_per_row; }
  __device__ static int column(int k) { return threadIdx.x % lanes_per_row + k * lanes_per_row; }

  // Its place in B: a column to a warp, and rows 32 apart to a lane.
  __device__ static int lane() { return threadIdx.x % warp_size; }
  __device__ bool holds(int r) const { return warp_ < s_.columns && r * warp_size + lane() < rows_; }
  __device__ T& own(int r) const { return s_.b[(first_ + r * warp_size + lane()) * s_.b_stride + warp_ * s_.ldb]; }

  __device__ void load(int j, bool on_diagonal, T (&entries)[share]) const {
    const T* source = s_.a + (first_ + row()) * s_.row_stride + (int64_t{j} * W + column(0)) * s_.column_stride;
#pragma unroll
    for (int k = 0; k < share; ++k, source += lanes_per_row * s_.column_stride) {
      entries[k] = row() < rows_ && (!on_diagonal || column(k) < row()) ? *source : T{};
      if (on_diagonal) entries[k] = conjugate_if(s_.conjugated, entries[k]);
    }
  }

  template <int Unrolled, class Divide>
  __device__ void sweep(Divide divide) {
#pragma unroll
    for (int r = 0; r < W / warp_size; ++r) {
      T result{};
#pragma unroll Unrolled
      for (int holder = 0; holder < warp_size; ++holder) {
        const int k = r * warp_size + holder;
        const T solved = divide(from_lane(x_[r], holder), k);
        if (lane() == holder) result = solved;
          // Rows that are solved already get nonsense, which keeps a test off the critical path.
#pragma unroll
        for (int q = r; q < W / warp_size; ++q) {
          x_[q] = minus_product(x_[q], shared_.diagonal[k][q * warp_size + lane()], solved);
        }
      }
      x_[r] = result;
    }
  }

  const System<T>& s_;
  Shared<T, Count>& shared_;
  int64_t first_;
  int rows_;
  int warp_ = this_warp();
  bool must_divide_;
  T x_[W / warp_size];
  // One running sum over a long row would make a solution several times less accurate than its factors.
  T sums_[Count] = {};
  T tile_sums_[Count] = {};
};

/// A group of more than one block needs a cooperative launch, and counts its solved tiles in `progress`.
template <class T, int Count>
__global__ __launch_bounds__(threads<T>, blocks_per_multiprocessor) void trsm_kernel(System<T> system, int group_size,
                                                                                     int* progress) {
  __shared__ Shared<T, Count> shared;
  const int64_t group = blockIdx.x / group_size;
  const int member = blockIdx.x % group_size;
  system.b += group * Count * system.ldb;
  system.columns = min(system.columns - group * Count, int64_t{Count});
  const bool alone = group_size == 1;
  const cuda::atomic_ref<int, cuda::thread_scope_device> solved_tiles(progress[alone ? 0 : group]);
  if (!alone) {
    if (member == 0 && threadIdx.x == 0) solved_tiles.store(0, cuda::memory_order_relaxed);
    cooperative_groups::this_grid().sync();
  }
  int known = 0;
  for (int i = member; i < ceil_div(system.n, tile<T>); i += group_size) {
    TileRow<T, Count> row(system, shared, i);
    for (int j = 0; j < i; ++j) {
      row.subtract(j, [&] {
        if (j < known) return;
        if (threadIdx.x == 0) {
          while (known <= j) known = solved_tiles.load(cuda::memory_order_acquire);
          shared.announced = known;
        }
        __syncthreads();
        known = shared.announced;
      });
    }
    row.finish();
    known = i + 1;
    if (!alone && threadIdx.x == 0) solved_tiles.store(known, cuda::memory_order_release);
  }
}

}  // namespace

template <class T>
int64_t largest_trsm(const Queue& queue, int64_t columns) {
  using E = Element<T>;
  // For so few columns a product saves little time, and its running sums would cost more accuracy than the factors do.
  constexpr int64_t few_columns = 16;
  if (columns <= few_columns) return std::numeric_limits<int64_t>::max();
  // Every group reads the whole triangle, so it is kept to what gives each block one row of tiles.
  const int64_t groups = ceil_div(columns, group_columns<E>);
  return tile<E> * std::max(queue.tuning.trsm_fewest_tiles, blocks_per_multiprocessor * queue.multiprocessors / groups);
}

template <class T>
cudaError_t trsm(const Queue& queue, TriangleForm form, Matrix<const T> a, Matrix<T> b) {
  using E = Element<T>;
  const auto kernel = b.n == 1 ? trsm_kernel<E, 1> : trsm_kernel<E, group_columns<E>>;
  int resident = 0;
  const cudaError_t status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads<E>, 0);
  if (status != cudaSuccess) return status;
  const int64_t groups = ceil_div(b.n, group_columns<E>);
  const int64_t group_size = std::clamp<int64_t>(resident * queue.multiprocessors / groups, 1, ceil_div(a.n, tile<E>));
  const Grid grid{groups * group_size, threads<E>, 0, group_size > 1 ? Launch::cooperative : Launch::independent};
  return launch(queue, grid, kernel, as_lower(form, on_device(a), on_device(b)), static_cast<int>(group_size),
                reinterpret_cast<int*>(queue.scratch));
}

#define INSTANTIATE(T)                                     \
  template int64_t largest_trsm<T>(const Queue&, int64_t); \
  template cudaError_t trsm(const Queue&, TriangleForm, Matrix<const T>, Matrix<T>);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
