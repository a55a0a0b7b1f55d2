// Substitution with a band's factors by one block, for one right-hand side. It goes a tile of rows at a time: the first
// warp solves with the tile's triangle, and then every thread takes one of the rows that the tile reaches.
//
// In L, exchanges and columns alternate. So a thread takes the value that ends in its row once all of the tile's
// exchanges are made, and traces it back through them to find its multiplier in each column, and where it started.
#include "kernels/band/launchers.hpp"
#include "kernels/batched/lanes.cuh"

namespace getrf::kernels {
namespace {

constexpr int most_threads = 512;

template <class T>
constexpr int tile = sizeof(T) > 8 ? 16 : 32;

template <class T>
__device__ T warp_sum(T x) {
#pragma unroll
  for (int gap = 1; gap < warp_size; gap *= 2) x = plus(x, from_lane(x, this_lane() ^ gap));
  return x;
}

/// A band as a lower triangle, and the vector that goes with it: strides transpose it, and negative ones reverse it.
template <class T>
struct Lower {
  const Stored<T>* a;
  int64_t row_step;
  int64_t column_step;
  Stored<T>* x;
  int x_step;
  int64_t n;
  int diagonals;  ///< below the main one
  bool conjugated;
  Integers ipiv;  ///< only L has them, and ones on its diagonal

  __device__ bool is_l() const { return ipiv.data != nullptr; }
  __device__ T entry(int64_t i, int64_t j) const {
    return conjugate_if(conjugated, T(a[i * row_step + j * column_step]));
  }
};

template <class T>
struct Shared {
  int pivots[tile<T>];  ///< from the tile's first row
  T before[tile<T>];    ///< the tile's rows of x as they were
  T solved[tile<T>];
  T sums[most_threads / warp_size][tile<T>];
};

/// The columns of a triangle from k on, as far as one tile goes. Rows count from k too.
template <class T>
class TileOfColumns {
 public:
  /// Ends with a barrier.
  __device__ TileOfColumns(const Lower<T>& lower, Shared<T>& shared, int64_t k)
      : lower_(lower),
        shared_(shared),
        k_(k),
        width_(static_cast<int>(min(lower.n - k, int64_t{W}))),
        height_(static_cast<int>(min(lower.n - k, int64_t{W} + lower.diagonals))) {
    const int t = threadIdx.x;
    if (t < W) shared.pivots[t] = t < width_ && lower.is_l() ? static_cast<int>(lower.ipiv[k + t] - 1 - k) : t;
    if (t < width_) shared.before[t] = x(t);
    __syncthreads();
  }

  /// x = inv(the columns) x. Ends with a barrier.
  __device__ void solve() const {
    if (threadIdx.x < warp_size) {
      const int lane = this_lane();
      const Row row = trace(lane, lane < width_);
      const bool divides = lane < width_ && !lower_.is_l();
      const T pivot = divides ? lower_.entry(k_ + lane, k_ + lane) : one_if<T>(true);
      const T inverse = reciprocal(pivot);
      const bool is_safe = has_safe_reciprocal(pivot);
      T value = lane < width_ ? T(x(row.origin)) : T{};
#pragma unroll
      for (int s = 0; s < W; ++s) {
        if (lane == s && divides) value = is_safe ? times(value, inverse) : divide_by_any(value, pivot);
        const T solved = from_lane(value, s);
        if (row.has(s)) value = minus_product(value, row.entries[s], solved);
      }
      __syncwarp();
      if (lane < width_) x(lane) = shared_.solved[lane] = value;
    }
    __syncthreads();
    for (int i = W + threadIdx.x; i < height_; i += blockDim.x) {
      const Row row = trace(i, true);
      // Summed apart, the terms cost x one rounding for each tile.
      T sum{};
#pragma unroll
      for (int s = 0; s < W; ++s) {
        if (row.has(s)) sum = minus_product(sum, row.entries[s], shared_.solved[s]);
      }
      // A row below the tile is exchanged only with the tile's own.
      x(i) = plus(row.origin == i ? T(x(i)) : shared_.before[row.origin], sum);
    }
    __syncthreads();
  }

  /// x = inv(the transpose of these columns of L) x. Ends with a barrier.
  __device__ void solve_transposed() const {
    const int lane = this_lane();
    T sum{};  // of column `lane`, over the warp's rows
    for (int first = W + threadIdx.x - lane; first < height_; first += blockDim.x) {
      const int i = first + lane;
      const Row row = trace(i, i < height_);
      const T value = i < height_ ? T(x(i)) : T{};
#pragma unroll
      for (int s = 0; s < W; ++s) {
        const T total = sum_of_column(row, s, value);
        if (lane == s) sum = plus(sum, total);
      }
      if (row.origin != i) x(row.origin) = value;
    }
    if (lane < W) shared_.sums[threadIdx.x / warp_size][lane] = sum;
    __syncthreads();
    if (threadIdx.x < warp_size) {
      const Row row = trace(lane, lane < width_);
      T value = lane < width_ ? shared_.before[lane] : T{};
      for (int warp = 0; warp < block_warps() && lane < W; ++warp) value = plus(value, shared_.sums[warp][lane]);
#pragma unroll
      for (int s = W - 2; s >= 0; --s) {
        const T total = sum_of_column(row, s, value);
        if (lane == s) value = plus(value, total);
      }
      if (lane < width_) x(row.origin) = value;
    }
    __syncthreads();
  }

 private:
  static constexpr int W = tile<T>;

  struct Row {
    T entries[W];
    unsigned present;  ///< a bit for each entry in the band. A zero for the others would turn Inf into NaN
    int origin;

    __device__ bool has(int s) const { return (present >> s & 1) != 0; }
  };

  __device__ Stored<T>& x(int i) const { return lower_.x[(k_ + i) * lower_.x_step]; }

  __device__ Row trace(int i, bool exists) const {
    Row row;
    row.present = 0;
    row.origin = i;
#pragma unroll
    for (int s = W - 1; s >= 0; --s) {
      const bool in_band = exists && row.origin > s && row.origin - s <= lower_.diagonals;
      row.entries[s] = in_band ? lower_.entry(k_ + row.origin, k_ + s) : T{};
      row.present |= unsigned{in_band} << s;
      if (exists) row.origin = after_exchange(row.origin, s, shared_.pivots[s]);
    }
    return row;
  }

  /// Minus the sum of the lanes' products in column s.
  __device__ static T sum_of_column(const Row& row, int s, T value) {
    return warp_sum(row.has(s) ? minus_product(T{}, row.entries[s], value) : T{});
  }

  const Lower<T>& lower_;
  Shared<T>& shared_;
  int64_t k_;
  int width_;
  int height_;
};

/// x = inv(U) inv(L) x, or x = inv(op(L)) inv(op(U)) x
template <class T>
__device__ void solve_column(const BandBatch& batch, int64_t index, int64_t j, Shared<T>& shared) {
  const Band<Stored<T>> a = batch.band<Stored<T>>(index);
  Stored<T>* const x = batch.column_of_b<Stored<T>>(index, j);
  const int64_t last = a.n - 1;
  const int kl = static_cast<int>(a.kl);
  const int kv = static_cast<int>(a.kv);
  const Lower<T> l{a.data, 1, a.ld, x, 1, a.n, kl, batch.conjugated, batch.pivots(index)};
  const Lower<T> u = batch.transposed ? Lower<T>{a.data, a.ld, 1, x, 1, a.n, kv, batch.conjugated, {}}
                                      : Lower<T>{&a(last, last), -1, -a.ld, x + last, -1, a.n, kv, false, {}};
  // One loop for both triangles, so that the kernel has its code only once.
  for (int pass = batch.transposed || kl == 0 ? 1 : 0; pass < 2; ++pass) {
    const Lower<T> lower = pass == 0 ? l : u;
    for (int64_t k = 0; k < a.n; k += tile<T>) TileOfColumns<T>(lower, shared, k).solve();
  }
  if (!batch.transposed || kl == 0) return;
  for (int64_t k = last - last % tile<T>; k >= 0; k -= tile<T>) TileOfColumns<T>(l, shared, k).solve_transposed();
}

/// The same in all threads.
__device__ bool allows_pivots(const BandShape& shape, Integers ipiv) {
  bool bad = false;
  for (int64_t k = threadIdx.x; k < shape.n; k += blockDim.x) bad |= !shape.allows_pivot(k, ipiv[k]);
  return __syncthreads_or(bad) == 0;
}

/// Each member has `tasks` of them, which is one even if it has no right-hand side.
template <class T>
__global__ __launch_bounds__(most_threads) void solve_bands_kernel(BandBatch batch, int64_t tasks) {
  __shared__ Shared<T> shared;
  for (int64_t task = blockIdx.x; task < batch.count * tasks; task += gridDim.x) {
    const int64_t index = task / tasks;
    const int64_t j = task % tasks;
    const bool checks = batch.bad_pivots != 0;
    const bool goes_on = checks ? allows_pivots(batch.shape, batch.pivots(index)) : batch.info[index] == 0;
    if (checks && j == 0 && threadIdx.x == 0) batch.info.set(index, goes_on ? 0 : batch.bad_pivots);
    if (goes_on && j < batch.nrhs && batch.shape.n > 0) solve_column(batch, index, j, shared);
  }
}

}  // namespace

template <class T>
cudaError_t solve_bands(const Queue& queue, const BandBatch& batch, const BandTuning& tuning) {
  const int64_t tasks = batch.shape.n > 0 ? std::max<int64_t>(batch.nrhs, 1) : 1;
  // The shape alone chooses the warps, since they decide the order of a sum.
  const int64_t warps =
      std::clamp<int64_t>(ceil_div(batch.shape.kv, tuning.rows_per_solve_warp), 1, most_threads / warp_size);
  const Grid grid{std::min(batch.count * tasks, most_band_blocks), static_cast<int>(warps) * warp_size};
  return launch(queue, grid, solve_bands_kernel<Element<T>>, batch, tasks);
}

#define INSTANTIATE(T) template cudaError_t solve_bands<T>(const Queue&, const BandBatch&, const BandTuning&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
