#pragma once

#include <cublas_v2.h>

#include "testing/testers/cuda_support.hpp"
#include "testing/testers/cusolver_lu.hpp"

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

  // The batched routines, which do not wait. All matrices have the one leading dimension.

  template <class T>
  void getrf(int n, T* const* a, int ld, int* ipiv, int* info, int count) const {
    const auto call =
        testers::pick<T>(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched);
    require(call(handle_.get(), n, own(a), ld, ipiv, info, count), "cublasXgetrfBatched");
  }

  template <class T>
  void getrs(char trans, int n, int nrhs, T* const* a, int ld, const int* ipiv, T* const* b, int count) const {
    const auto call =
        testers::pick<T>(cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched, cublasZgetrsBatched);
    int bad_argument = 0;
    require(call(handle_.get(), testers::cublas_operation<T>(trans), n, nrhs, own(a), ld, ipiv, own(b), ld,
                 &bad_argument, count),
            "cublasXgetrsBatched");
  }

  template <class T>
  void getri(int n, T* const* a, int ld, const int* ipiv, T* const* x, int* info, int count) const {
    const auto call =
        testers::pick<T>(cublasSgetriBatched, cublasDgetriBatched, cublasCgetriBatched, cublasZgetriBatched);
    require(call(handle_.get(), n, own(a), ld, ipiv, own(x), ld, info, count), "cublasXgetriBatched");
  }

 private:
  /// In cuBLAS's own types.
  template <class T>
  static auto own(T* const* pointers) {
    return reinterpret_cast<decltype(testers::pick<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}))* const*>(
        pointers);
  }

  static void require(cublasStatus_t status, const char* call) {
    if (status != CUBLAS_STATUS_SUCCESS)
      throw std::runtime_error(std::string(call) + ": " + cublasGetStatusString(status));
  }

  std::shared_ptr<cublasContext> handle_;
};

}  // namespace getrf::benchmark
