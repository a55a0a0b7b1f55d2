// Unblocked LU of a band by one block. A few steps touch only a small square about the diagonal, the window, which
// moves down the band in shared memory. While the other warps update it, the first finds the next pivot.
#include "kernels/band/launchers.hpp"
#include "kernels/batched/members.cuh"
#include "kernels/panel/pivot_search.cuh"

namespace getrf::kernels {
namespace {

constexpr int most_threads = 1024;
constexpr int together = 4;  // entries that a thread has in flight

/// The rows and columns that so many steps can touch.
struct Extent {
  int rows;
  int columns;

  /// From step k on.
  __host__ __device__ static Extent of(const BandShape& a, int64_t k, int steps) {
    const auto least = [](int64_t x, int64_t y) { return static_cast<int>(x < y ? x : y); };
    return {least(a.kl + steps, a.m - k), least(a.kv + steps, a.n - k)};
  }
  /// Odd, so that a row's entries lie in different banks.
  [[nodiscard]] __host__ __device__ int ld() const { return rows | 1; }
  [[nodiscard]] __host__ __device__ int64_t elements() const { return int64_t{ld()} * columns; }
};

/// Some of a block's threads, as a grid that is no taller than the work.
struct Tiling {
  int row, rows, column, columns;

  __device__ Tiling(int thread, int threads, int height) {
    rows = max(1, min(height, threads));
    columns = threads / rows;
    row = thread % rows;
    column = thread / rows;
    if (thread < 0 || column >= columns) row = height;  // none is left for this thread
  }

  /// Gives store(i, j, value) each value of load(i, j) for the thread's rows below `height` and columns begin..end-1.
  template <class Load, class Store>
  __device__ void transform(int height, int begin, int end, Load load, Store store) const {
    for (int i = row; i < height; i += rows) {
      for (int j = begin + column; j < end; j += together * columns) {
        decltype(load(i, j)) values[together] = {};
#pragma unroll
        for (int c = 0; c < together; ++c) {
          if (j + c * columns < end) values[c] = load(i, j + c * columns);
        }
#pragma unroll
        for (int c = 0; c < together; ++c) {
          if (j + c * columns < end) store(i, j + c * columns, values[c]);
        }
      }
    }
  }
};

/// The window lies by columns in a ring, in which moving it along the diagonal leaves each entry where it is.
template <class T>
class SharedWindow {
 public:
  static constexpr bool is_copy = true;

  __device__ SharedWindow(const Band<Stored<T>>& /*a*/, Extent extent, T* ring)
      : ring_(ring), ld_(extent.ld()), size_(static_cast<unsigned>(extent.elements())) {}

  __device__ T& operator()(int i, int j) const {
    const unsigned place = origin_ + i + j * ld_;
    return ring_[min(place, place - size_)];
  }
  __device__ void advance(int steps) { origin_ = (origin_ + steps * (ld_ + 1)) % size_; }

 private:
  T* ring_;
  unsigned ld_;
  unsigned size_;
  unsigned origin_ = 0;
};

/// For a band that is too wide for that.
template <class T>
class WindowInPlace {
 public:
  static constexpr bool is_copy = false;

  __device__ WindowInPlace(const Band<Stored<T>>& a, Extent /*extent*/, T* /*ring*/) : corner_(a.data), ld_(a.ld) {}

  __device__ Stored<T>& operator()(int i, int j) const { return corner_[i + j * ld_]; }
  __device__ void advance(int steps) { corner_ += steps * (ld_ + 1); }

 private:
  Stored<T>* corner_;
  int64_t ld_;
};

/// Rows and columns count from the window's corner, which is A(k, k).
template <class T, class Window>
class BandElimination {
 public:
  /// `memory` has a word for the pivot, and then the ring.
  __device__ BandElimination(const Band<Stored<T>>& a, Integers ipiv, int steps, Pack<T>* memory)
      : a_(a),
        ipiv_(ipiv),
        steps_(steps),
        window_(a, Extent::of(a, 0, steps), reinterpret_cast<T*>(memory + 1)),
        pivot_row_(*reinterpret_cast<int*>(memory)),
        // A lone warp has to do the update too.
        first_updater_(blockDim.x > warp_size ? warp_size : 0),
        updaters_(static_cast<int>(threadIdx.x) - first_updater_, blockDim.x - first_updater_, static_cast<int>(a.kl)) {
  }

  /// Returns info, in the first warp.
  __device__ int64_t run() {
    Extent kept{0, 0};
    for (; k_ < a_.pivots(); k_ += steps_) {
      const int steps = static_cast<int>(min(int64_t{steps_}, a_.pivots() - k_));
      extent_ = Extent::of(a_, k_, steps);
      load(kept.rows, extent_.rows, 0, kept.columns);
      load(0, extent_.rows, kept.columns, extent_.columns);
      __syncthreads();
      if (threadIdx.x < warp_size) choose_pivot(0);
      __syncthreads();
      for (int d = 0; d < steps; ++d) eliminate(d, d + 1 < steps);
      store(0, extent_.rows, 0, steps);
      store(0, steps, steps, extent_.columns);
      __syncthreads();
      window_.advance(steps);
      kept = {extent_.rows - steps, extent_.columns - steps};
      reach_ -= steps;
    }
    return info_;
  }

 private:
  /// Takes in entries that no step has touched. Their fill-in starts as zero.
  __device__ void load(int top, int bottom, int begin, int end) const {
    const auto is_given = [&](int i, int j) { return i - j <= a_.kl && j - i <= a_.ku; };
    Tiling(threadIdx.x, blockDim.x, bottom - top)
        .transform(
            bottom - top, begin, end,
            [&](int i, int j) { return Window::is_copy && is_given(top + i, j) ? T(a_(k_ + top + i, k_ + j)) : T{}; },
            [&](int i, int j, T x) {
              if (Window::is_copy || (a_.holds(top + i, j) && !is_given(top + i, j))) window_(top + i, j) = x;
            });
  }

  __device__ void store(int top, int bottom, int begin, int end) const {
    if constexpr (Window::is_copy) {
      Tiling(threadIdx.x, blockDim.x, bottom - top)
          .transform(
              bottom - top, begin, end, [&](int i, int j) { return window_(top + i, j); },
              [&](int i, int j, T x) {
                if (a_.holds(top + i, j)) a_(k_ + top + i, k_ + j) = x;
              });
    }
  }

  __device__ int end_of_column(int d) const { return min(d + static_cast<int>(a_.kl) + 1, extent_.rows); }

  /// The first warp's. Makes column d one of L, with the pivot on the diagonal.
  __device__ void choose_pivot(int d) {
    const int lane = this_lane();
    const int end = end_of_column(d);
    Candidate mine{{0, 0}, INT_MAX, 0};
    for (int i = d + lane; i < end; i += warp_size) {
      const PivotKey key = key_of(T(window_(i, d)), i, d, true);
      if (beats(key, i, mine.key, mine.position)) mine = {key, i, i};
    }
    const int p = from_lane(mine.position, WarpArgmax(mine.key.high, lane).winner(mine, lane));
    const T pivot = window_(p, d);
    const T displaced = window_(d, d);
    __syncwarp();
    for (int i = d + lane; i < end; i += warp_size) {
      window_(i, d) = i == d ? pivot : scaled_by_pivot(i == p ? displaced : T(window_(i, d)), pivot);
    }
    if (magnitude(pivot) == 0 && info_ == 0) info_ = k_ + d + 1;
    if (lane == 0) {
      pivot_row_ = p;
      ipiv_.set(k_ + d, k_ + p + 1);
    }
  }

  /// Applies column d to the columns right of it, and may go on to the next pivot. Ends with a barrier.
  __device__ void eliminate(int d, bool looks_ahead) {
    const int p = pivot_row_;
    reach_ = max(reach_, static_cast<int>(min(p + a_.ku + 1, int64_t{extent_.columns})));
    for (int j = d + 1 + threadIdx.x; j < reach_ && p != d; j += blockDim.x) {
      const T rising = window_(p, j);
      window_(p, j) = T(window_(d, j));
      window_(d, j) = rising;
    }
    __syncthreads();
    const auto update = [&](const Tiling& tiling, int begin, int end) {
      tiling.transform(
          end_of_column(d) - d - 1, begin, end,
          [&](int i, int j) {
            return minus_product(T(window_(d + 1 + i, j)), T(window_(d + 1 + i, d)), T(window_(d, j)));
          },
          [&](int i, int j, T x) { window_(d + 1 + i, j) = x; });
    };
    if (looks_ahead && threadIdx.x < warp_size) {
      update(Tiling(threadIdx.x, warp_size, warp_size), d + 1, min(d + 2, reach_));
      __syncwarp();
      choose_pivot(d + 1);
    }
    update(updaters_, d + (looks_ahead ? 2 : 1), reach_);
    __syncthreads();
  }

  Band<Stored<T>> a_;
  Integers ipiv_;
  int steps_;
  Window window_;
  int& pivot_row_;
  int first_updater_;
  Tiling updaters_;
  int64_t k_ = 0;
  Extent extent_{};
  int reach_ = 0;  ///< the pivot rows so far end before this column
  int64_t info_ = 0;
};

template <class T, class Window>
__global__ __launch_bounds__(most_threads) void factor_bands_kernel(BandBatch batch, int steps) {
  for (int64_t index = blockIdx.x; index < batch.count; index += gridDim.x) {
    const int64_t info =
        BandElimination<T, Window>(batch.band<Stored<T>>(index), batch.pivots(index), steps, shared_memory<Pack<T>>())
            .run();
    if (threadIdx.x == 0) batch.info.set(index, info);
  }
}

}  // namespace

template <class T>
cudaError_t factor_bands(const Queue& queue, const BandBatch& batch, const BandTuning& tuning) {
  using E = Element<T>;
  const BandShape& shape = batch.shape;
  const int64_t ring = Extent::of(shape, 0, tuning.window_steps).elements();
  const bool fits = ring + Pack<E>::size <= queue.shared_bytes / int64_t{sizeof(E)};
  const int64_t updaters = ceil_div(shape.kl * shape.kv, tuning.entries_per_thread * warp_size);
  const int64_t warps = updaters > 1 ? std::min<int64_t>(1 + updaters, most_threads / warp_size) : 1;
  const Grid grid{std::min(batch.count, most_band_blocks), static_cast<int>(warps) * warp_size,
                  sizeof(Pack<E>) + (fits ? ring * sizeof(E) : 0)};
  return launch(queue, grid, fits ? factor_bands_kernel<E, SharedWindow<E>> : factor_bands_kernel<E, WindowInPlace<E>>,
                batch, tuning.window_steps);
}

#define INSTANTIATE(T) template cudaError_t factor_bands<T>(const Queue&, const BandBatch&, const BandTuning&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
