// A program written for cuSOLVER's 64-bit LU, which knows nothing of libgetrf. Its systems have known pivots and
// solutions, so it passes only with cuSOLVER's answers. With --no-answers it checks only the statuses.
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <numeric>
#include <string_view>
#include <vector>

#include "expect.h"
#include "testing/testers/measures.hpp"

using namespace getrf::testers;

namespace {

bool checks_answers = true;
cudaStream_t stream = nullptr;
cusolverDnHandle_t handle = nullptr;

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& values) : size_(values.size()) {
    EXPECT(cudaMalloc(&data_, size_ * sizeof(T)) == cudaSuccess);
    copy(values.data(), data_);
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { EXPECT(cudaFree(data_) == cudaSuccess); }

  [[nodiscard]] T* data() const { return static_cast<T*>(data_); }
  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> result(size_);
    copy(data_, result.data());
    return result;
  }

 private:
  void copy(const void* from, void* to) const {
    EXPECT(cudaMemcpyAsync(to, from, size_ * sizeof(T), cudaMemcpyDefault, stream) == cudaSuccess);
    EXPECT(cudaStreamSynchronize(stream) == cudaSuccess);
  }

  size_t size_;
  void* data_ = nullptr;
};

template <class T>
constexpr cudaDataType type = pick<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

template <class T>
T entry(Seed seed, int64_t i, int64_t j) {
  const RandomColumn column(seed, j);
  T value = static_cast<Real<T>>(column.uniform(i) - 0.5);
  if constexpr (is_complex<T>) value.imag(static_cast<Real<T>>(column.uniform(i, 1) - 0.5));
  return value;
}

template <class T>
class System {
 public:
  /// Column j is dominated by its entry in row j + shift, counted round.
  System(int64_t n, int64_t shift, cusolverDnParams_t params) : n_(n), params_(params) {
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t i = 0; i < n; ++i) a(i, j) = entry<T>(Seed::matrix, i, j);
      a((j + shift) % n, j) = static_cast<Real<T>>(2 * n);
    }
  }

  T& a(int64_t i, int64_t j) { return a_[i + j * ld_]; }

  void factor(int64_t* ipiv, int expected_info) {
    lu_ = std::make_unique<DeviceArray<T>>(a_);
    size_t device_bytes = 0;
    size_t host_bytes = 0;
    EXPECT(cusolverDnXgetrf_bufferSize(handle, params_, n_, n_, type<T>, lu_->data(), ld_, type<T>, &device_bytes,
                                       &host_bytes) == CUSOLVER_STATUS_SUCCESS);
    const DeviceArray<char> on_device{std::vector<char>(device_bytes + 1)};
    std::vector<char> on_host(host_bytes);
    with_info(expected_info, [&](int* info) {
      return cusolverDnXgetrf(handle, params_, n_, n_, type<T>, lu_->data(), ld_, ipiv, type<T>, on_device.data(),
                              device_bytes, on_host.data(), host_bytes, info);
    });
  }

  void solve(cublasOperation_t op, const int64_t* ipiv) {
    constexpr int64_t nrhs = 3;
    std::vector<T> x(n_ * nrhs);
    std::vector<T> b(x.size());
    for (int64_t k = 0; k < std::ssize(x); ++k) x[k] = entry<T>(Seed::right_side, k, 0);
    for (int64_t k = 0; k < std::ssize(x); ++k) {
      for (int64_t i = k % n_, j = 0; j < n_; ++j) {
        T factor = op == CUBLAS_OP_N ? a(i, j) : a(j, i);
        if constexpr (is_complex<T>) factor = op == CUBLAS_OP_C ? std::conj(factor) : factor;
        b[k] += factor * x[k - i + j];
      }
    }
    const DeviceArray<T> sides(b);
    with_info(0, [&](int* info) {
      return cusolverDnXgetrs(handle, params_, op, n_, nrhs, type<T>, lu_->data(), ld_, ipiv, type<T>, sides.data(), n_,
                              info);
    });
    std::vector<T> errors = sides.values();
    for (size_t k = 0; k < x.size(); ++k) errors[k] -= x[k];
    EXPECT(!checks_answers || largest(errors) < static_cast<double>(n_) * unit_roundoff<T>);
  }

 private:
  /// info has 32 bits, unlike the pivots, and need not lie on a boundary of 64.
  template <class Call>
  static void with_info(int expected, Call call) {
    const DeviceArray<int> infos({-7, -7, -7});
    EXPECT(call(infos.data() + 1) == CUSOLVER_STATUS_SUCCESS);
    const bool is_right = infos.values() == std::vector{-7, expected, -7};
    EXPECT(!checks_answers || is_right);
  }

  int64_t n_;
  int64_t ld_ = n_ + 3;
  cusolverDnParams_t params_;
  std::vector<T> a_ = std::vector<T>(ld_ * n_);
  std::unique_ptr<DeviceArray<T>> lu_;
};

template <class T>
void pivots_and_solves(int64_t n, cusolverDnParams_t params) {
  constexpr int64_t shift = 7;
  System<T> system(n, shift, params);
  const DeviceArray<int64_t> ipiv{std::vector<int64_t>(n, -1)};
  system.factor(ipiv.data(), 0);
  std::vector<int64_t> rows = indices_below(n);
  std::rotate(rows.begin(), rows.begin() + shift, rows.end());
  EXPECT(!checks_answers || row_order(ipiv.values(), n) == rows);
  system.solve(CUBLAS_OP_N, ipiv.data());
  system.solve(is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T, ipiv.data());

  for (int64_t i = 0; i < n; ++i) system.a(i, 40) = 0;
  system.factor(ipiv.data(), 41);
}

template <class T>
void null_pivots_exchange_no_rows(int64_t n) {
  System<T> system(n, 0, nullptr);
  // Pivoting would take this row first.
  system.a(1, 0) = 1;
  for (int64_t j = 0; j < n; ++j) system.a(1, j) *= 4096;
  system.factor(nullptr, 0);
  std::vector<int64_t> rows(n);
  std::iota(rows.begin(), rows.end(), 1);
  system.solve(CUBLAS_OP_N, DeviceArray<int64_t>(rows).data());
}

void refuses_types_that_differ() {
  constexpr int64_t n = 50;
  const DeviceArray<double> a{std::vector<double>(n * (n + 1), 1)};
  const DeviceArray<int64_t> ipiv{std::vector<int64_t>(n, n)};
  const DeviceArray<int> info({0});
  EXPECT(cusolverDnXgetrs(handle, nullptr, CUBLAS_OP_N, n, 1, CUDA_R_64F, a.data(), n, ipiv.data(), CUDA_R_32F,
                          a.data() + n * n, n, info.data()) != CUSOLVER_STATUS_SUCCESS);
}

}  // namespace

int main(int argc, char** argv) {
  checks_answers = argc < 2 || std::string_view(argv[1]) != "--no-answers";
  cusolverDnParams_t params = nullptr;
  EXPECT(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, 0) == cudaSuccess);
  EXPECT(cusolverDnCreate(&handle) == CUSOLVER_STATUS_SUCCESS);
  EXPECT(cusolverDnSetStream(handle, stream) == CUSOLVER_STATUS_SUCCESS);
  EXPECT(cusolverDnCreateParams(&params) == CUSOLVER_STATUS_SUCCESS);
  for (const char precision : {'s', 'd', 'c', 'z'}) {
    // On a GPU, libgetrf has the batches' kernels for the first order, and its driver for the second.
    for (const int64_t n : {50, 350}) {
      with_precision(precision, [&]<class T>(T) {
        pivots_and_solves<T>(n, params);
        null_pivots_exchange_no_rows<T>(n);
      });
    }
  }
  refuses_types_that_differ();
  EXPECT(cusolverDnDestroyParams(params) == CUSOLVER_STATUS_SUCCESS);
  EXPECT(cusolverDnDestroy(handle) == CUSOLVER_STATUS_SUCCESS);
  EXPECT(cudaStreamDestroy(stream) == cudaSuccess);
  std::puts("passed");
}
