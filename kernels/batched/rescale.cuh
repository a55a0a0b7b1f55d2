// Computes the columns of an inverse again where products have left the range. The fast kernels only look for signs of
// that: a pivot without a safe reciprocal, or an Inf or NaN in the first row, to which substitution carries any other.
#pragma once

#include "kernels/batched/lanes.cuh"
#include "kernels/common/inverse_scales.hpp"

namespace getrf::kernels {

template <class T>
__device__ bool is_finite(T x) {
  return magnitude(x) <= std::numeric_limits<Magnitude<T>>::max();
}

/// For columns first, first + step, ... before `end`, or those that `order` lists there. One thread or a warp calls it.
template <class T, int Lanes>
__device__ void rescale_columns(const Batch& batch, int64_t index, int first, int end, int step,
                                const int* order = nullptr) {
  using R = Magnitude<T>;
  const MemberOf<T> p = member_of<T>(batch, index);  // which the caller need not keep in registers
  const int lane = threadIdx.x % Lanes;
  const auto factor = [&](int i, int j) { return T(p.a[i + j * p.lda]); };
  const auto meet = [] {
    if constexpr (Lanes > 1) __syncwarp();
  };
  PivotRange<R> pivots;
#pragma unroll 1
  for (int i = 0; i < p.n; ++i) pivots.take(magnitude(factor(i, i)));
  if (pivots.is_singular()) return;
#pragma unroll 1
  for (int c = first; c < min(end, p.n); c += step) {
    int row_of_one = order != nullptr ? order[c] : c;
    Stored<T>* const x = p.b + row_of_one * p.ldb;
    if (!pivots.is_wide() && is_finite(T(x[0]))) continue;
    // x(i) = entry(i) in these rows, between two barriers
    const auto assign = [&](int top, int bottom, auto entry) {
      meet();
#pragma unroll 1
      for (int i = top + lane; i < bottom; i += Lanes) x[i] = entry(i);
      meet();
    };
#pragma unroll 1
    for (int s = 0; s < p.n; ++s) row_of_one = after_exchange(row_of_one, s, static_cast<int>(p.ipiv[s]) - 1);
    ColumnScale<R> scale(pivots);
    do {
      assign(0, p.n, [&](int i) { return T{i == row_of_one ? scale.value() : 0}; });
#pragma unroll 1
      for (int k = row_of_one; k < p.n; ++k) {
        const T solved = x[k];
        assign(k + 1, p.n, [&](int i) { return minus_product(T(x[i]), factor(i, k), solved); });
      }
#pragma unroll 1
      for (int k = p.n - 1; k >= 0; --k) {
        const T solved = divide_by_any(T(x[k]), factor(k, k));
        assign(0, k + 1, [&](int i) { return i == k ? solved : minus_product(T(x[i]), factor(i, k), solved); });
      }
    } while (!is_finite(T(x[0])) && scale.lower());
    assign(0, p.n, [&](int i) { return times(T(x[i]), T{1 / scale.value()}); });
  }
}

/// In this thread's share of the diagonal. Asked before the solve, it finds the pivots in the cache.
template <class T>
__device__ bool sees_unsafe_pivot(const MemberOf<T>& p) {
  bool unsafe = false;
#pragma unroll 1
  for (int i = threadIdx.x; i < p.n; i += blockDim.x) unsafe |= !has_safe_reciprocal(T(p.a[i + i * p.lda]));
  return unsafe;
}

/// After a block has stored its columns of an inverse, of which number j starts with top(j).
template <class T, class Top>
__device__ void rescale_in_block(const Batch& batch, int64_t index, bool unsafe_pivot, int first, int columns,
                                 const int* order, Top top) {
  bool suspect = unsafe_pivot;
#pragma unroll 1
  for (int j = threadIdx.x; j < columns; j += blockDim.x) suspect |= !is_finite(top(j));
  if (__syncthreads_or(suspect)) {
    rescale_columns<T, warp_size>(batch, index, first + this_warp(), first + columns, block_warps(), order);
  }
}

}  // namespace getrf::kernels
