// LU of a tall matrix of up to 128 columns in one launch, so that it wins its multiprocessors from the trailing update
// once and keeps them.
//
// Each thread owns R rows. The columns are taken W at a time: these are eliminated in registers, with one trade between
// the blocks for each, and then applied to the columns on their right. Rows change places by index only, and move in
// memory once, at the end.
#pragma once

#include "kernels/common/tiles.cuh"
#include "kernels/panel/leaf_exchange.cuh"

namespace getrf::kernels {

inline constexpr int most_leaf_columns = 128;
static_assert(most_leaf_columns <= leaf_threads, "a thread follows each top row");

template <class T, int W, int R, template <class> class Exchange>
class Leaf {
  using Row = CandidateRow<T, W>;
  static constexpr int size = Pack<T>::size;
  static constexpr int ldu = padded<T>(W);
  /// Where the solved pivot rows pass through the scratch.
  static constexpr size_t solved_offset = sizeof(typename GridExchange<Row>::GlobalSlots);
  static_assert(solved_offset + sizeof(T) * W * most_leaf_columns <= leaf_scratch_bytes);

  struct alignas(16) Shared {
    ExchangeBuffers<Row> buffers;
    Row from_warp[2][leaf_warps];
    int pivot_row[most_leaf_columns];    ///< where each pivot row lies in memory
    unsigned unpivoted[R * leaf_warps];  ///< for each strip of 32 rows, those not yet chosen
    alignas(16) T l11[W * W];
  };

 public:
  static size_t shared_bytes(int64_t columns) {
    return sizeof(Shared) + (ceil_div(columns, W) - 1) * W * ldu * sizeof(T);
  }

  __device__ explicit Leaf(const LeafArguments<T>& arguments)
      : in_(arguments),
        shared_(*shared_memory<Shared>()),
        u12_(reinterpret_cast<T*>(&shared_ + 1)),
        exchange_(shared_.buffers, arguments.scratch),
        n_(static_cast<int>(arguments.a.n)),
        warp_(this_warp()) {
#pragma unroll
    for (int q = 0; q < R; ++q) {
      const bool exists = q * leaf_threads + threadIdx.x < in_.rows_per_block && row(q) < in_.a.m;
      position_[q] = exists ? row(q) : -1;
    }
    const int turn = threadIdx.x / most_in_cluster;
    const int slot = threadIdx.x % most_in_cluster;
    if (turn < 2) shared_.buffers.received[turn][slot].candidate = {};
    if (turn < 2 && slot < leaf_warps) shared_.from_warp[turn][slot].candidate = {};
  }

  __device__ void run() {
    await_previous_kernel();
    for (int first = 0; first < n_; first += W) {
      const int end = min(first + W, n_);
      eliminate({first, end});
      if (end == n_) admit_next_kernel();
      // The multipliers, and the pivot rows' other columns, were written by whichever block owns them.
      exchange_.barrier();
      if (end == n_) break;
      solve_pivot_rows(first);
      update_right(first);
    }
    move_rows();
  }

 private:
  struct Columns {
    int first;
    int end;
  };

  __device__ int row(int q) const { return blockIdx.x * in_.rows_per_block + q * leaf_threads + threadIdx.x; }
  __device__ static int lane() { return threadIdx.x % warp_size; }
  __device__ bool has_rows() const { return warp_ * warp_size < in_.rows_per_block; }
  __device__ T& at(int i, int j) const { return in_.a.data[i + j * in_.a.ld]; }

  /// What a step leaves to be written to memory, which is done while the next one's offers travel.
  struct Outcome {
    T multipliers[R];
    T u;  ///< the lane's element of the pivot row
    int position;
    int row;
  };

  /// Unblocked LU of these columns.
  __device__ void eliminate(Columns columns) {
    T v[R][W];
#pragma unroll
    for (int q = 0; q < R; ++q) {
#pragma unroll
      for (int c = 0; c < W; ++c) {
        v[q][c] =
            position_[q] >= columns.first && columns.first + c < columns.end ? at(row(q), columns.first + c) : T{};
      }
    }
    if (columns.first == 0) exchange_.barrier();
    offer<W>(v, columns.first);
    Outcome outcome;
    eliminate_from<W>(v, columns.first, columns, outcome);
    write(outcome, columns.end - 1, columns.end);
#pragma unroll
    for (int q = 0; q < R; ++q) {
      const unsigned rows = __ballot_sync(all_lanes, position_[q] >= columns.end);
      if (lane() == 0) shared_.unpivoted[q * leaf_warps + warp_] = rows;
    }
  }

  /// The steps from j on, with at most `Live` columns still in play. Each quarter of the width has its own loop.
  template <int Live>
  __device__ void eliminate_from(T (&v)[R][W], int j, Columns columns, Outcome& outcome) {
    constexpr int fewer = Live - W / 4;
#pragma unroll 1
    for (; columns.end - j > fewer; ++j) {
      __syncthreads();
      const Row* const from_warp = shared_.from_warp[j & 1];
      const int index = lane() % leaf_warps;
      const Candidate& candidate = from_warp[index].candidate;
      exchange_.template post<Live / size>(j,
                                           from_warp[WarpArgmax(candidate.key.high, index).winner(candidate, index)]);
      if (j > columns.first) write(outcome, j - 1, columns.end);
      apply_best<Live>(v, j, exchange_.template collect<Live / size>(j), outcome);
    }
    if constexpr (fewer > 0) eliminate_from<fewer>(v, j, columns, outcome);
  }

  /// Takes the best offer as pivot row j, updates the thread's rows with it, and offers one for the next column.
  template <int Live>
  __device__ void apply_best(T (&v)[R][W], int j, const Row* offers, Outcome& outcome) {
    const Row& pivot = choose_pivot<most_in_cluster>(offers, v, outcome.multipliers);
    outcome.position = pivot.candidate.position;
    outcome.row = pivot.candidate.row;
    outcome.u = pivot.element(lane() % W);
    if (!has_rows()) return;
#pragma unroll
    for (int q = 0; q < R; ++q) position_[q] = exchanged(position_[q], j, outcome.position);
    subtract_pivot_row<Live, 1>(v, outcome.multipliers, pivot);
    offer<Live>(v, j + 1);
  }

  template <int Live>
  __device__ void offer(const T (&v)[R][W], int column) {
    if (!has_rows()) return;
    offer_best_row<Live, leaf_threads>(v, position_, row(0), column, in_.pivoting,
                                       shared_.from_warp[column & 1][warp_]);
  }

  /// Writes column j of L, row j of U up to column `end`, and pivot j.
  __device__ void write(const Outcome& outcome, int j, int end) {
    T* const column = &at(0, j);
#pragma unroll
    for (int q = 0; q < R; ++q) {
      if (position_[q] > j) column[row(q)] = outcome.multipliers[q];
    }
    top_row_position_ = exchanged(top_row_position_, j, outcome.position);
    if (threadIdx.x == 0) shared_.pivot_row[j] = outcome.row;
    if (warp_ + 1 != leaf_warps || blockIdx.x + 1 != gridDim.x) return;
    if (lane() == 0) in_.found.rows[j] = in_.found.first + outcome.position;
    if (j + lane() < end) column[outcome.row + lane() * in_.a.ld] = outcome.u;
  }

  /// U12 = inv(L11) A12. Each block solves a few columns, and all get all of them.
  __device__ void solve_pivot_rows(int first) {
    const int right = first + W;
    const int per_block = ceil_div<int>(n_ - right, gridDim.x);
    const int own_first = blockIdx.x * per_block;
    const int own_count = max(0, min(per_block, n_ - right - own_first));
    const int i = threadIdx.x % W;
    const int source = shared_.pivot_row[first + i];
    constexpr int stride = leaf_threads / W;
    T* const solved = reinterpret_cast<T*>(in_.scratch + solved_offset);

    if (own_count > 0) {
      const auto fetch = [&](int c) { return c < own_count ? at(source, right + own_first + c) : T{}; };
      T multipliers[ceil_div(W, stride)];
#pragma unroll
      for (int k = 0; k < W; k += stride) {
        const int c = k + threadIdx.x / W;
        multipliers[k / stride] = c < i ? at(source, first + c) : T{};
      }
      T ahead = fetch(threadIdx.x / W);
#pragma unroll
      for (int k = 0; k < W; k += stride) {
        const int c = k + threadIdx.x / W;
        if (c < W) shared_.l11[i + c * W] = multipliers[k / stride];
      }
      __syncthreads();
      for (int done = 0; done < own_count; done += stride) {
        const int c = done + threadIdx.x / W;
        T x[1] = {ahead};
        ahead = fetch(c + stride);
        substitute<T, W>(shared_.l11, x);
        if (c < own_count) solved[i + (own_first + c) * W] = at(source, right + own_first + c) = x[0];
      }
    }
    exchange_.barrier();
#pragma unroll 8
    for (int p = threadIdx.x; p < (n_ - right) * Row::packs; p += leaf_threads) {
      reinterpret_cast<Pack<T>*>(u12_)[p + p / Row::packs] = reinterpret_cast<const Pack<T>*>(solved)[p];
    }
    __syncthreads();
  }

  /// A22 = A22 - L21 U12, for this block's rows.
  __device__ void update_right(int first) {
    constexpr int ahead = sizeof(T) > 8 ? 16 : 32;
    const int right = first + W;
    const int strips = in_.rows_per_block / warp_size;
    // With fewer strips than warps, several warps share the columns of one.
    const int sharers = max(1, leaf_warps / strips);
    const int width = ceil_div(n_ - right, 8 * sharers) * 8;
    for (int task = warp_; task < strips * sharers; task += leaf_warps) {
      const int strip_index = task / sharers;
      const int begin = task % sharers * width;
      const int end = min(begin + width, n_ - right);
      const unsigned rows = shared_.unpivoted[strip_index];
      if (rows == 0 || begin >= end) continue;
      const int top = blockIdx.x * in_.rows_per_block + strip_index * warp_size;
      Strip<T, W> strip;
      strip.load(&at(top, first), in_.a.ld, rows);
      strip.template gemm<ahead>(u12_ + begin * ldu, ldu, &at(top, right + begin), in_.a.ld, rows, end - begin);
    }
    __syncthreads();
  }

  /// Thread t brings pivot row t to the top, and takes the row that was there down if it never became a pivot row.
  __device__ void move_rows() {
    constexpr int together = 8;
    const int t = threadIdx.x;
    const int source = t < n_ ? shared_.pivot_row[t] : t;
    const bool sinks = t < n_ && top_row_position_ >= n_;
    for (int j = blockIdx.x * together; j < n_; j += gridDim.x * together) {
      T rising[together];
      T sinking[together];
#pragma unroll
      for (int c = 0; c < together; ++c) {
        if (j + c < n_ && source != t) rising[c] = at(source, j + c);
        if (j + c < n_ && sinks) sinking[c] = at(t, j + c);
      }
      __syncthreads();
#pragma unroll
      for (int c = 0; c < together; ++c) {
        if (j + c < n_ && source != t) at(t, j + c) = rising[c];
        if (j + c < n_ && sinks) at(top_row_position_, j + c) = sinking[c];
      }
    }
  }

  const LeafArguments<T>& in_;
  Shared& shared_;
  T* u12_;
  Exchange<Row> exchange_;
  int n_;
  int warp_;
  int position_[R];                     ///< of the thread's own rows; -1 for none
  int top_row_position_ = threadIdx.x;  ///< of the row with the thread's number, whoever owns it
};

template <class T, int W, int R, template <class> class Exchange>
__global__ __launch_bounds__(leaf_threads, 1) void leaf_kernel(const __grid_constant__ LeafArguments<T> arguments) {
#if __CUDA_ARCH__ < 900
  // probe_device reports no clusters for this code, so it is never launched.
  if constexpr (Exchange<CandidateRow<T, W>>::kind == Launch::one_cluster)
    return;
  else
#endif
    Leaf<T, W, R, Exchange>(arguments).run();
}

}  // namespace getrf::kernels
