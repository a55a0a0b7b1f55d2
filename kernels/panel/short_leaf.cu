// LU of a matrix whose columns are short enough for one block, in one launch, with a block for every few columns.
//
// Block b keeps columns b W to b W + W - 1 in registers, R rows in each thread. It applies every earlier column as that
// arrives, and then eliminates its own, so no pivot is ever chosen between blocks. The matrix itself carries the
// multipliers: a block first marks its columns as unwritten, and the later ones wait for the marks to go. Rows change
// places by index only, and move in memory once, at the end.
#include <cooperative_groups.h>

#include <algorithm>
#include <bit>

#include "kernels/panel/elimination.cuh"

namespace getrf::kernels {
namespace {

template <class T>
constexpr int block_columns = sizeof(T) > 8 ? 8 : 16;

/// The leading bits of the mark, a signalling NaN, which no arithmetic gives.
template <class R>
constexpr int mark_bits = sizeof(R) == sizeof(double) ? 0x7FF5A5A5 : 0x7FA5A5A5;

__device__ void set_mark(float& x) { x = __int_as_float(mark_bits<float>); }
__device__ void set_mark(double& x) { x = __hiloint2double(mark_bits<double>, 0); }
template <class R>
__device__ void set_mark(Complex<R>& x) {
  R part;
  set_mark(part);
  x = {part, part};
}

__device__ bool is_mark(float x) { return __float_as_int(x) == mark_bits<float>; }
__device__ bool is_mark(double x) { return __double2hiint(x) == mark_bits<double>; }
template <class R>
__device__ bool is_mark(Complex<R> x) {
  return is_mark(x.re) | is_mark(x.im);
}

/// A pivot, and whatever lies below a zero one, is passed on with the caller's own bits.
template <class T>
__device__ T unless_mark(T x) {
  return is_mark(x) ? T{static_cast<Magnitude<T>>(NAN)} : x;
}

// Accesses that other blocks see, or that see theirs, with no fence. Each word of them is atomic.
template <class T>
__device__ T load_relaxed(const T* from) {
  T x;
  if constexpr (sizeof(T) == 4) {
    asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=f"(x) : "l"(from));
  } else if constexpr (sizeof(T) == 8) {
    uint64_t bits;
    asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(bits) : "l"(from));
    memcpy(&x, &bits, sizeof x);
  } else {
    asm volatile("ld.relaxed.gpu.global.v2.f64 {%0,%1}, [%2];" : "=d"(x.re), "=d"(x.im) : "l"(from));
  }
  return x;
}
template <class T>
__device__ void store_relaxed(T* to, T x) {
  if constexpr (sizeof(T) == 4) {
    asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(to), "f"(x));
  } else if constexpr (sizeof(T) == 8) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof x);
    asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(to), "l"(bits));
  } else {
    asm volatile("st.relaxed.gpu.global.v2.f64 [%0], {%1,%2};" ::"l"(to), "d"(x.re), "d"(x.im));
  }
}

template <class T, int R, int Threads>
class ShortLeaf {
  static constexpr int W = block_columns<T>;
  using Row = CandidateRow<T, W>;
  static constexpr int warps = Threads / warp_size;
  static constexpr int group = 4;  ///< of earlier columns, which are fetched together
  static constexpr int moved_together = std::min<int>(W, std::bit_floor((32 << 10) / (R * Threads * sizeof(T))));

 public:
  struct Shared {
    Row from_warp[2][warps];
    Row pivot[2];
    T moved[moved_together][R * Threads];
  };

  __device__ ShortLeaf(const LeafArguments<T>& arguments, Shared& shared)
      : in_(arguments),
        shared_(shared),
        first_(blockIdx.x * W),
        end_(min(first_ + W, static_cast<int>(arguments.a.n))),
        warp_(this_warp()) {
#pragma unroll
    for (int q = 0; q < R; ++q) position_[q] = row(q) < in_.a.m ? row(q) : -1;
  }

  __device__ void run() {
    load_columns();
    if (end_ < in_.a.n) for_each_entry<W>([&](int q, int c) { set_mark(at(row(q), first_ + c)); });
    if (first_ + threadIdx.x < end_) in_.found.rows[first_ + threadIdx.x] = -1;
    cooperative_groups::this_grid().sync();
    if (first_ > 0) apply_earlier_columns();
    offer<W>(first_);
    eliminate_from<W>(first_);
    __syncthreads();
    load_columns();
    follow_later_pivots();
    move_rows();
  }

 private:
  /// An earlier column, as far as it has been written.
  struct Column {
    int64_t pivot;
    T multipliers[R];
  };

  __device__ static int row(int q) { return q * Threads + threadIdx.x; }
  __device__ static int lane() { return threadIdx.x % warp_size; }
  __device__ T& at(int i, int j) const { return in_.a.data[i + j * in_.a.ld]; }

  /// Calls visit(q, c) for the thread's rows in so many columns.
  template <int Columns, class Visit>
  __device__ void for_each_entry(Visit visit) const {
#pragma unroll
    for (int c = 0; c < Columns; ++c) {
#pragma unroll
      for (int q = 0; q < R; ++q) {
        if (position_[q] >= 0) visit(q, c);
      }
    }
  }

  __device__ void exchange(int a, int b) {
#pragma unroll
    for (int q = 0; q < R; ++q) position_[q] = exchanged(position_[q], a, b);
  }

  __device__ void load_columns() {
    for_each_entry<W>([&](int q, int c) { v_[q][c] = first_ + c < end_ ? at(row(q), first_ + c) : T{}; });
  }

  __device__ void fetch(Column& column, int j) const {
    j = min(j, first_ - 1);
    column.pivot = load_relaxed(in_.found.rows + j);
    for_each_entry<1>([&](int q, int /*c*/) { column.multipliers[q] = load_relaxed(&at(row(q), j)); });
  }

  __device__ bool has_arrived(const Column& column, int j) const {
    bool missing = column.pivot < 0;
#pragma unroll
    for (int q = 0; q < R; ++q) missing |= (position_[q] >= j) & is_mark(column.multipliers[q]);
    return !__any_sync(all_lanes, missing);
  }

  __device__ void apply_earlier_columns() {
    Column columns[group] = {};
#pragma unroll
    for (int d = 0; d < group; ++d) fetch(columns[d], d);
#pragma unroll 1
    for (int done = 0; done < first_; done += group) {
      Column next[group] = {};
#pragma unroll
      for (int d = 0; d < group; ++d) fetch(next[d], done + group + d);
#pragma unroll
      for (int d = 0; d < group; ++d) {
        while (!has_arrived(columns[d], done + d)) {
          // Blocks whose turn is far off leave the L2 cache to the others.
          if (first_ - done > 2 * W) __nanosleep(400);
#pragma unroll
          for (int e = d; e < group; ++e) fetch(columns[e], done + e);
        }
        apply(columns[d], done + d, shared_.pivot[d % 2]);
      }
#pragma unroll
      for (int d = 0; d < group; ++d) columns[d] = next[d];
    }
  }

  /// Rows that have been pivots get nonsense. Their part of U is in memory by then.
  __device__ void apply(const Column& column, int j, Row& pivot) {
    const int position = static_cast<int>(column.pivot - in_.found.first);
#pragma unroll
    for (int q = 0; q < R; ++q) {
      if (position_[q] != position) continue;
      pivot.candidate.row = row(q);
      pivot.template set_row<W>(v_[q]);
    }
    exchange(j, position);
    __syncthreads();
    subtract_pivot_row<W, 0>(v_, column.multipliers, pivot);
    if (warp_ == j % warps && first_ + lane() < end_) at(pivot.candidate.row, first_ + lane()) = pivot.element(lane());
  }

  /// The block's own steps from j on. Each half of the width has its own loop.
  template <int Live>
  __device__ void eliminate_from(int j) {
    constexpr int fewer = Live - W / 2;
#pragma unroll 1
    for (; end_ - j > fewer; ++j) {
      __syncthreads();
      T multipliers[R];
      const Row& pivot = choose_pivot<warps>(shared_.from_warp[j & 1], v_, multipliers);
      const Candidate chosen = pivot.candidate;
      exchange(j, chosen.position);
      subtract_pivot_row<Live, 1>(v_, multipliers, pivot);
#pragma unroll
      for (int q = 0; q < R; ++q) {
        if (position_[q] > j) store_relaxed(&at(row(q), j), unless_mark(multipliers[q]));
      }
      if (warp_ + 1 == warps && j + lane() < end_)
        store_relaxed(&at(chosen.row, j + lane()), unless_mark(pivot.element(lane())));
      if (threadIdx.x == 0) store_relaxed(in_.found.rows + j, in_.found.first + chosen.position);
      offer<Live>(j + 1);
    }
    if constexpr (fewer > 0) eliminate_from<fewer>(j);
  }

  template <int Live>
  __device__ void offer(int column) {
    offer_best_row<Live, Threads>(v_, position_, row(0), column, in_.pivoting, shared_.from_warp[column & 1][warp_]);
  }

  /// The last pivot also says that no block reads these columns any more.
  __device__ void follow_later_pivots() {
    const int n = static_cast<int>(in_.a.n);
#pragma unroll 1
    for (int first = end_; first < n; first += W) {
      const int64_t* const source = in_.found.rows + min(first + lane() % W, n - 1);
      int64_t pivot = load_relaxed(source);
      while (__any_sync(all_lanes, pivot < 0)) {
        __nanosleep(200);
        pivot = load_relaxed(source);
      }
      const int position = first + lane() < n ? static_cast<int>(pivot - in_.found.first) : first + lane();
#pragma unroll
      for (int c = 0; c < W; ++c) exchange(first + c, from_lane(position, c));
    }
  }

  __device__ void move_rows() {
#pragma unroll
    for (int done = 0; done < W; done += moved_together) {
      if (done > 0) __syncthreads();
      for_each_entry<moved_together>([&](int q, int c) { shared_.moved[c][position_[q]] = v_[q][done + c]; });
      __syncthreads();
      for_each_entry<moved_together>([&](int q, int c) {
        if (first_ + done + c < end_) at(row(q), first_ + done + c) = shared_.moved[c][row(q)];
      });
    }
  }

  const LeafArguments<T>& in_;
  Shared& shared_;
  int first_;
  int end_;
  int warp_;
  int position_[R];  ///< of the thread's own rows; -1 for none
  T v_[R][W] = {};
};

template <class T, int R, int Threads>
__global__ __launch_bounds__(Threads, 1) void short_leaf_kernel(const __grid_constant__ LeafArguments<T> arguments) {
  __shared__ typename ShortLeaf<T, R, Threads>::Shared shared;
  ShortLeaf<T, R, Threads>(arguments, shared).run();
}

}  // namespace

template <class T>
int64_t widest_short_leaf(const Queue& queue) {
  return std::min<int64_t>(short_leaf_rows, block_columns<T> * queue.multiprocessors);
}

template <class T>
cudaError_t factor_short_leaf(const Queue& queue, Matrix<T> a, Exchanges found, bool pivoting) {
  using E = Element<T>;
  static_assert(short_leaf_rows == 2 * 256);
  if (a.m > short_leaf_rows) return cudaErrorInvalidValue;
  // Each further warp lengthens a step by more than another row for each thread does.
  const auto kernel = a.m <= 128   ? short_leaf_kernel<E, 1, 128>
                      : a.m <= 256 ? short_leaf_kernel<E, 2, 128>
                      : a.m <= 384 ? short_leaf_kernel<E, 3, 128>
                                   : short_leaf_kernel<E, 2, 256>;
  const Grid grid{ceil_div(a.n, block_columns<T>), a.m <= 384 ? 128 : 256, 0, Launch::cooperative};
  return launch(queue, grid, kernel, LeafArguments<E>{on_device(a), found, pivoting});
}

#define INSTANTIATE(T)                                 \
  template int64_t widest_short_leaf<T>(const Queue&); \
  template cudaError_t factor_short_leaf(const Queue&, Matrix<T>, Exchanges, bool);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
