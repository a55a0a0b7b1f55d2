#include "testing/testers/cusolver_lu.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "testing/testers/cuda_support.hpp"

namespace getrf::testers {
namespace {

void require_cusolver(cusolverStatus_t status, const char* call) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string(call) + " returned status " + std::to_string(status));
}

}  // namespace

CusolverHandle new_cusolver_handle() {
  cusolverDnHandle_t handle = nullptr;
  require_cusolver(cusolverDnCreate(&handle), "cusolverDnCreate");
  return {handle, cusolverDnDestroy};
}

template <class T>
CusolverLu<T>::CusolverLu(Matrix<T> a, bool pivoting, CusolverHandle shared)
    : a_(a), handle_(std::move(shared)), info_(cuda_array<int>(1)) {
  cusolverDnParams_t parameters = nullptr;
  require_cusolver(cusolverDnCreateParams(&parameters), "cusolverDnCreateParams");
  parameters_.reset(parameters, cusolverDnDestroyParams);

  size_t host_bytes = 0;
  require_cusolver(cusolverDnXgetrf_bufferSize(handle_.get(), parameters, a.m, a.n, cuda_type<T>, a.data, a.ld,
                                               cuda_type<T>, &workspace_bytes_, &host_bytes),
                   "cusolverDnXgetrf_bufferSize");
  workspace_ = cuda_array<std::byte>(workspace_bytes_);
  host_workspace_.resize(host_bytes);
  // Null pivots ask cuSOLVER not to pivot.
  if (pivoting) pivots_ = cuda_array<int64_t>(std::min(a.m, a.n));
}

template <class T>
void CusolverLu<T>::enqueue_factor() {
  require_cusolver(cusolverDnXgetrf(handle_.get(), parameters_.get(), a_.m, a_.n, cuda_type<T>, a_.data, a_.ld,
                                    pivots_.get(), cuda_type<T>, workspace_.get(), workspace_bytes_,
                                    host_workspace_.data(), host_workspace_.size(), info_.get()),
                   "cusolverDnXgetrf");
}

template <class T>
void CusolverLu<T>::factor() {
  enqueue_factor();
  wait_for_device();
}

template <class T>
void CusolverLu<T>::factor_from_host(Matrix<T> host) {
  cuda_copy(host, a_);
  factor();
  cuda_copy(a_, host);
}

template <class T>
void CusolverLu<T>::enqueue_solve(Matrix<T> b, char trans) {
  require_cusolver(
      cusolverDnXgetrs(handle_.get(), parameters_.get(), cublas_operation<T>(trans), a_.n, b.n, cuda_type<T>, a_.data,
                       a_.ld, pivots_.get(), cuda_type<T>, b.data, b.ld, info_.get()),
      "cusolverDnXgetrs");
}

template <class T>
void CusolverLu<T>::solve(Matrix<T> b, bool transposed) {
  enqueue_solve(b, transposed ? 'T' : 'N');
  wait_for_device();
}

template <class T>
std::vector<int64_t> CusolverLu<T>::pivots() const {
  std::vector<int64_t> on_host(std::min(a_.m, a_.n));
  cuda_copy(pivots_.get(), on_host.size(), on_host.data());
  return on_host;
}

#define INSTANTIATE(T) template class CusolverLu<T>;
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
