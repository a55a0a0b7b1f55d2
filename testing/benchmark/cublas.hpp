#pragma once

#include <cublas_v2.h>

#include "testing/testers/cuda_support.hpp"

namespace getrf::benchmark {

/// cuBLAS on the current device.
class Cublas {
 public:
  Cublas() {
    cublasHandle_t created = nullptr;
    require(cublasCreate(&created), "cublasCreate");
    handle_.reset(created, cublasDestroy);
  }

  /// C = alpha A B + beta C, or the same with the transpose of A. Waits for the end.
  template <class T>
  void gemm(bool transposed, T alpha, testers::Matrix<T> a, testers::Matrix<T> b, T beta, testers::Matrix<T> c) const {
    alignas(16) const T aligned_alpha = alpha;
    alignas(16) const T aligned_beta = beta;
    constexpr auto type = testers::cuda_type<T>;
    constexpr auto arithmetic = std::is_same_v<testers::Real<T>, double> ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
    require(cublasGemmEx_64(handle_.get(), transposed ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, c.m, c.n, b.m,
                            &aligned_alpha, a.data, type, a.ld, b.data, type, b.ld, &aligned_beta, c.data, type, c.ld,
                            arithmetic, CUBLAS_GEMM_DEFAULT),
            "cublasGemmEx");
    testers::wait_for_device();
  }

 private:
  static void require(cublasStatus_t status, const std::string& call) {
    if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(call + ": " + cublasGetStatusString(status));
  }

  std::shared_ptr<cublasContext> handle_;
};

}  // namespace getrf::benchmark
