// Members of up to 32 rows and columns. Each lies in the registers of G lanes, a row to a lane, and is read once.
// Bands have instances of their own, since their tests would slow the dense members down.
#include "kernels/batched/rescale.cuh"
#include "kernels/common/tiles.cuh"
#include "kernels/panel/pivot_search.cuh"

namespace getrf::kernels {
namespace {

constexpr int small_threads = 128;

/// What fits in a multiprocessor's registers, with a row and 56 more for each thread.
template <class T, int G>
constexpr int small_blocks = std::min<int>(8, 512 / (G * sizeof(T) / 4 + 56));

template <int G>
__device__ unsigned group_max(unsigned x) {
#pragma unroll
  for (int gap = G / 2; gap > 0; gap /= 2) x = max(x, __shfl_xor_sync(all_lanes, x, gap));
  return x;
}
template <>
__device__ unsigned group_max<warp_size>(unsigned x) {
  return warp_max(x);
}

/// Of the lanes that lead by the high word, the best by the low word and then by position.
template <int G>
__device__ __noinline__ unsigned break_tie(bool leading, unsigned low, int position) {
  leading &= low == group_max<G>(leading ? low : 0);
  const unsigned earliness = leading ? ~static_cast<unsigned>(position) : 0;
  leading &= earliness == group_max<G>(earliness);
  return group_ballot<G>(leading);
}

/// The lane of the group that holds the pivot row.
template <int G>
__device__ int pivot_lane(PivotKey key, int position) {
  const unsigned high = group_max<G>(key.high);
  unsigned leaders = group_ballot<G>(key.high == high);
  const bool tied = high != 0 && (leaders & (leaders - 1)) != 0;
  if (__builtin_expect(__any_sync(all_lanes, tied), false)) leaders = break_tie<G>(key.high == high, key.low, position);
  return 31 - __clz(leaders);
}

/// What lane t knows after the elimination. Rows change places by index only.
template <class T>
struct Eliminated {
  int position;  ///< of the lane's own row; -1 for none
  int pivot;     ///< the row that step t exchanged with row t
  int source;    ///< the lane that holds row t of the factors
  T diagonal;    ///< U(t,t)
};

/// A band's multipliers are stored at once, where their step finds them.
template <bool IsBand, class T, int G>
__device__ Eliminated<T> eliminate(T (&row)[G], const Batch& batch, const MemberOf<T>& p, int steps) {
  const int t = threadIdx.x % G;
  const int most_columns = static_cast<int>(batch.n.value);
  const int most_steps = min(static_cast<int>(batch.m.value), most_columns);
  Eliminated<T> result{t < p.m ? t : -1, t, t, one_if<T>(true)};
#pragma unroll
  for (int j = 0; j < G; ++j) {
    if (j >= most_steps) break;
    const int winner = pivot_lane<G>(key_of(row[j], result.position, j, batch.pivoting), result.position);
    const T pivot = from_lane(row[j], winner, G);
    const int pivot_position = from_lane(result.position, winner, G);
    if (j < steps) result.position = after_exchange(result.position, j, pivot_position);
    if (j < steps && t == j) result = {result.position, pivot_position, winner, pivot};
    const bool below =
        j < steps && result.position > j && (!IsBand || result.position - j <= static_cast<int>(batch.diagonals.kl));
    const T multiplier = scaled_by_pivot(row[j], pivot);
    if (below) row[j] = multiplier;
    if (IsBand && below) p.a[result.position + j * p.lda] = multiplier;
    const int end = IsBand ? min(most_columns, j + 1 + static_cast<int>(batch.diagonals.kv)) : most_columns;
#pragma unroll
    for (int c = j + 1; c < G; ++c) {
      if (c % 8 == 0 && c >= end) break;
      const T u = from_lane(row[c], winner, G);
      if (below) row[c] = minus_product(row[c], multiplier, u);
    }
  }
  return result;
}

/// Solves for columns begin..end-1 of B. Lane t holds row t of op(L U), and row t of P B is row `source` of B.
/// Returns whether the lane's row of X is finite.
template <bool inverting, bool IsBand, class T, int G>
__device__ bool solve_columns(const T (&row)[G], T on_diagonal, int source, bool transposed, const Batch& batch,
                              const MemberOf<T>& p, int begin, int end) {
  const int t = threadIdx.x % G;
  // The zeros of a triangular band must not spread an infinity as NaN.
  const auto bound = [&](int64_t diagonals) { return IsBand && diagonals == 0 ? 0 : static_cast<int>(batch.n.value); };
  const Diagonal<T> diagonal(on_diagonal);
  const Stored<T>* const from = p.b + (transposed ? t : source);
  Stored<T>* const to = p.b + (transposed ? source : t);
  bool finite = true;
#pragma unroll 1
  for (int c = begin; __any_sync(all_lanes, c < end); ++c) {
    const bool present = c < end && t < p.n;
    T x = inverting ? one_if<T>(source == c) : conjugate_if(batch.conjugated, load_if<T>(present, from + c * p.ldb));
    x = substitute_in_lanes<Sweep::down>(row, diagonal, !transposed, p.n, bound(batch.diagonals.kl), x);
    x = substitute_in_lanes<Sweep::up>(row, diagonal, transposed, p.n, bound(batch.diagonals.kv), x);
    __syncwarp();
    if (present) to[c * p.ldb] = conjugate_if(!inverting && batch.conjugated, x);
    if (present) finite &= is_finite(x);
  }
  return finite;
}

template <class T, int G, bool IsBand>
__global__ __launch_bounds__(small_threads, small_blocks<T, G>) void factor_small(const __grid_constant__ Batch batch,
                                                                                  int64_t first_block, bool solves) {
  const int64_t index = (first_block + blockIdx.x) * (small_threads / G) + threadIdx.x / G;
  const MemberOf<T> p = member_of<T>(batch, index);
  if (batch.done_up_to > 0 && __all_sync(all_lanes, p.error == Batch::left_alone)) return;
  const int t = threadIdx.x % G;
  const int steps = min(p.m, p.n);
  // Whether row i, which is -1 for none, has an entry in column c. A band's are from i - left to i + right.
  const auto columns_of = [&](int i, int64_t left, int64_t right) {
    const unsigned in_band =
        first_rows(min(p.n, i + 1 + static_cast<int>(right))) & ~first_rows(i - static_cast<int>(left));
    return [&, i, in_band](int c) { return i >= 0 && (IsBand ? (in_band >> c & 1) != 0 : c < p.n); };
  };
  const auto is_given = columns_of(t < p.m ? t : -1, batch.diagonals.kl, batch.diagonals.ku);
  T row[G];
#pragma unroll
  for (int c = 0; c < G; ++c) row[c] = load_if<T>(is_given(c), p.a + t + c * p.lda);
  if (t < p.m && p.nrhs > 0) asm volatile("prefetch.L1 [%0];" ::"l"(p.b + t));

  const Eliminated<T> result = eliminate<IsBand>(row, batch, p, steps);
  const int info = __ffs(group_ballot<G>(magnitude(result.diagonal) == 0));
  __syncwarp();
  const auto is_due = columns_of(result.position, 0, batch.diagonals.kv);
#pragma unroll
  for (int c = 0; c < G; ++c) {
    if (is_due(c)) p.a[result.position + c * p.lda] = row[c];
  }
  if (t < steps && batch.pivoting) p.ipiv.set(t, result.pivot + 1);
  if (t == 0 && index < batch.count) batch.report(index, p.error != 0 ? p.error : info);

  if (!solves) return;
#pragma unroll
  for (int c = 0; c < G; ++c) row[c] = from_lane(row[c], result.source, G);
  solve_columns<false, IsBand>(row, result.diagonal, result.source, false, batch, p, 0, info == 0 ? p.nrhs : 0);
}

/// The inverse has its own kernel, so that a solve gives no registers to the check of its range.
template <class T, int G, bool inverting, bool IsBand = false>
__global__ __launch_bounds__(small_threads, small_blocks<T, G>) void solve_small(const __grid_constant__ Batch batch,
                                                                                 int64_t first_block, int parts) {
  const Task task((first_block + blockIdx.x) * (small_threads / G) + threadIdx.x / G, parts);
  const MemberOf<T> p = member_of<T>(batch, task.member);
  const int t = threadIdx.x % G;
  const bool present = t < p.n && p.nrhs > 0;
  const int64_t pivot = present ? p.ipiv[t] - 1 : t;
  const bool transposed = !inverting && !IsBand && batch.transposed;
  const Operator<T> a(p, transposed);
  T row[G];
  if constexpr (IsBand) {
    // The lane follows its row of L back through the exchanges, which are not checked yet.
#pragma unroll
    for (int c = G - 1, i = t; c >= 0; i = after_exchange(i, c, from_lane(static_cast<int>(pivot), c, G)), --c)
      row[c] = load_if<T>(i >= 0 && i < p.n && c < p.n && batch.diagonals.holds(i, c), a.at(i, c));
  } else {
#pragma unroll
    for (int c = 0; c < G; ++c) row[c] = load_if<T>(present && c < p.n, a.at(t, c));
  }
  T diagonal = one_if<T>(true);
  if (present) diagonal = *a.at(t, t);

  const bool bad_pivots =
      group_ballot<G>(present && (IsBand ? !batch.allows_pivot(t, pivot, p.n) : pivot < 0 || pivot >= p.n)) != 0;
  const int zero = __ffs(group_ballot<G>(magnitude(diagonal) == 0 && batch.routine != Batch::Routine::getrs));
  const int info = p.error != 0 ? p.error : bad_pivots ? -batch.ipiv.argument : zero;
  if (t == 0 && task.part == 0 && task.member < batch.count && batch.routine != Batch::Routine::gesv) {
    batch.report(task.member, info);
  }

  int source = t;
  for (int s = min(G, static_cast<int>(batch.n.value)) - 1; s >= 0; --s) {
    source = after_exchange(source, s, from_lane(static_cast<int>(pivot), s, G));
  }
  const auto [begin, end] = ColumnShare(task, parts, p.nrhs);
  if (batch.gives_nan(info)) p.fill_with_nan(begin, end, t, G);
  const bool finite = solve_columns<inverting, IsBand>(row, diagonal, source, transposed, batch, p, begin,
                                                       batch.goes_on(info) ? end : 0);
  if (!inverting) return;
  const bool suspect = group_ballot<G>(!finite || !has_safe_reciprocal(diagonal)) != 0;
  __syncwarp();
  if (suspect && info == 0) rescale_columns<T, 1>(batch, task.member, t, G, G);
}

/// Calls launch with the least G that holds a member.
template <int Largest, class Launcher>
cudaError_t with_group_size(const Batch& batch, Launcher launch) {
  const int64_t order = std::max(batch.m.value, batch.n.value);
  if (order <= 4) return launch(std::integral_constant<int, 4>{});
  if (order <= 8) return launch(std::integral_constant<int, 8>{});
  if (order <= 16) return launch(std::integral_constant<int, 16>{});
  return launch(std::integral_constant<int, Largest>{});
}

}  // namespace

template <class T>
cudaError_t factor_small_members(const Queue& queue, const Batch& batch, bool solves) {
  return with_group_size<largest_member_in_lanes<T>>(batch, [&](auto group) {
    const Grid grid{ceil_div(batch.count, small_threads / group), small_threads};
    constexpr int G = decltype(group)::value;
    return launch_batch(queue, grid,
                        batch.is_band ? factor_small<Element<T>, G, true> : factor_small<Element<T>, G, false>, batch,
                        solves);
  });
}

template <class T>
cudaError_t solve_small_members(const Queue& queue, const Batch& batch) {
  return with_group_size<largest_small_member>(batch, [&](auto group) {
    const int parts = small_member_parts(queue, batch, group);
    const Grid grid{ceil_div(batch.count * parts, small_threads / group), small_threads};
    constexpr int G = decltype(group)::value;
    if (batch.is_band) return launch_batch(queue, grid, solve_small<Element<T>, G, false, true>, batch, parts);
    const bool inverting = batch.routine == Batch::Routine::getri;
    return launch_batch(queue, grid, inverting ? solve_small<Element<T>, G, true> : solve_small<Element<T>, G, false>,
                        batch, parts);
  });
}

#define INSTANTIATE(T)                                                            \
  template cudaError_t factor_small_members<T>(const Queue&, const Batch&, bool); \
  template cudaError_t solve_small_members<T>(const Queue&, const Batch&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
