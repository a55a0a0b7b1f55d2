// LAPACK's choice of a pivot: the first row of largest magnitude, where a NaN counts only on the diagonal.
#pragma once

#include <climits>

#include "kernels/common/launch.cuh"
#include "kernels/common/scalar.cuh"

namespace getrf::kernels {

/// An unsigned integer that is largest for the pivot row. A row that cannot be the pivot has 0; any other has at least
/// 32 in its high word, which leaves room for a lane's number.
struct PivotKey {
  unsigned high;
  unsigned low;
};

__device__ inline PivotKey ordered(float size) { return {(__float_as_uint(size) & INT_MAX) + warp_size, 0}; }
__device__ inline PivotKey ordered(double size) {
  return {(static_cast<unsigned>(__double2hiint(size)) & INT_MAX) + warp_size,
          static_cast<unsigned>(__double2loint(size))};
}

/// Something of the magnitude of x. For a real that is x itself, since ordered() drops the sign at less cost.
template <class T>
__device__ Magnitude<T> signed_magnitude(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return x;
  } else {
    return magnitude(x);
  }
}

template <class T, class Index>
__device__ PivotKey key_of(T x, Index position, Index diagonal, bool pivoting) {
  const auto size = signed_magnitude(x);
  const PivotKey by_size = ordered(size);
  const bool competes = pivoting & (position >= diagonal) & !isnan(size);
  return {competes ? by_size.high : position == diagonal ? ~0U : 0U, competes ? by_size.low : 0U};
}

template <class Index>
__device__ bool beats(PivotKey a, Index a_position, PivotKey b, Index b_position) {
  const uint64_t first = static_cast<uint64_t>(a.high) << 32 | a.low;
  const uint64_t second = static_cast<uint64_t>(b.high) << 32 | b.low;
  return first > second || (first == second && a_position < b_position);
}

__device__ inline unsigned warp_max(unsigned x) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(all_lanes, x);
#else
  for (int gap = warp_size / 2; gap > 0; gap /= 2) x = max(x, __shfl_xor_sync(all_lanes, x, gap));
  return x;
#endif
}

/// A row that may become the pivot.
struct alignas(16) Candidate {
  PivotKey key;
  int position;  ///< where the exchanges so far have put it
  int row;       ///< where it lies in memory
};

/// Finds the best of a warp's candidates, each lane giving one and its `index`, below 32.
///
/// The leading bits nearly always decide. With the index in the remaining ones, a single reduction names the leader,
/// and a second beside it, with the indices reversed, names another exactly if there is a tie.
class WarpArgmax {
 public:
  __device__ WarpArgmax(unsigned high, int index)
      : last_(warp_max((high & ~index_mask) | index)), first_(warp_max((high | index_mask) ^ index)) {}

  /// Whether leader() is the best, or else all keys are 0.
  __device__ bool decided() const { return (first_ ^ last_) == index_mask || last_ <= index_mask; }
  __device__ int leader() const { return static_cast<int>(last_ & index_mask); }

  /// Whether leader() is the best, and has a safe reciprocal.
  template <class T>
  __device__ bool ordinary() const {
    constexpr auto range = safe_range<Magnitude<T>>;
    const unsigned least = ordered(2 / range).high;
    return (first_ ^ last_) == index_mask && last_ - least < ordered(range / 2).high - least;
  }

  /// The index of the best, by all the bits and then by position.
  __device__ __noinline__ static int break_tie(Candidate mine, int index) {
    bool leading = mine.key.high == warp_max(mine.key.high);
    leading &= mine.key.low == warp_max(leading ? mine.key.low : 0);
    const unsigned earliness = leading ? ~static_cast<unsigned>(mine.position) : 0;
    leading &= earliness == warp_max(earliness);
    return static_cast<int>(warp_max(leading ? index : 0));
  }

  __device__ int winner(const Candidate& mine, int index) const {
    return __builtin_expect(decided(), true) ? leader() : break_tie(mine, index);
  }

 private:
  static constexpr unsigned index_mask = warp_size - 1;
  unsigned last_;
  unsigned first_;
};

}  // namespace getrf::kernels
