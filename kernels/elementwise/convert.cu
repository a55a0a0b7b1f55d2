// Copies that scale, change the precision, or take magnitudes.
#include "kernels/common/scalar.cuh"
#include "kernels/elementwise_kernels.hpp"

namespace getrf::kernels {
namespace {

constexpr int threads = 256;
constexpr int columns_per_thread = 8;

/// Calls store(from(i, j), i, j), once the thread's loads are all under way.
template <class From, class Store>
__global__ __launch_bounds__(threads) void map_kernel(Matrix<const From> from, Store store) {
  const auto blocks_down = static_cast<unsigned>(ceil_div(from.m, threads));
  const int64_t i = int64_t{blockIdx.x % blocks_down} * threads + threadIdx.x;
  const int64_t left = int64_t{blockIdx.x / blocks_down} * columns_per_thread;
  if (i >= from.m) return;
  From entries[columns_per_thread];
#pragma unroll
  for (int k = 0; k < columns_per_thread; ++k) {
    if (left + k < from.n) entries[k] = from.data[i + (left + k) * from.ld];
  }
#pragma unroll
  for (int k = 0; k < columns_per_thread; ++k) {
    if (left + k < from.n) store(entries[k], i, left + k);
  }
}

template <class From, class Store>
cudaError_t map(const Queue& queue, Matrix<const From> from, Store store) {
  const Grid grid{ceil_div(from.m, threads) * ceil_div(from.n, columns_per_thread), threads};
  return launch(queue, grid, map_kernel<From, Store>, from, store);
}

template <class R, class To>
struct StoreScaled {
  const R* rows;
  const R* columns;
  bool add;
  Matrix<To> to;

  template <class From>
  __device__ void operator()(From entry, int64_t i, int64_t j) const {
    const R row = rows != nullptr ? rows[i] : 1;
    const R column = columns != nullptr ? columns[j] : 1;
    if (add && column == 0) return;
    To& target = to.data[i + j * to.ld];
    const To old = add ? target : To{};
    const auto part = [&](R from, auto before) {
      const R scaled = (row > 1) != (column > 1) ? from * (row * column)
                       : column > row            ? from * column * row
                                                 : from * row * column;
      return static_cast<decltype(before)>(add ? before + scaled : scaled);
    };
    if constexpr (std::is_floating_point_v<To>) {
      target = part(entry, old);
    } else {
      target = {part(entry.re, old.re), part(entry.im, old.im)};
    }
  }
};

template <class R>
struct StoreMagnitude {
  R factor;
  Matrix<R> to;

  template <class From>
  __device__ void operator()(From entry, int64_t i, int64_t j) const {
    to.data[i + j * to.ld] = factor * magnitude(entry);
  }
};

}  // namespace

template <class R, class From, class To>
cudaError_t convert(const Queue& queue, const R* row_scales, const R* column_scales, bool add, Matrix<const From> from,
                    Matrix<To> to) {
  return map(queue, on_device(from), StoreScaled<R, Element<To>>{row_scales, column_scales, add, on_device(to)});
}

template <class T>
cudaError_t magnitudes(const Queue& queue, RealOf<T> factor, Matrix<const T> from, Matrix<RealOf<T>> to) {
  return map(queue, on_device(from), StoreMagnitude<RealOf<T>>{factor, to});
}

#define INSTANTIATE_CONVERT(R, From, To) \
  template cudaError_t convert(const Queue&, const R*, const R*, bool, Matrix<const From>, Matrix<To>);
#define INSTANTIATE(T)                 \
  INSTANTIATE_CONVERT(RealOf<T>, T, T) \
  template cudaError_t magnitudes(const Queue&, RealOf<T>, Matrix<const T>, Matrix<RealOf<T>>);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)
INSTANTIATE_CONVERT(double, double, float)
INSTANTIATE_CONVERT(double, float, double)
INSTANTIATE_CONVERT(double, std::complex<double>, std::complex<float>)
INSTANTIATE_CONVERT(double, std::complex<float>, std::complex<double>)

}  // namespace getrf::kernels
