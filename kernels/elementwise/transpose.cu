// A transposing copy, through shared memory so that both sides are read and written along their columns.
#include "kernels/common/scalar.cuh"
#include "kernels/solve_kernels.hpp"

namespace getrf::kernels {
namespace {

constexpr int threads = 256;

template <class T>
__global__ __launch_bounds__(threads) void transpose_kernel(bool conjugated, Matrix<const T> from, Matrix<T> to) {
  __shared__ T tile[warp_size][warp_size + 1];
  const int64_t top = blockIdx.x % ceil_div(to.m, warp_size) * warp_size;
  const int64_t left = blockIdx.x / ceil_div(to.m, warp_size) * warp_size;
  const int lane = threadIdx.x % warp_size;
  for (int k = threadIdx.x / warp_size; k < warp_size; k += threads / warp_size) {
    if (left + lane < to.n && top + k < to.m) tile[k][lane] = from.data[left + lane + (top + k) * from.ld];
  }
  __syncthreads();
  for (int k = threadIdx.x / warp_size; k < warp_size; k += threads / warp_size) {
    if (top + lane >= to.m || left + k >= to.n) continue;
    T entry = tile[lane][k];
    if constexpr (!std::is_floating_point_v<T>) entry.im = conjugated ? -entry.im : entry.im;
    to.data[top + lane + (left + k) * to.ld] = entry;
  }
}

}  // namespace

template <class T>
cudaError_t transpose(const Queue& queue, bool conjugated, Matrix<const T> from, Matrix<T> to) {
  const Grid grid{ceil_div(to.m, warp_size) * ceil_div(to.n, warp_size), threads};
  return launch(queue, grid, transpose_kernel<Element<T>>, conjugated, on_device(from), on_device(to));
}

#define INSTANTIATE(T) template cudaError_t transpose(const Queue&, bool, Matrix<const T>, Matrix<T>);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
