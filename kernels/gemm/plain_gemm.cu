// C -= op(A) B without tensor cores, with each entry's terms in the order of the inner index. Where FP64 is slow, such
// a kernel reaches the full rate.
#include "kernels/common/scalar.cuh"
#include "kernels/gemm/integer_layout.cuh"
#include "kernels/ordered_kernels.hpp"

namespace getrf::kernels {
namespace {

constexpr int side = 64;   // of a block's square of C
constexpr int lanes = 16;  // threads along each side, and the depth of a step
constexpr int own = side / lanes;

template <class T>
__global__ __launch_bounds__(lanes* lanes) void plain_gemm_kernel(OperandForm form, Matrix<const T> a,
                                                                  Matrix<const T> b, Matrix<T> c,
                                                                  integer::Verdicts only) {
  __shared__ T a_part[lanes][side];
  __shared__ T b_part[side][lanes];
  const int64_t top = blockIdx.x % ceil_div(c.m, side) * side;
  const int64_t left = blockIdx.x / ceil_div(c.m, side) * side;
  const auto refused = [&](int j) { return only.tiles == nullptr ? all_lanes : only.refused(top, left + j); };
  if ((refused(0) | refused(warp_size)) == 0) return;
  const auto entry_of_a = [&](int64_t i, int64_t h) {
    if (form == OperandForm::plain) return a.data[i + h * a.ld];
    T entry = a.data[h + i * a.ld];
    if constexpr (!std::is_floating_point_v<T>) {
      if (form == OperandForm::conjugate_transposed) entry.im = -entry.im;
    }
    return entry;
  };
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
  for (int64_t first = 0; first < b.m; first += lanes) {
    for (int i = x, j = y; i < side; i += lanes, j += lanes) {
      a_part[y][i] = top + i < c.m && first + y < b.m ? entry_of_a(top + i, first + y) : T{};
      b_part[j][x] = left + j < c.n && first + x < b.m ? b.data[first + x + (left + j) * b.ld] : T{};
    }
    __syncthreads();
#pragma unroll 2
    for (int h = 0; h < lanes; ++h) {
      for_each_entry([&](T& entry, int i, int j) { entry = minus_product(entry, a_part[h][i], b_part[j][h]); });
    }
    __syncthreads();
  }
  for_each_entry([&](const T& entry, int i, int j) {
    if (top + i < c.m && left + j < c.n && (refused(j) & 1) != 0) c.data[top + i + (left + j) * c.ld] = entry;
  });
}

template <class T>
cudaError_t launch_squares(const Queue& queue, OperandForm form, Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
                           integer::Verdicts only) {
  return launch(queue, {ceil_div(c.m, side) * ceil_div(c.n, side), lanes * lanes}, plain_gemm_kernel<Element<T>>, form,
                on_device(a), on_device(b), on_device(c), only);
}

}  // namespace

template <class T>
cudaError_t plain_ordered_gemm(const Queue& queue, OperandForm form, Matrix<const T> a, Matrix<const T> b,
                               Matrix<T> c) {
  return launch_squares(queue, form, a, b, c, {});
}

template <class T>
cudaError_t integer::plain_gemm_refused(const Queue& queue, Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
                                        Verdicts verdicts) {
  return launch_squares(queue, OperandForm::plain, a, b, c, verdicts);
}

#define INSTANTIATE(T)                                                                                             \
  template cudaError_t plain_ordered_gemm(const Queue&, OperandForm, Matrix<const T>, Matrix<const T>, Matrix<T>); \
  template cudaError_t integer::plain_gemm_refused(const Queue&, Matrix<const T>, Matrix<const T>, Matrix<T>, Verdicts);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
