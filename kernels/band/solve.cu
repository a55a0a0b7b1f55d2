// Substitution with a band's factors by one block, a tile of columns at a time. For one right-hand side, a thread takes
// one of the rows that the tile reaches, and the first warp has the tile's triangle. Many go in chunks.
#include <cooperative_groups.h>

#include <bit>
#include <climits>

#include "kernels/band/launchers.hpp"
#include "kernels/band/tile.cuh"
#include "kernels/batched/lanes.cuh"

namespace getrf::kernels {
namespace {

constexpr int most_warps = 16;
constexpr int cluster_warps = 4;  // of a block, until the cluster can have no more
constexpr int chunk_tile = 16;
constexpr int widest_chunk = 64;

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

/// The warps that share a task: those of a block, or of a grid that is one cluster.
struct Team {
  int blocks;

  __device__ int size() const { return blocks * static_cast<int>(blockDim.x); }
  /// The warp's first thread. The blocks take turns, so that a short tile is spread over all of them too.
  __device__ int start_of_warp() const {
    return (this_warp() * blocks + (blocks > 1 ? static_cast<int>(blockIdx.x) : 0)) * warp_size;
  }

  /// A barrier, in two halves.
  __device__ void arrive() const {
#if __CUDA_ARCH__ >= 900
    if (blocks > 1) cooperative_groups::this_cluster().barrier_arrive();
#endif
  }
  __device__ void wait() const {
#if __CUDA_ARCH__ >= 900
    if (blocks > 1) return cooperative_groups::this_cluster().barrier_wait();
#endif
    __syncthreads();
  }

  /// Into the shared memory of every block.
  template <class T>
  __device__ void store(T& place, T value) const {
    place = value;
#if __CUDA_ARCH__ >= 900
    for (int block = 1; block < blocks; ++block)
      *cooperative_groups::this_cluster().map_shared_rank(&place, block) = value;
#endif
  }
};

/// With L or U, as a lower triangle, for B from column j on.
template <class T, int W, bool IsL>
class Substitution {
  static constexpr int direction = IsL ? 1 : -1;
  static constexpr int tiles_ahead = 2;  ///< that the L2 cache is asked for
  using Tile = BandTile<T, W, IsL>;
  using Row = typename Tile::Row;

 public:
  __device__ Substitution(const Batch& batch, int64_t index, int64_t j, Team team)
      : team_(team),
        start_(team.start_of_warp()),
        a_(batch, index),
        b_(column_of_b<Stored<T>>(batch, index, j)),
        conjugated_(batch.conjugated),
        tile_{a_.data, a_.ld, static_cast<int>(IsL ? a_.kl : a_.kv), 0, 0} {
    __builtin_assume(__isGlobal(a_.data));
    __builtin_assume(__isGlobal(b_));
  }

  /// X = inv(the triangle) X
  __device__ void solve_chunk(TileRoom<T, W> room, int64_t ldb, int columns) {
    for_each_tile(0, W, [&] { apply_tile(tile_, room, &x(0), ldb, columns, INT_MAX / 2); });
  }

  /// x = inv(the triangle) x
  __device__ void solve(Shared<T>& shared) {
    for_each_tile(0, W, [&] {
      team_.arrive();
      for (int first = 0; first < tile_.height; first += team_.size()) {
        const int top = first + start_;
        const int i = top + this_lane();
        const Row row = trace(top);
        const T diagonal = tile_.diagonal(i);
        if (first == 0) team_.wait();
        // A row below the tile is exchanged only with the tile's own, which the first turn overwrites.
        const bool has_moved = IsL && first > 0 && row.origin != i && i < tile_.height;
        T value = has_moved ? shared.before[row.origin] : load_if<T>(i < tile_.height, &x(row.origin));
        if (top == 0) {
          const T before = load_if<T>(IsL && i < tile_.height, &x(i));
          value = solve_triangle<Sweep::down>(row.entries, diagonal, value);
          if (IsL && i < W && tile_.height > team_.size()) team_.store(shared.before[i], before);
          if (i < W) team_.store(shared.solved[i], value);
        }
        if (first == 0) team_.arrive(), team_.wait();
        if (top > 0 && top < tile_.height) {
          // Summed apart, the terms cost x one rounding for each tile.
          T sums[2] = {};
#pragma unroll
          for (int s = 0; s < W; ++s) sums[s % 2] = minus_product(sums[s % 2], row.entries[s], shared.solved[s]);
          value = plus(value, plus(sums[0], sums[1]));
        }
        if (i < tile_.height) x(i) = value;
      }
    });
  }

  /// x = inv(op(the triangle)) x
  __device__ void solve(SharedOfTranspose<T>& shared) {
    const int lane = this_lane();
    for_each_tile((a_.n - 1) / W * W, -W, [&] {
      const T diagonal = conjugate_if(conjugated_, tile_.diagonal(threadIdx.x));
      T value{};
      T sum{};  // of column `lane`, over the warp's rows
      int origin = 0;
      for (int first = 0; first < tile_.height; first += blockDim.x) {
        const int i = first + start_ + lane;
        Row row = trace(first + start_);
        if (first == 0) __syncthreads();
        const T mine = load_if<T>(i < tile_.height, &x(i));
        if (first == 0) value = mine, origin = row.origin;
        // The exchanges are undone, and overwrite the tile's rows.
        if (first == 0 && IsL) __syncthreads();
        if (first + start_ >= tile_.height) continue;
        if (i >= W && i < tile_.height && row.origin != i) x(row.origin) = mine;
#pragma unroll
        for (int s = 0; s < W; ++s) {
          const T entry = conjugate_if(conjugated_, row.entries[s]);
          if (i < W) shared.triangle[i][s] = entry;
          row.entries[s] = i < W ? T{} : minus_product(T{}, entry, mine);
        }
        sum = plus(sum, sums_over_lanes<W>(row.entries));
      }
      if (lane < W) shared.sums[start_ / warp_size][lane] = sum;
      __syncthreads();
      if (start_ > 0) return;
      sum = T{};
      for (int warp = 0; warp < block_warps(); ++warp) sum = plus(sum, shared.sums[warp][lane % W]);
      T column[W];
#pragma unroll
      for (int s = 0; s < W; ++s) column[s] = shared.triangle[s][lane % W];
      value = solve_triangle<Sweep::up>(column, diagonal, plus(value, sum));
      if (lane < min(W, tile_.height)) x(origin) = value;
    });
  }

 private:
  __device__ Stored<T>& x(int i) const { return corner_of_b_[direction * i]; }

  /// Of the lane's column in the tile at k, from 1.
  __device__ int64_t pivot_at(int64_t k) const {
    const int64_t j = k + this_lane();
    return IsL && k >= 0 && j < a_.n ? a_.ipiv[j] : j + 1;
  }

  template <class Body>
  __device__ void for_each_tile(int64_t k, int step, Body body) {
    for (int64_t pivot = pivot_at(k); k >= 0 && k < a_.n; k += step) {
      const int64_t corner = IsL ? k : a_.n - 1 - k;
      tile_.corner = &a_(corner, corner);
      corner_of_b_ = b_ + corner;
      tile_.height = static_cast<int>(min(a_.n - k, int64_t{W} + tile_.diagonals));
      tile_.pivot = static_cast<int>(pivot - 1 - k);
      pivot = pivot_at(k + step);
      prefetch_tile(k, tiles_ahead * step);
      body();
    }
  }

  /// The threads share the tile's cache lines.
  __device__ void prefetch_tile(int64_t k, int ahead) const {
    constexpr int line = 128 / sizeof(T);
    if (k + ahead < 0 || k + ahead + W + tile_.diagonals > a_.n) return;
    const int t = start_ + this_lane();
    const Stored<T>* const column = tile_.corner + direction * (ahead + t % W) * (a_.ld + 1);
#pragma unroll 1
    for (int i = t / W * line; i < tile_.diagonals + line; i += team_.size() / W * line)
      prefetch(column + direction * min(i, tile_.diagonals));
    if (t < W) prefetch(&x(ahead + t + (ahead > 0 ? tile_.diagonals : 0)));
    __syncwarp();
  }

  /// The warp's rows are those from `top` on.
  __device__ Row trace(int top) const { return top < tile_.height ? tile_.trace(top + this_lane()) : Row{}; }

  /// The first warp's. A lane gives the entries of its equation, and its right-hand side.
  template <Sweep sweep>
  __device__ T solve_triangle(const T (&entries)[W], T diagonal, T value) const {
    const int lane = this_lane();
    const Diagonal<T> d(diagonal);
    if (!IsL && __builtin_expect(!d.all_safe, false)) return solve_by_division<sweep>(diagonal, value);
    const auto divided = [&] { return IsL ? value : times(value, d.inverse); };
    // The zeros of a diagonal matrix must not spread an infinity as NaN.
    if (tile_.diagonals == 0) return divided();
    // A lane keeps its solution apart, so that no choice lies on the chain from one step to the next.
    T solution{};
#pragma unroll
    for (int step = 0; step < W; ++step) {
      const int s = sweep == Sweep::down ? step : W - 1 - step;
      const T solved = from_lane(divided(), s);
      if (lane == s) solution = solved;
      value = minus_product(value, entries[s], solved);
    }
    return lane < W ? solution : value;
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
      if (i > j && i - j <= tile_.diagonals && i < tile_.height)
        value = minus_product(value, conjugate_if(conjugated_, tile_.entry_of_u(i, j)), solved);
    }
    return value;
  }

  Team team_;
  int start_;
  Band<Stored<T>> a_;
  Stored<T>* b_;
  bool conjugated_;
  Tile tile_;
  Stored<T>* corner_of_b_ = nullptr;
};

/// Whether the block solves for its member. The one that `reports` writes info, which gbsv has already.
template <class T>
__device__ bool goes_on(const Batch& batch, int64_t index, bool reports) {
  bool is_good = batch.routine == Batch::Routine::getrs || batch.info[index] == 0;
  if (batch.routine == Batch::Routine::getrs) {
    const Band<Stored<T>> a(batch, index);
#pragma unroll 4
    for (int64_t k = threadIdx.x; k < a.n; k += blockDim.x) is_good &= batch.allows_pivot(k, a.ipiv[k] - 1, a.n);
    is_good = __syncthreads_and(is_good) != 0;
    if (reports && threadIdx.x == 0) batch.info.set(index, is_good ? 0 : -batch.ipiv.argument);
  }
  // The vote tells the compiler that the warp stays together, which spares it a second copy of every shuffle.
  return __all_sync(all_lanes, is_good && batch.nrhs.value > 0 && batch.n.value > 0);
}

/// Each member has so many `columns`, which is one even if it has no right-hand side.
template <class T, bool Transposed>
__global__ __launch_bounds__(most_warps* warp_size) void solve_columns_kernel(Batch batch, int64_t columns,
                                                                              int blocks) {
  __shared__ std::conditional_t<Transposed, SharedOfTranspose<T>, Shared<T>> shared;
  const Team team{Transposed ? 1 : blocks};
  for (int64_t task = team.blocks > 1 ? 0 : blockIdx.x; task < batch.count * columns; task += gridDim.x) {
    const int64_t index = task / columns, j = task % columns;
    if (!goes_on<T>(batch, index, j == 0)) continue;
    Substitution<T, tile<T>, true> l(batch, index, j, team);
    Substitution<T, tile<T>, false> u(batch, index, j, team);
    // x = inv(U) inv(L) b, or x = inv(op(L)) inv(op(U)) b
    if constexpr (Transposed) u.solve(shared);
    if (batch.diagonals.kl > 0) l.solve(shared);
    if constexpr (!Transposed) u.solve(shared);
  }
}

template <class T>
__global__ __launch_bounds__(most_warps* warp_size) void solve_chunks_kernel(Batch batch, int64_t chunks,
                                                                             TileRoom<T, chunk_tile> room) {
  for (int64_t task = blockIdx.x; task < batch.count * chunks; task += gridDim.x) {
    const int64_t index = task / chunks, j = task % chunks * room.columns;
    if (!goes_on<T>(batch, index, j == 0)) continue;
    const int columns = static_cast<int>(min(batch.nrhs.value - j, int64_t{room.columns}));
    if (batch.diagonals.kl > 0)
      Substitution<T, chunk_tile, true>(batch, index, j, {1}).solve_chunk(room, batch.b.ld.value, columns);
    if (batch.diagonals.kv > 0)
      Substitution<T, chunk_tile, false>(batch, index, j, {1}).solve_chunk(room, batch.b.ld.value, columns);
    // The zeros of a diagonal matrix must not spread an infinity as NaN.
    for (int64_t e = threadIdx.x; batch.diagonals.kv == 0 && e < batch.n.value * columns; e += blockDim.x) {
      const int64_t i = e % batch.n.value, c = e / batch.n.value;
      Stored<T>& x = column_of_b<Stored<T>>(batch, index, j + c)[i];
      x = divide_by_any<T>(x, Band<Stored<T>>(batch, index)(i, i));
    }
  }
}

}  // namespace

template <class T>
cudaError_t solve_bands(const Queue& queue, const Batch& batch, bool in_chunks) {
  using E = Element<T>;
  const BandShape shape(batch);
  const int64_t columns = shape.n > 0 ? std::max<int64_t>(batch.nrhs.value, 1) : 1;
  const auto grid = [&](int64_t tasks, int64_t warps, size_t shared_bytes = 0) {
    return Grid{std::min(batch.count * tasks, most_band_blocks), static_cast<int>(warps) * warp_size, shared_bytes};
  };
  if (in_chunks) {
    // Narrow chunks and more warps finish sooner, while the device has room for them.
    const int64_t widest =
        std::min<int64_t>(widest_chunk, ceil_div(batch.count * columns, 8 * queue.multiprocessors) * 8);
    const int chunk = ceil_div(columns, 8 * ceil_div(columns, widest)) * 8;
    const int64_t chunks = ceil_div(columns, chunk);
    const int64_t height = std::min(shape.n, chunk_tile + shape.kv);
    const int64_t useful = std::min<int64_t>(ceil_div(height, warp_size) * chunk / 8, most_warps);
    const int64_t warps = std::clamp<int64_t>(most_warps / ceil_div(batch.count * chunks, queue.multiprocessors),
                                              ceil_div(chunk, warp_size), useful);
    const TileRoom<E, chunk_tile> room(height, warps * warp_size, chunk, queue.shared_bytes);
    return launch(queue, grid(chunks, warps, room.bytes()), solve_chunks_kernel<E>, batch, chunks, room);
  }
  const int64_t warps = std::max<int64_t>(1, ceil_div(std::min(shape.n, tile<E> + shape.kv), warp_size));
  // The shape alone chooses the warps of a transposed solve, since they decide the order of a sum.
  Grid team = grid(columns, std::min<int64_t>(warps, most_warps));
  if (batch.transposed) return launch(queue, team, solve_columns_kernel<E, true>, batch, columns, 1);
  // One multiprocessor reads a wide band slowly.
  int blocks = 1;
  if (team.blocks == 1 && warps > most_warps && queue.largest_cluster > 0) {
    blocks = std::min<int64_t>(std::bit_ceil<uint64_t>(ceil_div(warps, cluster_warps)), queue.largest_cluster);
    team = {blocks, std::min<int>(ceil_div(warps, blocks), most_warps) * warp_size, 0, Launch::one_cluster};
  }
  return launch(queue, team, solve_columns_kernel<E, false>, batch, columns, blocks);
}

#define INSTANTIATE(T) template cudaError_t solve_bands<T>(const Queue&, const Batch&, bool);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
