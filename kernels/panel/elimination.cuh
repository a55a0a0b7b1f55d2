// A step of unblocked LU on rows in registers, for both kinds of leaf. A thread has R rows of W columns in `v`. Every
// step shifts them left, so that the pivot column is always v[.][0] and the loops stay rolled, small enough for the
// instruction cache. `Live` bounds the columns that are still in play.
#pragma once

#include "kernels/panel/pivot_search.cuh"

namespace getrf::kernels {

template <class T>
struct LeafArguments {
  Matrix<T> a;
  Exchanges found;
  bool pivoting;
  int rows_per_block = 0;  ///< a multiple of 32, where blocks share the rows
  std::byte* scratch = nullptr;
};

/// A candidate and its row, from the pivot column on.
template <class T, int W>
struct CandidateRow {
  static constexpr int packs = W / Pack<T>::size;
  Candidate candidate;
  Pack<T> row[packs];

  template <int Live>
  __device__ void set_row(const T (&values)[W]) {
#pragma unroll
    for (int c = 0; c < Live; c += Pack<T>::size) {
      Pack<T> pack;
#pragma unroll
      for (int e = 0; e < Pack<T>::size; ++e) pack.at[e] = values[c + e];
      row[c / Pack<T>::size] = pack;
    }
  }
  __device__ T element(int c) const { return reinterpret_cast<const T*>(row)[c]; }
};

/// A row's position after the exchange of positions a and b.
__device__ inline int exchanged(int position, int a, int b) { return position == a ? b : position == b ? a : position; }

/// Leaves the warp's best row for this column in `slot`. The thread's rows lie `Apart` in memory, from `first_row` on.
template <int Live, int Apart, class T, int R, int W>
__device__ void offer_best_row(const T (&v)[R][W], const int (&position)[R], int first_row, int column, bool pivoting,
                               CandidateRow<T, W>& slot) {
  Candidate mine{key_of(v[0][0], position[0], column, pivoting), position[0], first_row};
#pragma unroll
  for (int q = 1; q < R; ++q) {
    const PivotKey key = key_of(v[q][0], position[q], column, pivoting);
    if (beats(key, position[q], mine.key, mine.position)) mine = {key, position[q], first_row + q * Apart};
  }
  const int lane = threadIdx.x % warp_size;
  const bool best = lane == WarpArgmax(mine.key.high, lane).winner(mine, lane);
  if (best) slot.candidate = mine;
#pragma unroll
  for (int q = 0; q < R; ++q) {
    if (best && (R == 1 || mine.row == first_row + q * Apart)) slot.template set_row<Live>(v[q]);
  }
}

/// The best of so many offers, and the multipliers of the thread's rows for it.
template <int Offers, class T, int R, int W>
__device__ const CandidateRow<T, W>& choose_pivot(const CandidateRow<T, W>* offers, const T (&v)[R][W],
                                                  T (&multipliers)[R]) {
  const int index = threadIdx.x % Offers;
  const WarpArgmax argmax(offers[index].candidate.key.high, index);
  // Each lane inverts one offer's pivot while the best is being found.
  const T inverse = from_lane(reciprocal(offers[index].row[0].at[0]), argmax.leader());
  const CandidateRow<T, W>* pivot = offers + argmax.leader();
#pragma unroll
  for (int q = 0; q < R; ++q) multipliers[q] = times(v[q][0], inverse);
  if (__builtin_expect(!argmax.ordinary<T>(), false)) {
    pivot = offers + WarpArgmax::break_tie(offers[index].candidate, index);
#pragma unroll
    for (int q = 0; q < R; ++q) multipliers[q] = multiplier(v[q][0], pivot->row[0].at[0]);
  }
  return *pivot;
}

/// Subtracts the multiples of the pivot row, and shifts the columns left by `Shift`.
template <int Live, int Shift, class T, int R, int W>
__device__ void subtract_pivot_row(T (&v)[R][W], const T (&multipliers)[R], const CandidateRow<T, W>& pivot) {
#pragma unroll
  for (int c = 0; c < Live; c += Pack<T>::size) {
    const Pack<T> u = pivot.row[c / Pack<T>::size];
#pragma unroll
    for (int e = 0; e < Pack<T>::size; ++e) {
#pragma unroll
      for (int q = 0; q < R; ++q) {
        if (c + e >= Shift) v[q][c + e - Shift] = minus_product(v[q][c + e], multipliers[q], u.at[e]);
      }
    }
  }
}

}  // namespace getrf::kernels
