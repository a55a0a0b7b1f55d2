// Sums and maxima along the rows or the columns of a matrix: norms, residuals and their errors.
//
// A reducer has a State that starts as zeros, take(state, A(i,j), i, j), merge(state, other) and store(line, state).
// One block owns each line, so the order of its sum is fixed.
#include <limits>

#include "kernels/common/scalar.cuh"
#include "kernels/elementwise_kernels.hpp"

namespace getrf::kernels {
namespace {

constexpr int threads = 512;

/// A block takes 32 rows, and its warps share the columns; or it takes one column.
template <bool of_rows, class T, class Reducer>
__global__ __launch_bounds__(threads) void reduce_kernel(Matrix<const T> a, Reducer reducer) {
  constexpr int lines = of_rows ? warp_size : 1;
  constexpr int sharers = threads / lines;
  constexpr int loads = sizeof(T) > 8 ? 4 : 8;
  __shared__ typename Reducer::State states[threads];
  const int64_t line = int64_t{blockIdx.x} * lines + threadIdx.x % lines;
  const int64_t length = !of_rows ? a.m : line < a.m ? a.n : 0;
  typename Reducer::State state{};
  const auto entry = [&](int64_t k) { return of_rows ? a.data[line + k * a.ld] : a.data[k + line * a.ld]; };
  const auto take = [&](T x, int64_t k) { reducer.take(state, x, of_rows ? line : k, of_rows ? k : line); };
  int64_t k = threadIdx.x / lines;
  for (; k + (loads - 1) * sharers < length; k += loads * sharers) {
    T entries[loads];
#pragma unroll
    for (int u = 0; u < loads; ++u) entries[u] = entry(k + u * sharers);
#pragma unroll
    for (int u = 0; u < loads; ++u) take(entries[u], k + u * sharers);
  }
  for (; k < length; k += sharers) take(entry(k), k);

  for (int half = threads / 2; half >= lines; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) states[threadIdx.x] = state;
    __syncthreads();
    if (threadIdx.x < half) reducer.merge(state, states[threadIdx.x + half]);
  }
  if (threadIdx.x < lines && length > 0) reducer.store(line, state);
}

template <bool of_rows, class T, class Reducer>
cudaError_t reduce_lines(const Queue& queue, Matrix<const T> a, Reducer reducer) {
  const Grid grid{of_rows ? ceil_div(a.m, warp_size) : a.n, threads};
  return launch(queue, grid, reduce_kernel<of_rows, T, Reducer>, a, reducer);
}

template <class R>
__device__ R max_or_nan(R so_far, R next) {
  return next > so_far || next != next ? next : so_far;
}

template <class T>
struct SumAndMaximum {
  using R = Magnitude<T>;
  struct State {
    R sum;
    R maximum;
  };
  bool moduli;
  int64_t diagonal;
  const R* row_weights;
  R* sums;
  R* maxima;

  __device__ void take(State& state, T entry, int64_t i, int64_t j) const {
    R size = magnitude(entry);
    if constexpr (!std::is_floating_point_v<T>) size = moduli ? hypot(entry.re, entry.im) : size;
    if (row_weights != nullptr) size *= row_weights[i];
    if (i - j <= diagonal) merge(state, {size, size});
  }
  __device__ void merge(State& state, State other) const {
    state = {state.sum + other.sum, max_or_nan(state.maximum, other.maximum)};
  }
  __device__ void store(int64_t line, State state) const {
    sums[line] += state.sum;
    maxima[line] = max_or_nan(maxima[line], state.maximum);
  }
};

template <class T, bool transposed>
struct Residual {
  using R = Magnitude<T>;
  struct State {
    T r;
    R w;
  };
  bool conjugated;
  const T* x;
  T* r;
  R* w;

  __device__ void take(State& state, T entry, int64_t i, int64_t j) const {
    const T factor = x[transposed ? i : j];
    if constexpr (transposed && !std::is_floating_point_v<T>) entry.im = conjugated ? -entry.im : entry.im;
    state = {minus_product(state.r, entry, factor), fma(magnitude(entry), magnitude(factor), state.w)};
  }
  __device__ void merge(State& state, State other) const {
    if constexpr (std::is_floating_point_v<T>) {
      state.r += other.r;
    } else {
      state.r = {state.r.re + other.r.re, state.r.im + other.r.im};
    }
    state.w += other.w;
  }
  __device__ void store(int64_t line, State state) const {
    merge(state, {r[line], w != nullptr ? w[line] : 0});
    r[line] = state.r;
    if (w != nullptr) w[line] = state.w;
  }
};

template <class T>
struct Errors {
  using R = Magnitude<T>;
  struct State {
    R maxima[3];
  };
  Matrix<const T> x;
  Matrix<const R> w;
  R underflow;
  R* errors;

  __device__ void take(State& state, T residual, int64_t i, int64_t j) const {
    const R size = magnitude(residual);
    merge(state,
          {magnitude(x.data[i + j * x.ld]), size, w.data != nullptr ? size / (w.data[i + j * w.ld] + underflow) : 0});
  }
  __device__ void merge(State& state, State other) const {
    for (int k = 0; k < 3; ++k) state.maxima[k] = max_or_nan(state.maxima[k], other.maxima[k]);
  }
  __device__ void store(int64_t line, State state) const {
    for (int k = 0; k < 3; ++k) errors[3 * line + k] = state.maxima[k];
  }
};

}  // namespace

template <class T>
cudaError_t reduce(const Queue& queue, bool of_rows, bool moduli, int64_t diagonal, const RealOf<T>* row_weights,
                   Matrix<const T> a, RealOf<T>* sums, RealOf<T>* maxima) {
  const SumAndMaximum<Element<T>> reducer{moduli, diagonal, row_weights, sums, maxima};
  return of_rows ? reduce_lines<true>(queue, on_device(a), reducer) : reduce_lines<false>(queue, on_device(a), reducer);
}

template <class T>
cudaError_t residual(const Queue& queue, bool transposed, bool conjugated, Matrix<const T> a, const T* x, T* r,
                     RealOf<T>* w) {
  using E = Element<T>;
  const auto* const from = reinterpret_cast<const E*>(x);
  auto* const to = reinterpret_cast<E*>(r);
  return transposed ? reduce_lines<false>(queue, on_device(a), Residual<E, true>{conjugated, from, to, w})
                    : reduce_lines<true>(queue, on_device(a), Residual<E, false>{false, from, to, w});
}

template <class T>
cudaError_t measure_errors(const Queue& queue, Matrix<const T> x, Matrix<const T> r, Matrix<const RealOf<T>> w,
                           RealOf<T>* errors) {
  const auto underflow = static_cast<RealOf<T>>(x.m + 1) * std::numeric_limits<RealOf<T>>::min();
  return reduce_lines<false>(queue, on_device(r), Errors<Element<T>>{on_device(x), w, underflow, errors});
}

#define INSTANTIATE(T)                                                                                          \
  template cudaError_t reduce(const Queue&, bool, bool, int64_t, const RealOf<T>*, Matrix<const T>, RealOf<T>*, \
                              RealOf<T>*);                                                                      \
  template cudaError_t residual(const Queue&, bool, bool, Matrix<const T>, const T*, T*, RealOf<T>*);           \
  template cudaError_t measure_errors(const Queue&, Matrix<const T>, Matrix<const T>, Matrix<const RealOf<T>>,  \
                                      RealOf<T>*);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
