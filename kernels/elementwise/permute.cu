// Permutations as lists of rows: making one from pivots, copying through one, and the identity matrix.
#include <algorithm>
#include <limits>

#include "kernels/common/scalar.cuh"
#include "kernels/solve_kernels.hpp"

namespace getrf::kernels {
namespace {

constexpr int threads = 256;

/// Each thread follows one row back through all the exchanges, so none waits for another.
__global__ __launch_bounds__(threads) void order_kernel(const int64_t* pivots, int count, const int64_t* info,
                                                        int64_t* order) {
  constexpr int batch = 8 * threads;
  constexpr int run = 16;
  __shared__ __align__(16) int partner[batch];
  const int own = blockIdx.x * threads + threadIdx.x;
  const bool refused = *info != 0;
  int row = own;
  for (int first = (count - 1) / batch * batch; first >= 0 && !refused; first -= batch) {
    __syncthreads();
#pragma unroll
    for (int part = 0; part < batch; part += threads) {
      const int k = first + part + threadIdx.x;
      partner[k - first] = k < count ? static_cast<int>(pivots[k]) : k;
    }
    __syncthreads();
    for (int i = (min(batch, count - first) - 1) / run * run; i >= 0; i -= run) {
      // Few runs of exchanges touch the row, and the tests for that do not wait for each other.
      bool touched = static_cast<unsigned>(row - first - i) < run;
#pragma unroll
      for (int k = 0; k < run; ++k) touched |= partner[i + k] == row;
      if (!touched) continue;
#pragma unroll
      for (int k = i + run - 1; k >= i; --k) row = row == first + k ? partner[k] : row == partner[k] ? first + k : row;
    }
  }
  if (own < count) order[own] = refused ? -1 : row;
}

/// Calls visit(i, j) for the thread's share of an m x n matrix, in a launch of grid_over's.
template <class Visit>
__device__ void for_each_entry(int64_t m, int64_t n, Visit visit) {
  const int64_t stride = gridDim.x * static_cast<int64_t>(threads);
  for (int64_t k = blockIdx.x * static_cast<int64_t>(threads) + threadIdx.x; k < m * n; k += stride) {
    visit(k % m, k / m);
  }
}

Grid grid_over(int64_t m, int64_t n) {
  constexpr int64_t most_blocks = 1 << 16;
  return {std::min(ceil_div(m * n, threads), most_blocks), threads};
}

/// A T with the alignment of its real type.
template <class T>
struct Unaligned {
  using Real = decltype(std::real(T{}));
  Real parts[sizeof(T) / sizeof(Real)];
};

template <class T>
__global__ __launch_bounds__(threads) void permute_kernel(Indirect indirect, const int64_t* order, Matrix<const T> from,
                                                          Matrix<T> to) {
  if (order[0] < 0) return;
  for_each_entry(to.m, to.n, [&](int64_t i, int64_t j) {
    const int64_t source_row = indirect == Indirect::source_row ? order[i] : i;
    const int64_t row = indirect == Indirect::target_row ? order[i] : i;
    const int64_t column = indirect == Indirect::target_column ? order[j] : j;
    to.data[row + column * to.ld] = from.data[source_row + j * from.ld];
  });
}

template <class T>
__global__ __launch_bounds__(threads) void identity_kernel(Matrix<T> a) {
  for_each_entry(a.m, a.n, [&](int64_t i, int64_t j) { a.data[i + j * a.ld] = i == j ? T{1} : T{}; });
}

}  // namespace

cudaError_t order_rows(const Queue& queue, Exchanges pivots, const int64_t* info, int64_t* order) {
  if (pivots.count > std::numeric_limits<int>::max() / 2) return cudaErrorInvalidValue;
  return launch(queue, {ceil_div(pivots.count, threads), threads}, order_kernel, pivots.rows,
                static_cast<int>(pivots.count), info, order);
}

template <class T>
cudaError_t permute(const Queue& queue, Indirect indirect, const int64_t* order, Matrix<const T> from, Matrix<T> to) {
  using U = Unaligned<T>;
  return launch(queue, grid_over(to.m, to.n), permute_kernel<U>, indirect, order,
                Matrix<const U>{reinterpret_cast<const U*>(from.data), from.m, from.n, from.ld},
                Matrix<U>{reinterpret_cast<U*>(to.data), to.m, to.n, to.ld});
}

template <class T>
cudaError_t set_identity(const Queue& queue, Matrix<T> a) {
  return launch(queue, grid_over(a.m, a.n), identity_kernel<Element<T>>, on_device(a));
}

#define INSTANTIATE(T)                                                                              \
  template cudaError_t permute(const Queue&, Indirect, const int64_t*, Matrix<const T>, Matrix<T>); \
  template cudaError_t set_identity(const Queue&, Matrix<T>);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
