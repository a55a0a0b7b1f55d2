#include <vector>

#include "testing/testers/host_blas.hpp"
#include "testing/testers/library.hpp"
#include "testing/testers/method.hpp"
#ifdef GETRF_WITH_CUDA
#include "testing/testers/cuda_support.hpp"
#include "testing/testers/cusolver_lu.hpp"
#endif

namespace getrf::testers {
namespace {

template <class T>
class LapackMethod : public Method {
 public:
  explicit LapackMethod(Factors<T>& factors) : a_(factors.lu), b_(factors.x()), pivots_(std::min(a_.m, a_.n)) {}
  void factor() override { info_ = HostBlas<T>::getrf(a_, pivots_); }
  void solve() override {
    if (b_.n > 0 && info_ == 0) HostBlas<T>::getrs(a_, pivots_, b_);
  }

 private:
  Matrix<T> a_;
  Matrix<T> b_;
  std::vector<int64_t> pivots_;
  int64_t info_ = 0;
};

template <class T>
class RefiningLapackMethod : public OneCallMethod {
 public:
  RefiningLapackMethod(Job job, Factors<T>& factors)
      : job_(job), factors_(factors), memory_(x_.ld * (x_.n + (job == Job::gesvx ? x_.m : 0))) {}
  void copy_in() override { fill(factors_.solution->b, b_); }
  void factor() override {
    factors_.info = job_ == Job::gesvx
                        ? HostBlas<T>::gesvx(factors_.lu, b_.block(0, b_.n, b_.m, b_.m), b_, x_, factors_.report)
                        : HostBlas<T>::gesv_mixed(factors_.lu, b_, x_, factors_.report);
  }

 private:
  Job job_;
  Factors<T>& factors_;
  Matrix<T> x_ = factors_.x();
  std::vector<T> memory_;  ///< B, and then gesvx's factors
  Matrix<T> b_{memory_.data(), x_.m, x_.n, x_.ld};
};

#ifdef GETRF_WITH_CUDA
/// A host matrix and its place on the current device.
template <class T>
struct Mirrored {
  Mirrored(Matrix<T> on_host, int64_t ld)
      : memory(cuda_array<T>(ld * on_host.n)), host(on_host), device{memory.get(), host.m, host.n, ld} {}

  std::shared_ptr<T> memory;
  Matrix<T> host;
  Matrix<T> device;
};

template <class T>
class CusolverMethod : public Method {
 public:
  CusolverMethod(Factors<T>& factors, int64_t ld, bool pivoting)
      : a_(factors.lu, ld), b_(factors.x(), ld), lu_(a_.device, pivoting) {}

  void copy_in() override {
    cuda_copy(a_.host, a_.device);
    if (b_.host.n > 0) cuda_copy(b_.host, b_.device);
    wait_for_device();
  }
  void factor() override { lu_.factor(); }
  void solve() override {
    if (b_.host.n > 0) lu_.solve(b_.device);
  }
  void copy_out() override {
    cuda_copy(a_.device, a_.host);
    if (b_.host.n > 0) cuda_copy(b_.device, b_.host);
  }

 private:
  Mirrored<T> a_;
  Mirrored<T> b_;
  CusolverLu<T> lu_;
};
#endif

}  // namespace

template <class T>
std::unique_ptr<Method> Peers<T>::lapack(Job job, Factors<T>& factors) {
  if (job == Job::gesvx || job == Job::mixed) return std::make_unique<RefiningLapackMethod<T>>(job, factors);
  return std::make_unique<LapackMethod<T>>(factors);
}

template <class T>
std::unique_ptr<Method> Peers<T>::cusolver([[maybe_unused]] const Options& options,
                                           [[maybe_unused]] Factors<T>& factors) {
#ifdef GETRF_WITH_CUDA
  // Where its copies are timed, cuSOLVER gets the quickest kind: one contiguous block.
  const int64_t ld = leading_dimension(factors.lu.m, options.interface == Interface::host ? 1 : options.align);
  return std::make_unique<CusolverMethod<T>>(factors, ld, options.pivoting());
#else
  throw std::logic_error("this build has no cuSOLVER");
#endif
}

#define INSTANTIATE(T) template struct Peers<T>;
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
