// The scales for an inverse in place. One block finds them, since all but the rarest matrices need only the diagonal.
#include "kernels/common/scalar.cuh"
#include "kernels/elementwise_kernels.hpp"

namespace getrf::kernels {
namespace {

constexpr int threads = 1024;

template <class T>
__global__ __launch_bounds__(threads) void inverse_scales_kernel(Matrix<const T> u, T* probe,
                                                                 InverseScales<Magnitude<T>> scales) {
  __shared__ int least;
  __shared__ int largest;
  const auto pivot = [&](int64_t i) { return u.data[i + i * u.ld]; };
  if (threadIdx.x == 0) least = largest = scales.exponent(magnitude(pivot(0)));
  __syncthreads();
  for (int64_t i = threadIdx.x; i < u.n; i += threads) {
    const auto size = magnitude(pivot(i));
    atomicMin(&least, scales.exponent(size));
    atomicMax(&largest, scales.exponent(size));
    scales.set(i, size);
  }
  __syncthreads();
  if (!scales.needs_probe(least, largest)) return;

  // A row keeps these in its scales until they are set.
  auto* const row_maxima = scales.rows;
  auto* const sums = scales.columns;
  for (int64_t i = threadIdx.x; i < u.n; i += threads) {
    sums[i] = scales.probe_entry(i);
    probe[i] = T{sums[i]};
    row_maxima[i] = magnitude(pivot(i));
  }
  for (int64_t k = u.n - 1; k >= 0; --k) {
    __syncthreads();
    const auto sum = sums[k];
    const T solved = quotient(minus_product(probe[k], T{-scales.noise}, T{sum}), pivot(k));
    __syncthreads();
    if (threadIdx.x == 0) scales.set(k, magnitude(pivot(k)), row_maxima[k], sum, least);
    for (int64_t i = threadIdx.x; i < k; i += threads) {
      const T entry = u.data[i + k * u.ld];
      if (magnitude(entry) == 0) continue;
      row_maxima[i] = max(row_maxima[i], magnitude(entry));
      sums[i] += magnitude(entry) * magnitude(solved);
      probe[i] = minus_product(probe[i], entry, solved);
    }
  }
}

}  // namespace

template <class T>
cudaError_t find_inverse_scales(const Queue& queue, Matrix<const T> u, T* probe, InverseScales<RealOf<T>> scales) {
  return launch(queue, {1, threads}, inverse_scales_kernel<Element<T>>, on_device(u),
                reinterpret_cast<Element<T>*>(probe), scales);
}

#define INSTANTIATE(T) \
  template cudaError_t find_inverse_scales(const Queue&, Matrix<const T>, T*, InverseScales<RealOf<T>>);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
