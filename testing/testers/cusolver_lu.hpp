#pragma once

#include <cusolverDn.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "testing/testers/matrix.hpp"
#include "testing/testers/scalar.hpp"

namespace getrf::testers {

template <class T>
cublasOperation_t cublas_operation(char trans) {
  return trans == 'N' ? CUBLAS_OP_N : trans == 'C' && is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;
}

using CusolverHandle = std::shared_ptr<cusolverDnContext>;
CusolverHandle new_cusolver_handle();

/// cusolverDnXgetrf for one matrix on the current device, with all that it needs allocated beforehand.
template <class T>
class CusolverLu {
 public:
  explicit CusolverLu(Matrix<T> a, bool pivoting = true, CusolverHandle shared = new_cusolver_handle());

  /// Factors the device matrix and waits for the end.
  void factor();
  /// Copies a host matrix of the same shape to the device matrix, factors it there and copies it back.
  void factor_from_host(Matrix<T> host);
  /// Solves with the factors, for a device matrix of right-hand sides, and waits for the end.
  void solve(Matrix<T> b, bool transposed = false);
  // The same without the wait. `trans` is N, T or C.
  void enqueue_factor();
  void enqueue_solve(Matrix<T> b, char trans);
  /// Those of the latest factorization with pivoting, counting from 1.
  [[nodiscard]] std::vector<int64_t> pivots() const;

 private:
  Matrix<T> a_;
  CusolverHandle handle_;
  std::shared_ptr<cusolverDnParams> parameters_;
  std::shared_ptr<int64_t> pivots_;
  std::shared_ptr<int> info_;
  size_t workspace_bytes_ = 0;
  std::shared_ptr<std::byte> workspace_;
  std::vector<std::byte> host_workspace_;
};

}  // namespace getrf::testers
