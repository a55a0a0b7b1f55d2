// Members of up to two rows and columns, each in the registers of one thread. Larger ones would store too many partial
// sectors that way.
#include "kernels/batched/rescale.cuh"
#include "kernels/panel/pivot_search.cuh"

namespace getrf::kernels {
namespace {

constexpr int tiny_threads = 128;

/// A column of a member, or its pivots.
template <class T>
struct alignas(std::min<size_t>(2 * sizeof(T), 16)) Pair {
  T top;
  T bottom;

  __device__ Pair exchanged_if(bool exchanged) const { return exchanged ? Pair{bottom, top} : *this; }

  /// Stores set the pace, so both go together where they can.
  template <class Target>
  __device__ void store(Target* to, int rows) const {
    if (rows == 2 && reinterpret_cast<uintptr_t>(to) % alignof(Pair) == 0) {
      *reinterpret_cast<Pair*>(to) = *this;
      return;
    }
    if (rows > 0) to[0] = top;
    if (rows > 1) to[1] = bottom;
  }
};

template <class T>
struct TinyMatrix {
  Pair<T> left;
  Pair<T> right;

  __device__ TinyMatrix(const Operator<T>& a, int m, int n)
      : left{load_if<T>(n > 0, a.at(0, 0)), load_if<T>(m > 1, a.at(1, 0))},
        right{load_if<T>(n > 1, a.at(0, 1)), load_if<T>(m > 1 && n > 1, a.at(1, 1))} {}

  /// Of two rows. Returns whether they have changed places.
  __device__ bool eliminate(bool pivoting) {
    const bool exchanged = beats(key_of(left.bottom, 1, 0, pivoting), 1, key_of(left.top, 0, 0, pivoting), 0);
    left = left.exchanged_if(exchanged);
    right = right.exchanged_if(exchanged);
    left.bottom = scaled_by_pivot(left.bottom, left.top);
    right.bottom = minus_product(right.bottom, left.bottom, right.top);
    return exchanged;
  }

  __device__ int first_zero_pivot(int steps) const {
    return steps > 0 && magnitude(left.top) == 0 ? 1 : steps > 1 && magnitude(right.bottom) == 0 ? 2 : 0;
  }

  /// Solves with op(L U) of order n, which this holds.
  __device__ Pair<T> substitute(Pair<T> x, int n, bool transposed) const {
    const auto divide = [](T y, T pivot) {
      const T product = times(y, reciprocal(pivot));
      return __builtin_expect(has_safe_reciprocal(pivot), true) ? product : divide_by_any(y, pivot);
    };
    if (transposed) x.top = divide(x.top, left.top);
    if (n > 1) {
      x.bottom = divide(minus_product(x.bottom, left.bottom, x.top), right.bottom);
      x.top = minus_product(x.top, right.top, x.bottom);
    }
    if (!transposed) x.top = divide(x.top, left.top);
    return x;
  }

  /// For columns begin..end-1 of B. Returns whether the first row is finite.
  template <bool inverting>
  __device__ bool solve(const Batch& batch, const MemberOf<T>& p, bool exchanged, int begin, int end) const {
    const bool transposed = !inverting && batch.transposed;
    const bool conjugated = !inverting && batch.conjugated;
    const auto conjugate = [&](Pair<T> x) {
      return Pair<T>{conjugate_if(conjugated, x.top), conjugate_if(conjugated, x.bottom)};
    };
    bool finite = true;
#pragma unroll 1
    for (int c = begin; c < end; ++c) {
      Stored<T>* const b = p.b + c * p.ldb;
      Pair<T> x{one_if<T>(c == 0), one_if<T>(c == 1)};
      if (!inverting) x = conjugate({b[0], load_if<T>(p.n > 1, b + 1)});
      x = substitute(x.exchanged_if(exchanged && !transposed), p.n, transposed);
      conjugate(x.exchanged_if(exchanged && transposed)).store(b, p.n);
      finite &= is_finite(x.top);
    }
    return finite;
  }
};

template <class T>
__global__ __launch_bounds__(tiny_threads) void factor_tiny(const __grid_constant__ Batch batch, int64_t first_block,
                                                            bool solves) {
  const int64_t index = (first_block + blockIdx.x) * tiny_threads + threadIdx.x;
  if (index >= batch.count) return;
  const MemberOf<T> p = member_of<T>(batch, index);
  const int steps = min(p.m, p.n);
  TinyMatrix<T> lu(Operator<T>(p, false), p.m, p.n);
  if (p.nrhs > 0) asm volatile("prefetch.L1 [%0];" ::"l"(p.b));
  const bool exchanged = p.m > 1 && lu.eliminate(batch.pivoting);
  lu.left.store(p.a, p.m);
  if (p.n > 1) lu.right.store(p.a + p.lda, p.m);
  if (batch.pivoting && p.ipiv.width == 4) Pair<int>{1 + exchanged, 2}.store(static_cast<int*>(p.ipiv.data), steps);
  if (batch.pivoting && p.ipiv.width == 8) {
    Pair<int64_t>{1 + exchanged, 2}.store(static_cast<int64_t*>(p.ipiv.data), steps);
  }
  const int info = p.error != 0 ? p.error : lu.first_zero_pivot(steps);
  batch.info.set(index, info);
  if (solves && info == 0) lu.template solve<false>(batch, p, exchanged, 0, p.nrhs);
}

template <class T, bool inverting>
__global__ __launch_bounds__(tiny_threads) void solve_tiny(const __grid_constant__ Batch batch, int64_t first_block,
                                                           int parts) {
  const Task task((first_block + blockIdx.x) * tiny_threads + threadIdx.x, parts);
  if (task.member >= batch.count) return;
  const MemberOf<T> p = member_of<T>(batch, task.member);
  const int n = p.nrhs > 0 ? p.n : 0;
  const TinyMatrix<T> lu(Operator<T>(p, batch.transposed), n, n);
  bool bad_pivots = false;
  bool exchanged = false;
#pragma unroll
  for (int j = 0; j < largest_tiny_member; ++j) {
    const int64_t pivot = j < n ? p.ipiv[j] - 1 : j;
    bad_pivots |= j < n && !batch.allows_pivot(j, pivot, n);
    exchanged ^= pivot != j;
  }
  const int zero = batch.routine != Batch::Routine::getrs ? lu.first_zero_pivot(n) : 0;
  const int info = p.error != 0 ? p.error : bad_pivots ? -batch.ipiv.argument : zero;
  if (task.part == 0 && batch.routine != Batch::Routine::gesv) batch.report(task.member, info);
  const auto [begin, end] = ColumnShare(task, parts, p.nrhs);
  if (!batch.goes_on(info)) {
    if (batch.gives_nan(info)) p.fill_with_nan(begin, end, 0, 1);
    return;
  }
  const bool finite = lu.template solve<inverting>(batch, p, exchanged, begin, end);
  if (!inverting || n < 2) return;
  if (!finite || !has_safe_reciprocal(lu.left.top) || !has_safe_reciprocal(lu.right.bottom)) {
    rescale_columns<T, 1>(batch, task.member, 0, 2, 1);
  }
}

}  // namespace

template <class T>
cudaError_t factor_tiny_members(const Queue& queue, const Batch& batch, bool solves) {
  const Grid grid{ceil_div(batch.count, tiny_threads), tiny_threads};
  return launch_batch(queue, grid, factor_tiny<Element<T>>, batch, solves);
}

template <class T>
cudaError_t solve_tiny_members(const Queue& queue, const Batch& batch) {
  const int parts = small_member_parts(queue, batch, 1);
  const Grid grid{ceil_div(batch.count * parts, tiny_threads), tiny_threads};
  const bool inverting = batch.routine == Batch::Routine::getri;
  return launch_batch(queue, grid, inverting ? solve_tiny<Element<T>, true> : solve_tiny<Element<T>, false>, batch,
                      parts);
}

#define INSTANTIATE(T)                                                           \
  template cudaError_t factor_tiny_members<T>(const Queue&, const Batch&, bool); \
  template cudaError_t solve_tiny_members<T>(const Queue&, const Batch&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
