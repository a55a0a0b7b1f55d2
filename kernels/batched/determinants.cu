#include <array>

#include "kernels/batched/determinants.hpp"
#include "kernels/common/launch.cuh"

namespace getrf::kernels {
namespace {

constexpr int determinant_threads = 128;

/// A member has `lanes` threads: one, or a whole warp.
template <class R, bool is_complex>
__global__ __launch_bounds__(determinant_threads) void multiply_pivots(const Determinants call, int lanes) {
  const int64_t member = blockIdx.x * int64_t{determinant_threads / lanes} + threadIdx.x / lanes;
  const auto lane = static_cast<int>(threadIdx.x % lanes);
  if (member >= call.count) return;
  PivotProduct<is_complex> product = call.product<R, is_complex>(member, lane, lanes);
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    const auto across = [&](auto x) { return __shfl_xor_sync(all_lanes, x, distance); };
    product.multiply({across(product.re), across(product.im), across(product.exponent),
                      across(static_cast<int>(product.is_zero)) != 0});
  }
  if (lane == 0) call.store<R>(member, product);
}

}  // namespace

cudaError_t find_determinants(const Queue& queue, const Determinants& call) {
  const int lanes = call.n > warp_size ? warp_size : 1;
  const std::array by_precision{multiply_pivots<float, false>, multiply_pivots<double, false>,
                                multiply_pivots<float, true>, multiply_pivots<double, true>};
  const Grid grid{ceil_div(call.count * lanes, determinant_threads), determinant_threads};
  return launch(queue, grid, by_precision[call.precision], call, lanes);
}

}  // namespace getrf::kernels
