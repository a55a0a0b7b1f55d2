// Substitution with a band's factors by one block, for one right-hand side. It goes a tile of columns at a time, and a
// thread takes one of the rows that the tile reaches. The first warp has the tile's triangle, and solves with it.
#include "kernels/band/launchers.hpp"
#include "kernels/band/traced_row.cuh"
#include "kernels/batched/lanes.cuh"

namespace getrf::kernels {
namespace {

constexpr int most_warps = 16;

template <class T>
constexpr int tile = sizeof(T) > 8 ? 16 : 32;

template <class T>
struct Shared {
  T before[tile<T>];  ///< the tile's rows of x as they were
  T solved[tile<T>];
};

template <class T>
struct SharedOfTranspose {
  T triangle[tile<T>][tile<T> + 1];
  T sums[most_warps][tile<T>];
};

__device__ inline void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

/// Lane s gets the sum of all lanes' terms[s]. Each round halves the terms that a lane is left with.
template <int Live, class T, int W>
__device__ T sums_over_lanes(T (&terms)[W]) {
  if constexpr (Live == 1) {
    return W < warp_size ? plus(terms[0], from_lane(terms[0], this_lane() ^ W)) : terms[0];
  } else {
    constexpr int half = Live / 2;
    const bool is_upper = (this_lane() & half) != 0;
#pragma unroll
    for (int s = 0; s < half; ++s) {
      const T lower = terms[s], upper = terms[s + half];
      terms[s] = plus(is_upper ? upper : lower, from_lane(is_upper ? lower : upper, this_lane() ^ half));
    }
    return sums_over_lanes<half>(terms);
  }
}

/// L, or U with its rows and columns counted backwards, as a lower triangle. They count from the current tile's corner.
template <class T, bool IsL>
class Substitution {
  static constexpr int W = tile<T>;
  static constexpr int direction = IsL ? 1 : -1;
  static constexpr int tiles_ahead = 2;  ///< that the L2 cache is asked for
  using Row = TracedRow<T, W>;

 public:
  __device__ Substitution(const BandBatch& batch, int64_t index, int64_t j)
      : a_(batch.band<Stored<T>>(index)),
        ipiv_(batch.pivots(index)),
        b_(batch.column_of_b<Stored<T>>(index, j)),
        diagonals_(static_cast<int>(IsL ? a_.kl : a_.kv)),
        conjugated_(batch.conjugated) {
    __builtin_assume(__isGlobal(a_.data));
    __builtin_assume(__isGlobal(b_));
  }

  /// x = inv(the triangle) x
  __device__ void solve(Shared<T>& shared) {
    for_each_tile(0, W, [&] {
      for (int first = 0; first < height_; first += blockDim.x) {
        const int i = first + threadIdx.x;
        const Row row = trace(i);
        const T diagonal = diagonal_of(i);
        if (first == 0) __syncthreads();
        // A row below the tile is exchanged only with the tile's own, which the first turn overwrites.
        T value = first > 0 && row.origin != i && i < height_ ? shared.before[row.origin]
                                                              : load_if<T>(i < height_, &x(row.origin));
        if (i < warp_size) {
          const T before = load_if<T>(IsL && i < height_, &x(i));
          value = solve_triangle<Sweep::down>(row.entries, diagonal, value);
          if (i < W) shared.before[i] = before, shared.solved[i] = value;
        }
        if (first == 0) __syncthreads();
        if (i >= height_) continue;
        if (i >= warp_size) {
          // Summed apart, the terms cost x one rounding for each tile.
          T sums[2] = {};
#pragma unroll
          for (int s = 0; s < W; ++s) sums[s % 2] = minus_product(sums[s % 2], row.entries[s], shared.solved[s]);
          value = plus(value, plus(sums[0], sums[1]));
        }
        x(i) = value;
      }
    });
  }

  /// x = inv(op(the triangle)) x
  __device__ void solve_transposed(SharedOfTranspose<T>& shared) {
    const int lane = this_lane();
    for_each_tile((a_.n - 1) / W * W, -W, [&] {
      const T diagonal = conjugate_if(conjugated_, diagonal_of(threadIdx.x));
      T value{};
      T sum{};  // of column `lane`, over the warp's rows
      int origin = 0;
      for (int first = 0; first < height_; first += blockDim.x) {
        const int i = first + threadIdx.x;
        Row row = trace(i);
        if (first == 0) __syncthreads();
        const T mine = load_if<T>(i < height_, &x(i));
        if (first == 0) value = mine, origin = row.origin;
        // The exchanges are undone, and overwrite the tile's rows.
        if (first == 0 && IsL) __syncthreads();
        if (i - lane >= height_) continue;
        if (i >= W && i < height_ && row.origin != i) x(row.origin) = mine;
#pragma unroll
        for (int s = 0; s < W; ++s) {
          const T entry = conjugate_if(conjugated_, row.entries[s]);
          if (i < W) shared.triangle[i][s] = entry;
          row.entries[s] = i < W ? T{} : minus_product(T{}, entry, mine);
        }
        sum = plus(sum, sums_over_lanes<W>(row.entries));
      }
      if (lane < W) shared.sums[threadIdx.x / warp_size][lane] = sum;
      __syncthreads();
      if (threadIdx.x >= warp_size) return;
      sum = T{};
      for (int warp = 0; warp < block_warps(); ++warp) sum = plus(sum, shared.sums[warp][lane % W]);
      T column[W];
#pragma unroll
      for (int s = 0; s < W; ++s) column[s] = shared.triangle[s][lane % W];
      value = solve_triangle<Sweep::up>(column, diagonal, plus(value, sum));
      if (lane < min(W, height_)) x(origin) = value;
    });
  }

 private:
  __device__ Stored<T>& x(int i) const { return x_[direction * i]; }
  __device__ T diagonal_of(int i) const {
    return !IsL && i < min(W, height_) ? T(corner_[-i * (a_.ld + 1)]) : one_if<T>(true);
  }

  /// Of the lane's column in the tile at k, from 1.
  __device__ int64_t pivot_at(int64_t k) const {
    const int64_t j = k + this_lane();
    return IsL && k >= 0 && j < a_.n ? ipiv_[j] : j + 1;
  }

  template <class Body>
  __device__ void for_each_tile(int64_t k, int step, Body body) {
    for (int64_t pivot = pivot_at(k); k >= 0 && k < a_.n; k += step) {
      const int64_t corner = IsL ? k : a_.n - 1 - k;
      corner_ = &a_(corner, corner);
      x_ = b_ + corner;
      height_ = static_cast<int>(min(a_.n - k, int64_t{W} + diagonals_));
      pivot_ = static_cast<int>(pivot - 1 - k);
      pivot = pivot_at(k + step);
      prefetch_tile(k, tiles_ahead * step);
      body();
    }
  }

  /// The threads share the tile's cache lines.
  __device__ void prefetch_tile(int64_t k, int ahead) const {
    constexpr int line = 128 / sizeof(T);
    if (k + ahead < 0 || k + ahead + W + diagonals_ > a_.n) return;
    const Stored<T>* const column = corner_ + direction * (ahead + static_cast<int>(threadIdx.x % W)) * (a_.ld + 1);
    for (int i = threadIdx.x / W * line; i < diagonals_ + line; i += blockDim.x / W * line)
      prefetch(column + direction * min(i, diagonals_));
    if (threadIdx.x < W) prefetch(&x(ahead + threadIdx.x + (ahead > 0 ? diagonals_ : 0)));
  }

  __device__ Row trace(int i) const {
    if (i - this_lane() >= height_) return {{}, i};
    if (i >= height_) i = -1;
    return IsL ? Row::of_l(corner_, a_.ld, diagonals_, i, pivot_) : Row::of_u(corner_, a_.ld, diagonals_, i);
  }

  /// The first warp's. A lane gives the entries of its equation, and its right-hand side.
  template <Sweep sweep>
  __device__ T solve_triangle(const T (&entries)[W], T diagonal, T value) const {
    const int lane = this_lane();
    const Diagonal<T> d(diagonal);
    if (!IsL && __builtin_expect(!d.all_safe, false)) return solve_by_division<sweep>(diagonal, value);
    // Without diagonals, their zeros would spread an infinity as NaN.
    const int place = diagonals_ > 0 ? lane : sweep == Sweep::down ? 0 : W;
    const auto divided = [&] { return IsL ? value : times(value, d.inverse); };
#pragma unroll
    for (int step = 0; step < W; ++step) {
      const int s = sweep == Sweep::down ? step : W - 1 - step;
      const T solved = from_lane(divided(), s);
      if (sweep == Sweep::down ? s < place : s > place) value = minus_product(value, entries[s], solved);
    }
    return lane < W ? divided() : value;
  }

  /// For a triangle of U with an extreme value on its diagonal.
  template <Sweep sweep>
  __device__ T solve_by_division(T diagonal, T value) const {
#pragma unroll 1
    for (int step = 0; step < W; ++step) {
      const int s = sweep == Sweep::down ? step : W - 1 - step;
      if (this_lane() == s) value = divide_by_any(value, diagonal);
      const T solved = from_lane(value, s);
      const int i = sweep == Sweep::down ? this_lane() : s;
      const int j = sweep == Sweep::down ? s : this_lane();
      if (i > j && i - j <= diagonals_ && i < height_)
        value = minus_product(value, conjugate_if(conjugated_, T(corner_[-i - j * a_.ld])), solved);
    }
    return value;
  }

  Band<Stored<T>> a_;
  Integers ipiv_;
  Stored<T>* b_;
  int diagonals_;  ///< below the main one
  bool conjugated_;
  const Stored<T>* corner_ = nullptr;
  Stored<T>* x_ = nullptr;
  int height_ = 0;
  int pivot_ = 0;  ///< lane s has that of column s
};

/// The same in all threads.
__device__ bool allows_pivots(const BandShape& shape, Integers ipiv) {
  bool bad = false;
#pragma unroll 4
  for (int64_t k = threadIdx.x; k < shape.n; k += blockDim.x) bad |= !shape.allows_pivot(k, ipiv[k]);
  return __syncthreads_or(bad) == 0;
}

/// Each member has `tasks` of them, which is one even if it has no right-hand side.
template <class T, bool Transposed>
__global__ __launch_bounds__(most_warps* warp_size) void solve_bands_kernel(BandBatch batch, int64_t tasks) {
  __shared__ std::conditional_t<Transposed, SharedOfTranspose<T>, Shared<T>> shared;
  for (int64_t task = blockIdx.x; task < batch.count * tasks; task += gridDim.x) {
    const int64_t index = task / tasks;
    const int64_t j = task % tasks;
    const bool checks = batch.bad_pivots != 0;
    const bool goes_on = checks ? allows_pivots(batch.shape, batch.pivots(index)) : batch.info[index] == 0;
    if (checks && j == 0 && threadIdx.x == 0) batch.info.set(index, goes_on ? 0 : batch.bad_pivots);
    if (!goes_on || j >= batch.nrhs || batch.shape.n == 0) continue;
    if constexpr (Transposed) {
      // x = inv(op(L)) inv(op(U)) x
      Substitution<T, false>(batch, index, j).solve_transposed(shared);
      if (batch.shape.kl > 0) Substitution<T, true>(batch, index, j).solve_transposed(shared);
    } else {
      // x = inv(U) inv(L) x
      if (batch.shape.kl > 0) Substitution<T, true>(batch, index, j).solve(shared);
      Substitution<T, false>(batch, index, j).solve(shared);
    }
  }
}

}  // namespace

template <class T>
cudaError_t solve_bands(const Queue& queue, const BandBatch& batch) {
  using E = Element<T>;
  const int64_t tasks = batch.shape.n > 0 ? std::max<int64_t>(batch.nrhs, 1) : 1;
  // The shape alone chooses the warps, since they decide the order of a sum.
  const int64_t rows = std::min(batch.shape.n, tile<E> + batch.shape.kv);
  const int64_t warps = std::clamp<int64_t>(ceil_div(rows, warp_size), 1, most_warps);
  const Grid grid{std::min(batch.count * tasks, most_band_blocks), static_cast<int>(warps) * warp_size};
  return launch(queue, grid, batch.transposed ? solve_bands_kernel<E, true> : solve_bands_kernel<E, false>, batch,
                tasks);
}

#define INSTANTIATE(T) template cudaError_t solve_bands<T>(const Queue&, const BandBatch&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
