// Unblocked LU of up to W columns of a member, by one block of threads.
#pragma once

#include "kernels/batched/block_row.cuh"
#include "kernels/panel/pivot_search.cuh"

namespace getrf::kernels {

/// In a band, the multipliers stay where their step found them, so each step stores its column and its row.
template <class T, int W, bool IsBand = false>
class MemberPanel {
  static constexpr int size = Pack<T>::size;
  static constexpr int most_warps = most_member_threads / warp_size;

  /// Each warp's best row. Steps use the two sets in turn, so that one barrier a step is enough.
  struct Offers {
    Candidate candidates[2][most_warps];
    Pack<T> rows[2][most_warps][W / size];
  };

 public:
  static constexpr size_t shared_bytes = sizeof(Offers);

  /// The panel starts at A(first, first).
  __device__ MemberPanel(const MemberOf<T>& p, int first, int columns, bool pivoting, Diagonals band = {})
      : offers_(*shared_memory<Offers>()),
        a_(p.a + first + first * p.lda),
        ld_(p.lda),
        ipiv_(p.ipiv),
        first_(first),
        m_(p.m - first),
        n_(columns),
        band_(band),
        pivoting_(pivoting),
        warp_(this_warp()),
        warps_(min(block_warps(), ceil_div(m_, warp_size))) {}

  /// Each thread holds R rows, which change places by index and are stored where they end up. Thread 0 gets the first
  /// column with a zero pivot, counted from 1 in the member, or 0.
  template <int R>
  __device__ int factor_in_registers() const {
    const bool has_rows = warp_ < warps_;
    T v[R][W];
    int position[R];
#pragma unroll
    for (int q = 0; q < R; ++q) {
      const int row = q * blockDim.x + threadIdx.x;
      position[q] = row < m_ ? row : -1;
#pragma unroll
      for (int c = 0; c < W; ++c)
        v[q][c] = load_if<T>(row < m_ && c < n_ && (!IsBand || band_.holds(row, c)), a_ + row + c * ld_);
    }
    const int steps = min(m_, n_);
    int own_pivot = 0;
    bool own_is_zero = false;
#pragma unroll
    for (int j = 0; j < W; ++j) {
      if (j >= steps) break;
      if (has_rows) offer(v, position, j);
      __syncthreads();
      if (!has_rows) continue;
      const int winner = best_offer(j);
      const int pivot_position = offers_.candidates[j % 2][winner].position;
      const Pack<T>* const u = offers_.rows[j % 2][winner];
      const T pivot = u[j / size].at[j % size];
      if (const int c = static_cast<int>(threadIdx.x); IsBand && c >= j && c < n_ && band_.holds(j, c))
        a_[j + c * ld_] = reinterpret_cast<const T*>(u)[c];
      if (threadIdx.x == j) {
        own_pivot = pivot_position;
        own_is_zero = magnitude(pivot) == 0;
      }
#pragma unroll
      for (int q = 0; q < R; ++q) {
        position[q] = after_exchange(position[q], j, pivot_position);
        if (position[q] <= j || (IsBand && position[q] >= end_of_column(j))) continue;
        v[q][j] = scaled_by_pivot(v[q][j], pivot);
        if (IsBand) a_[position[q] + j * ld_] = v[q][j];
#pragma unroll
        for (int p = (j + 1) / size; p < W / size; ++p) {
          const Pack<T> pack = u[p];
#pragma unroll
          for (int e = 0; e < size; ++e) {
            if (p * size + e > j) v[q][p * size + e] = minus_product(v[q][p * size + e], v[q][j], pack.at[e]);
          }
        }
      }
    }
#pragma unroll
    for (int q = 0; q < R; ++q) {
#pragma unroll
      for (int c = 0; c < W; ++c) {
        if (!IsBand && position[q] >= 0 && c < n_) a_[position[q] + c * ld_] = v[q][c];
      }
    }
    if (pivoting_ && threadIdx.x < steps) ipiv_.set(first_ + threadIdx.x, first_ + own_pivot + 1);
    const int zero = __ffs(__ballot_sync(all_lanes, own_is_zero));
    return zero == 0 ? 0 : first_ + zero;
  }

  /// The same for a panel that has more rows than the block has threads, with a pass over it for each column.
  __device__ int factor_in_memory() const {
    int zero = 0;
#pragma unroll 1
    for (int j = 0; j < (IsBand ? min(m_, n_) : n_); ++j) {
      Stored<T>* const column = a_ + j * ld_;
      Candidate mine{};
#pragma unroll 4
      for (int i = j + threadIdx.x; i < end_of_column(j); i += blockDim.x) {
        const PivotKey key = key_of<T>(column[i], i, j, pivoting_);
        if (beats(key, i, mine.key, mine.position)) mine = {key, i, i};
      }
      if (is_best_in_warp(mine)) offers_.candidates[j % 2][warp_] = mine;
      __syncthreads();
      const int pivot_row = offers_.candidates[j % 2][best_offer(j)].position;
      T* const u = offers_.rows[0][0][0].at;
      if (threadIdx.x < n_ && (!IsBand || threadIdx.x >= j)) {
        Stored<T>* const own = a_ + threadIdx.x * ld_;
        u[threadIdx.x] = own[pivot_row];
        own[pivot_row] = own[j];
        own[j] = u[threadIdx.x];
      }
      __syncthreads();
      if (threadIdx.x == 0 && pivoting_) ipiv_.set(first_ + j, first_ + pivot_row + 1);
      if (zero == 0 && magnitude(u[j]) == 0) zero = first_ + j + 1;
        // The thread that updates a row is the one that reads it in the next search.
#pragma unroll 1
      for (int i = j + 1 + threadIdx.x; i < end_of_column(j); i += blockDim.x) eliminate_in_memory(a_ + i, j, u);
    }
    return zero;
  }

 private:
  __device__ int end_of_column(int j) const { return IsBand ? min(m_, j + 1 + static_cast<int>(band_.kl)) : m_; }

  __device__ void eliminate_in_memory(Stored<T>* row, int j, const T* u) const {
    T v[W];
#pragma unroll
    for (int c = 0; c < W; ++c) v[c] = load_if<T>(j + c < n_, row + (j + c) * ld_);
    const T multiplier = scaled_by_pivot(v[0], u[j]);
    row[j * ld_] = multiplier;
#pragma unroll
    for (int c = 1; c < W; ++c) {
      if (j + c < n_) row[(j + c) * ld_] = minus_product(v[c], multiplier, u[j + c]);
    }
  }

  __device__ static bool is_best_in_warp(const Candidate& mine) {
    return this_lane() == WarpArgmax(mine.key.high, this_lane()).winner(mine, this_lane());
  }

  template <int R>
  __device__ __forceinline__ void offer(const T (&v)[R][W], const int (&position)[R], int j) const {
    Candidate mine{key_of(v[0][j], position[0], j, pivoting_), position[0], 0};
#pragma unroll
    for (int q = 1; q < R; ++q) {
      const PivotKey key = key_of(v[q][j], position[q], j, pivoting_);
      if (beats(key, position[q], mine.key, mine.position)) mine = {key, position[q], q};
    }
    if (!is_best_in_warp(mine)) return;
    offers_.candidates[j % 2][warp_] = mine;
#pragma unroll
    for (int q = 0; q < R; ++q) {
#pragma unroll
      for (int p = j / size; p < W / size; ++p) {
        Pack<T> pack;
#pragma unroll
        for (int e = 0; e < size; ++e) pack.at[e] = v[q][p * size + e];
        if (mine.row == q) offers_.rows[j % 2][warp_][p] = pack;
      }
    }
  }

  /// The warp with the pivot.
  __device__ __forceinline__ int best_offer(int j) const {
    Candidate candidate{};
    if (this_lane() < warps_) candidate = offers_.candidates[j % 2][this_lane()];
    return WarpArgmax(candidate.key.high, this_lane()).winner(candidate, this_lane());
  }

  Offers& offers_;
  Stored<T>* a_;
  int64_t ld_;
  Integers ipiv_;
  int first_;
  int m_;
  int n_;
  Diagonals band_;
  bool pivoting_;
  int warp_;
  int warps_;  ///< that have rows
};

}  // namespace getrf::kernels
