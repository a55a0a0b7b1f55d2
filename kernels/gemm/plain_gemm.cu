// C -= A B on the tiles that the guard refused, without tensor cores. It is for cards on which integer products pay
// because FP64 is slow, and there a plain kernel reaches the full rate.
#include "kernels/common/scalar.cuh"
#include "kernels/gemm/integer_layout.cuh"

namespace getrf::kernels::integer {
namespace {

constexpr int side = 64;   // of a block's square of C
constexpr int lanes = 16;  // threads along each side, and the depth of a step
constexpr int own = side / lanes;

template <class T>
__global__ __launch_bounds__(lanes* lanes) void plain_gemm_kernel(Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
                                                                  Verdicts verdicts) {
  __shared__ T a_part[lanes][side];
  __shared__ T b_part[side][lanes];
  const int64_t top = blockIdx.x % ceil_div(c.m, side) * side;
  const int64_t left = blockIdx.x / ceil_div(c.m, side) * side;
  if (!verdicts.at(top / tile, left / tile)) return;
  const int x = static_cast<int>(threadIdx.x % lanes);
  const int y = static_cast<int>(threadIdx.x / lanes);
  T sum[own][own] = {};
  const auto for_each_entry = [&](auto visit) {
#pragma unroll
    for (int e = 0; e < own * own; ++e) visit(sum[e % own][e / own], x + e % own * lanes, y + e / own * lanes);
  };
  for_each_entry([&](T& entry, int i, int j) {
    if (top + i < c.m && left + j < c.n) entry = c.data[top + i + (left + j) * c.ld];
  });
  for (int64_t first = 0; first < a.n; first += lanes) {
    for (int i = x, j = y; i < side; i += lanes, j += lanes) {
      a_part[y][i] = top + i < c.m && first + y < a.n ? a.data[top + i + (first + y) * a.ld] : T{};
      b_part[j][x] = left + j < c.n && first + x < a.n ? b.data[first + x + (left + j) * b.ld] : T{};
    }
    __syncthreads();
#pragma unroll 2
    for (int h = 0; h < lanes; ++h) {
      for_each_entry([&](T& entry, int i, int j) { entry = minus_product(entry, a_part[h][i], b_part[j][h]); });
    }
    __syncthreads();
  }
  for_each_entry([&](const T& entry, int i, int j) {
    if (top + i < c.m && left + j < c.n) c.data[top + i + (left + j) * c.ld] = entry;
  });
}

}  // namespace

template <class T>
cudaError_t plain_gemm_refused(const Queue& queue, Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
                               Verdicts verdicts) {
  return launch(queue, {ceil_div(c.m, side) * ceil_div(c.n, side), lanes * lanes}, plain_gemm_kernel<Element<T>>,
                on_device(a), on_device(b), on_device(c), verdicts);
}

#define INSTANTIATE(T) \
  template cudaError_t plain_gemm_refused(const Queue&, Matrix<const T>, Matrix<const T>, Matrix<T>, Verdicts);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels::integer
