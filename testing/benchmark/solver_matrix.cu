#include <complex>

#include "testing/benchmark/compensated_sum.cuh"
#include "testing/benchmark/solver_matrix.hpp"
#include "testing/testers/cuda_support.hpp"
#include "testing/testers/random.hpp"

namespace getrf::benchmark {
namespace {

constexpr int threads = 128;

unsigned blocks_for(int64_t count) { return static_cast<unsigned>((count + threads - 1) / threads); }

/// The inverse Fourier transform of the eigenvalues. Those of a real matrix come in conjugate pairs.
__global__ void first_column_kernel(double* column, int64_t n, int parts, double condition, Spectrum spectrum) {
  const int64_t i = int64_t{blockIdx.x} * threads + threadIdx.x;
  if (i >= n) return;
  const testers::RandomColumn random(testers::Seed::matrix, 0);
  const int64_t last = parts == 2 ? n - 1 : n / 2;
  Sum sums[2];
  for (int64_t k = 0; k <= last; ++k) {
    const bool is_real = parts == 1 && (k == 0 || 2 * k == n);
    const double exponent = spectrum == Spectrum::geometric ? static_cast<double>(last - k) / last : k == 0 ? 1 : 0;
    const double modulus = pow(condition, -exponent) * (parts == 1 && !is_real ? 2 : 1) / n;
    double sine, cosine;
    sincospi(2 * (static_cast<double>(i * k % n) / n + (is_real ? 0 : random.uniform(k, 0))), &sine, &cosine);
    sums[0].add_product(modulus, cosine);
    sums[1].add_product(modulus, sine);
  }
  for (int part = 0; part < parts; ++part) column[i * parts + part] = sums[part].total;
}

/// Each further column is the first, rotated down.
__global__ void circulant_kernel(double* a, int64_t length, int parts) {
  const int64_t j = blockIdx.x + 1;
  for (int64_t i = threadIdx.x; i < length; i += threads) a[i + j * length] = a[(i + length - j * parts) % length];
}

template <class T>
constexpr int parts_of = sizeof(T) / sizeof(double);

}  // namespace

template <class T>
void fill_conditioned(T* a, int64_t n, double condition, Spectrum spectrum) {
  auto* const reals = reinterpret_cast<double*>(a);
  first_column_kernel<<<blocks_for(n), threads>>>(reals, n, parts_of<T>, condition, spectrum);
  circulant_kernel<<<static_cast<unsigned>(n - 1), threads>>>(reals, n * parts_of<T>, parts_of<T>);
  testers::require_cuda(cudaGetLastError(), "making a matrix");
  testers::wait_for_device();
}

template void fill_conditioned(double*, int64_t, double, Spectrum);
template void fill_conditioned(std::complex<double>*, int64_t, double, Spectrum);

}  // namespace getrf::benchmark
