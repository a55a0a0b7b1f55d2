// info and ipiv, as LAPACK's callers expect them.
#include <algorithm>

#include "kernels/common/launch.cuh"
#include "kernels/common/scalar.cuh"
#include "kernels/solve_kernels.hpp"

namespace getrf::kernels {
namespace {

constexpr int threads = 1024;

template <class T>
__global__ __launch_bounds__(threads) void zero_pivot_kernel(const T* diagonal, int64_t stride, int64_t count,
                                                             int64_t offset, int64_t* info) {
  __shared__ long long first_zero;
  if (threadIdx.x == 0) first_zero = count;
  __syncthreads();
  int64_t mine = count;
#pragma unroll 8
  for (int64_t i = threadIdx.x; i < count; i += threads) {
    if (magnitude(diagonal[i * stride]) == 0) mine = min(mine, i);
  }
  if (mine < count) atomicMin(&first_zero, mine);
  __syncthreads();
  if (threadIdx.x == 0 && first_zero < count && *info == 0) *info = offset + first_zero + 1;
}

template <class Int>
__global__ void export_kernel(const int64_t* from, int64_t count, int64_t addend, Int* to) {
  const int64_t i = blockIdx.x * static_cast<int64_t>(threads) + threadIdx.x;
  if (i < count) to[i] = static_cast<Int>(from[i] + addend);
}

template <class Int>
__global__ __launch_bounds__(threads) void import_kernel(const Int* __restrict__ ipiv, Exchanges pivots, int64_t* info,
                                                         int64_t bad_pivots) {
  bool bad = false;
#pragma unroll 8
  for (int64_t i = threadIdx.x; i < pivots.count; i += threads) {
    const int64_t row = ipiv[i];
    bad |= row < 1 || row > pivots.count;
    pivots.rows[i] = bad ? i : row - 1;
  }
  bad = __syncthreads_or(bad);
  if (threadIdx.x == 0) *info = bad ? bad_pivots : 0;
}

}  // namespace

template <class T>
cudaError_t find_zero_pivot(const Queue& queue, Matrix<const T> a, int64_t offset, int64_t* info) {
  return launch(queue, {1, threads}, zero_pivot_kernel<Element<T>>, on_device(a).data, a.ld + 1, std::min(a.m, a.n),
                offset, info);
}

cudaError_t export_integers(const Queue& queue, const int64_t* from, int64_t count, int64_t addend, void* to,
                            int width) {
  const Grid grid{ceil_div(count, threads), threads};
  return width == sizeof(int32_t)
             ? launch(queue, grid, export_kernel<int32_t>, from, count, addend, static_cast<int32_t*>(to))
             : launch(queue, grid, export_kernel<int64_t>, from, count, addend, static_cast<int64_t*>(to));
}

cudaError_t import_pivots(const Queue& queue, const void* ipiv, int width, Exchanges pivots, int64_t* info,
                          int64_t bad_pivots) {
  const Grid grid{1, threads};
  return width == sizeof(int32_t)
             ? launch(queue, grid, import_kernel<int32_t>, static_cast<const int32_t*>(ipiv), pivots, info, bad_pivots)
             : launch(queue, grid, import_kernel<int64_t>, static_cast<const int64_t*>(ipiv), pivots, info, bad_pivots);
}

#define INSTANTIATE(T) template cudaError_t find_zero_pivot(const Queue&, Matrix<const T>, int64_t, int64_t*);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
