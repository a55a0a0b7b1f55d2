// Substitution by groups of G neighbouring lanes, each of which holds a row. All groups of a warp go through it
// together, but none sees another's values.
#pragma once

#include "kernels/batched/members.cuh"

namespace getrf::kernels {

/// Into how many tasks of so many threads the right-hand sides of a small member are split.
inline int small_member_parts(const Queue& queue, const Batch& batch, int threads) {
  constexpr int64_t resident_threads = 1024;
  if (batch.routine == Batch::Routine::getri) return 1;
  const int nrhs = std::max(1, static_cast<int>(batch.nrhs.value));
  const int64_t to_fill_card = queue.multiprocessors * resident_threads / (batch.count * threads);
  return std::clamp<int64_t>(to_fill_card, parts_of_columns(queue, batch, small_member_columns), nrhs);
}

/// A task's columns are begin..end-1.
struct ColumnShare {
  int begin = 0;
  int end;

  __device__ ColumnShare(Task task, int parts, int columns) : end(columns) {
    if (parts == 1) return;
    const int each = ceil_div(columns, parts);
    begin = task.part * each;
    end = min(columns, begin + each);
  }
};

/// Bit t says whether `holds` in lane t of this lane's group.
template <int G>
__device__ unsigned group_ballot(bool holds) {
  return __ballot_sync(all_lanes, holds) >> (this_lane() / G * G) & all_lanes >> (warp_size - G);
}

/// The entry of the diagonal in a lane's row. A whole warp makes these together.
template <class T>
struct Diagonal {
  T value;
  T inverse;
  bool all_safe;  ///< the reciprocals of the whole warp

  __device__ explicit Diagonal(T x)
      : value(x), inverse(reciprocal(x)), all_safe(__all_sync(all_lanes, has_safe_reciprocal(x))) {}
};

/// x / y. Where y has a safe reciprocal this is the product with it, so that one group's diagonal changes no bit of
/// another's.
template <class T>
__device__ __noinline__ T divide_by_any(T x, T y) {
  return has_safe_reciprocal(y) ? times(x, reciprocal(y)) : quotient(x, y);
}

enum class Sweep { down, up };

template <Sweep sweep, class T, int G, class Divide>
__device__ T substitute_with(const T (&row)[G], int n, int bound, T x, Divide divide) {
  const int t = threadIdx.x % G;
  // Bit s says that x(s) counts in this lane's row.
  const unsigned terms = sweep == Sweep::down ? (1U << t) - 1 : (n > 0 ? all_lanes >> (warp_size - n) : 0) & ~1U << t;
  constexpr int run = 4;  // of steps between two looks at the bound
#pragma unroll
  for (int done = 0; done < G; done += run) {
    const int least = sweep == Sweep::down ? done : G - run - done;
    if (least >= bound) continue;
#pragma unroll
    for (int step = 0; step < run; ++step) {
      const int s = least + (sweep == Sweep::down ? step : run - 1 - step);
      if (s == (sweep == Sweep::down ? G - 1 : 0)) continue;
      const T solved = from_lane(divide(x), s, G);
      if (terms >> s & 1) x = minus_product(x, row[s], solved);
    }
  }
  return divide(x);
}

/// Solves with the lower triangle (down) or the upper one (up) of order n. `unit` and `bound`, which is no less than n,
/// are the same in the whole warp; a bound of 0 leaves only the diagonal. Lane t gives row t and b(t), and gets x(t).
template <Sweep sweep, class T, int G>
__device__ T substitute_in_lanes(const T (&row)[G], const Diagonal<T>& diagonal, bool unit, int n, int bound, T x) {
  if (unit) return substitute_with<sweep>(row, n, bound, x, [](T y) { return y; });
  if (__builtin_expect(diagonal.all_safe, true)) {
    return substitute_with<sweep>(row, n, bound, x, [&](T y) { return times(y, diagonal.inverse); });
  }
  return substitute_with<sweep>(row, n, bound, x, [&](T y) { return divide_by_any(y, diagonal.value); });
}

}  // namespace getrf::kernels
