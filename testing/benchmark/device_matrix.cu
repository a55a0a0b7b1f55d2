#include <algorithm>
#include <array>

#include "testing/benchmark/compensated_sum.cuh"
#include "testing/benchmark/device_matrix.hpp"
#include "testing/testers/cuda_support.hpp"
#include "testing/testers/random.hpp"

namespace getrf::benchmark {
namespace {

using testers::RandomColumn;
using testers::Real;
using testers::Seed;

constexpr int block_size = 128;

/// Kernels see an entry as one real number or two.
template <class T>
constexpr int reals = sizeof(T) / sizeof(Real<T>);

template <class T>
__device__ Real<T>* column_of(const DeviceMatrix<T>& a, int64_t j) {
  if (a.count == 1) return reinterpret_cast<Real<T>*>(a.parts[0] + j * a.ld);
  const int64_t block = j / a.nb;
  return reinterpret_cast<Real<T>*>(a.parts[block % a.count] + (block / a.count * a.nb + j % a.nb) * a.ld);
}

/// One block for each column.
template <class T>
__global__ void fill_kernel(const __grid_constant__ DeviceMatrix<T> a, bool integers) {
  const RandomColumn random(Seed::matrix, blockIdx.x);
  Real<T>* column = column_of(a, blockIdx.x);
  for (int64_t k = threadIdx.x; k < a.m * reals<T>; k += block_size) {
    const double uniform = random.uniform(k / reals<T>, static_cast<int>(k % reals<T>));
    column[k] = static_cast<Real<T>>(integers ? floor(9 * uniform) - 4 : uniform);
  }
}

template <class T>
__device__ double entry(Operand operand, const DeviceMatrix<T>& a, int64_t i, int64_t j, int part) {
  if (operand == Operand::original) return static_cast<Real<T>>(RandomColumn(Seed::matrix, j).uniform(i, part));
  if (operand == Operand::transposed) return static_cast<Real<T>>(RandomColumn(Seed::matrix, i).uniform(j, part));
  const Real<T>* const held = column_of(a, j) + i * reals<T>;
  if (operand == Operand::magnitudes) return part == 0 ? hypot(double{held[0]}, reals<T> == 2 ? held[1] : 0.0) : 0;
  if (operand == Operand::lower && j == i) return part == 0 ? 1 : 0;
  if (operand != Operand::held && (operand == Operand::lower ? j > i : j < i)) return 0;
  return held[part];
}

/// One thread for each row. All walk the columns in step, so that their loads coalesce.
template <class T, Operand operand>
__global__ void multiply_kernel(const __grid_constant__ DeviceMatrix<T> a, int64_t rows, int64_t columns,
                                const double2* x, double2* y) {
  const int64_t i = int64_t{blockIdx.x} * block_size + threadIdx.x;
  if (i >= rows) return;
  Sum re;
  Sum im;
#pragma unroll 8
  for (int64_t j = 0; j < columns; ++j) {
    const double entry_re = entry(operand, a, i, j, 0);
    re.add_product(entry_re, x[j].x);
    if constexpr (reals<T> == 2) {
      const double entry_im = entry(operand, a, i, j, 1);
      re.add_product(-entry_im, x[j].y);
      im.add_product(entry_re, x[j].y);
      im.add_product(entry_im, x[j].x);
    }
  }
  y[i] = {re.total, im.total};
}

template <class T>
void fill(const DeviceMatrix<T>& a, bool integers) {
  fill_kernel<<<static_cast<unsigned>(a.n), block_size>>>(a, integers);
  testers::require_cuda(cudaGetLastError(), "fill_kernel");
  testers::wait_for_device();
}

}  // namespace

template <class T>
void fill_random(const DeviceMatrix<T>& a) {
  fill(a, false);
}

template <class T>
void fill_integers(const DeviceMatrix<T>& a) {
  fill(a, true);
}

template <class T>
Vector multiply(Operand operand, const DeviceMatrix<T>& a, const Vector& x) {
  const int64_t rows = operand == Operand::upper ? std::min(a.m, a.n) : a.m;
  const auto device_x = testers::cuda_array<Vector::value_type>(x.size());
  const auto device_y = testers::cuda_array<Vector::value_type>(rows);
  testers::cuda_copy(x.data(), x.size(), device_x.get());
  const auto kernel = std::array{multiply_kernel<T, Operand::original>, multiply_kernel<T, Operand::transposed>,
                                 multiply_kernel<T, Operand::held>,     multiply_kernel<T, Operand::magnitudes>,
                                 multiply_kernel<T, Operand::lower>,    multiply_kernel<T, Operand::upper>}
                          .at(static_cast<size_t>(operand));
  kernel<<<static_cast<unsigned>((rows + block_size - 1) / block_size), block_size>>>(
      a, rows, std::ssize(x), reinterpret_cast<const double2*>(device_x.get()),
      reinterpret_cast<double2*>(device_y.get()));
  testers::require_cuda(cudaGetLastError(), "multiply_kernel");
  Vector y(rows);
  testers::cuda_copy(device_y.get(), y.size(), y.data());
  return y;
}

#define GETRF_INSTANTIATE(T)                           \
  template void fill_random(const DeviceMatrix<T>&);   \
  template void fill_integers(const DeviceMatrix<T>&); \
  template Vector multiply(Operand, const DeviceMatrix<T>&, const Vector&);
GETRF_INSTANTIATE(float)
GETRF_INSTANTIATE(double)
GETRF_INSTANTIATE(std::complex<float>)
GETRF_INSTANTIATE(std::complex<double>)

}  // namespace getrf::benchmark
