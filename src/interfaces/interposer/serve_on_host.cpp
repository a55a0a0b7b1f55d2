// LAPACK's routines, on matrices in host memory and with integers of either width.
#include <dlfcn.h>
#include <getrf/getrf.h>

#include <cmath>
#include <forward_list>
#include <tuple>
#include <utility>
#include <vector>

#include "api/for_lapack.hpp"
#include "backend/cuda/missing_toolkit.hpp"
#include "backend/host/aligned_copies.hpp"
#include "interfaces/in_precision.hpp"
#include "interfaces/interposer/serve.hpp"
#include "runtime/devices.hpp"
#include "runtime/errors.hpp"
#include "runtime/handle_scope.hpp"
#include "runtime/log.hpp"

namespace getrf::interposer {
namespace {

using Int = getrf_int_t;

/// Calls a function of libgetrf whose parameters are LAPACK's, without the work arrays.
class Caller {
 public:
  explicit Caller(const Request& request) : request_(request) {}

  template <class... Parameters>
  Int operator()(Int (*function)(Parameters...)) {
    const Int result = std::apply(function, std::tuple<Parameters...>{next<Parameters>()...});
    for (const auto& [position, values] : integers_) {
      const bool is_written = request_.is_result(position) || role(position) == Role::iter;
      for (int64_t i = 0; i < std::ssize(values) && is_written && result >= 0; ++i)
        store_integer(request_.arguments[position], request_.integer_bytes, i, values[i]);
    }
    return result;
  }

  template <class T>
  View<T> array(int position) {
    const View<T> a = request_.array<T>(position);
    return {aligned.of(a.data, a.m, a.n, a.ld), a.m, a.n, a.ld};
  }

  host::AlignedCopies aligned;

 private:
  [[nodiscard]] Role role(int position) const { return request_.routine.parameters[position].role; }

  template <class P>
  P next() {
    while (role(position_) == Role::work || role(position_) == Role::lwork) ++position_;
    const int i = position_++;
    if constexpr (std::is_same_v<P, Int>) {
      if (std::in_range<Int>(request_.integer(i))) return static_cast<Int>(request_.integer(i));
      throw Error(GETRF_ERROR_INTEGER_WIDTH, "a size is beyond 32 bits, which needs libgetrf_lapack64");
    } else if constexpr (!std::is_pointer_v<P>) {
      return host::load_unaligned(static_cast<const P*>(request_.arguments[i]));
    } else {
      if constexpr (std::is_convertible_v<P, const Int*>) {
        if (role(i) == Role::info) return &info_;
        if (request_.integer_bytes != sizeof(Int) && request_.arguments[i] != nullptr) return converted(i);
      }
      return array<std::remove_pointer_t<P>>(i).data;
    }
  }

  Int* converted(int position) {
    const int64_t count = std::max<int64_t>(0, request_.array<Int>(position).m);
    std::vector<Int>& values = integers_.emplace_front(position, count).second;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t value = load_integer(request_.arguments[position], request_.integer_bytes, i);
      values[i] = std::in_range<Int>(value) ? static_cast<Int>(value) : 0;
    }
    return values.data();
  }

  const Request& request_;
  int position_ = 0;
  Int info_ = 0;
  std::forward_list<std::pair<int, std::vector<Int>>> integers_;  ///< of the other width, by their position
};

/// LAPACK's own Xlatdf, under Xtgsyl, asks gecon for the infinity norm at orders up to 8. It then takes work[n..2n) for
/// a vector that inv(L U)^H makes large, so this stores that matrix's largest column there.
template <class T>
void store_null_vector(View<const T> a, T* work) {
  const auto adjoint = [&](int64_t i, int64_t j) {
    if constexpr (is_complex<T>) return std::conj(a(j, i));
    return a(j, i);
  };
  double largest = -1;
  for (int64_t column = 0; column < a.n; ++column) {
    double size = 0;
    for (int64_t i = 0; i < a.n; ++i) {
      work[i] = i == column ? 1 : 0;
      for (int64_t j = 0; j < i; ++j) work[i] -= adjoint(i, j) * work[j];
      work[i] /= adjoint(i, i);
    }
    for (int64_t i = a.n - 1; i >= 0; --i) {
      for (int64_t j = i + 1; j < a.n; ++j) work[i] -= adjoint(i, j) * work[j];
      size += std::abs(work[i]);
    }
    if (size <= largest) continue;
    largest = size;
    std::copy_n(work, a.n, work + a.n);
  }
}

/// libgetrf needs no workspace, but the caller may ask for its size.
template <class T>
Int run_getri(const Request& request, Caller& call) {
  const int64_t least = std::max<int64_t>(1, request.size(Role::n));
  if (request.size(Role::n) >= 0 && request.size(Role::ld) >= least) {
    auto best = static_cast<Real<T>>(least);
    // In single precision a large size may have been rounded down.
    if (static_cast<int64_t>(best) < least) best = std::nextafter(best, 2 * best);
    host::store_unaligned(static_cast<T*>(request.argument(Role::work)), T(best));
    if (request.is_query()) return 0;
    if (request.size(Role::lwork) < least) return runtime::report(runtime::BadArgument(6, "lwork", "is less than n"));
  }
  return call(GETRF_IN_PRECISION(getrf_, getri));
}

template <class T>
Int run_gecon(const Request& request, Caller& call) {
  constexpr int64_t largest_order_of_latdf = 8;
  const Int info = call(GETRF_IN_PRECISION(getrf_, gecon));
  const int64_t n = request.size(Role::n);
  auto* const work = static_cast<T*>(request.argument(Role::work));
  if (info == 0 && request.is_letter(0, 'I') && n <= largest_order_of_latdf && work != nullptr)
    store_null_vector(call.array<const T>(request.routine.position(Role::elements)), call.aligned.of(work, 2 * n));
  return info;
}

template <class T>
Int run_kind(const Request& request, Caller& call) {
  using Kind = runtime::Routine;
  const Kind kind = request.routine.kind;
  if (kind == Kind::getrf) return call(GETRF_IN_PRECISION(getrf_, getrf));
  if (kind == Kind::getrs) return call(GETRF_IN_PRECISION(getrf_, getrs));
  if (kind == Kind::gesv) return call(GETRF_IN_PRECISION(getrf_, gesv));
  if (kind == Kind::getri) return run_getri<T>(request, call);
  if (kind == Kind::gecon) return run_gecon<T>(request, call);
  if (kind == Kind::geequ) return call(GETRF_IN_PRECISION(getrf_private_, geequ));
  if (kind == Kind::gerfs) return call(GETRF_IN_PRECISION(getrf_private_, gerfs));
  if (kind == Kind::gesvx) return call(GETRF_IN_PRECISION(getrf_private_, gesvx));
  if (kind == Kind::gbtrf) return call(GETRF_IN_PRECISION(getrf_, gbtrf));
  if (kind == Kind::gbtrs) return call(GETRF_IN_PRECISION(getrf_, gbtrs));
  if (kind == Kind::gbsv) return call(GETRF_IN_PRECISION(getrf_, gbsv));
  return is_complex<T> ? call(getrf_zcgesv) : call(getrf_dsgesv);
}

template <class T>
Result run_in(const Request& request) {
  Caller call(request);
  const Int info = run_kind<T>(request, call);
  call.aligned.store();
  // As in LAPACK 3.12, an anorm that is NaN or infinite gives -5 with no call of xerbla.
  const bool has_no_estimate = request.routine.kind == runtime::Routine::gecon && info == -5 &&
                               !(host::load_unaligned(static_cast<Real<T>*>(request.argument(Role::reals))) < 0);
  return {info >= 0 || has_no_estimate ? Outcome::done : Outcome::bad_argument, info};
}

/// Of the program's OpenMP runtime. Inside its regions, a BLAS with threads of its own prints a warning at every call.
bool is_in_parallel_region() {
  auto* const in_parallel = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_in_parallel"));
  return in_parallel != nullptr && in_parallel() != 0;
}

/// Starts CUDA.
bool uses_gpu(const runtime::Settings& settings) {
  return runtime::place_host_call(settings).backend != &host_backend();
}

/// Whether uses_gpu may have to start CUDA. Loading the driver starts nothing.
bool may_have_idle_gpu(const runtime::Settings& settings) {
  if (settings.backend != GETRF_BACKEND_AUTO || runtime::cuda_is_lost() || process_uses_cuda()) return false;
  static const bool has_driver = dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
  return has_driver;
}

}  // namespace

const char* reason_to_decline_on_host(getrf_handle& handle, const Request& request) {
  runtime::Settings& settings = handle.settings;
  if (request.is_query()) return "it asks for the size of the workspace";
  // The original can neither repeat libgetrf's bits, nor report progress, nor wait for a stream.
  if (!settings.allows_fallback() || settings.progress || handle.stream != nullptr) return nullptr;
  // A back end that was asked for by name must be there, whatever the size.
  if (settings.backend != GETRF_BACKEND_AUTO) static_cast<void>(runtime::Devices(settings, runtime::Memory::host));
  if (!runtime::offloads(request.problem(), settings.offload_min)) {
    const bool at_any_size = runtime::offload_rule(request.routine.kind).orders == tuning::never;
    return at_any_size && settings.offload_min != 0 ? "this routine stays on the CPU" : "the problem is small";
  }
  if (!settings.offload_min) {
    if (!request.pays_for_start && may_have_idle_gpu(settings))
      return "the work so far does not pay for starting a GPU";
    if (settings.backend == GETRF_BACKEND_AUTO && missing_toolkit())
      throw Error(GETRF_ERROR_NO_DEVICE, missing_toolkit());
    if (!uses_gpu(settings)) return "no GPU is in use";
  }
  if (!is_in_parallel_region()) return nullptr;
  settings.panel = lu::PanelPlace::gpu;
  return uses_gpu(settings) ? nullptr : "the caller's threads have the CPU";
}

Result run_on_host(getrf_handle& handle, const Request& request) {
  constexpr std::array in_precision{run_in<float>, run_in<double>, run_in<std::complex<float>>,
                                    run_in<std::complex<double>>};
  const auto startup = runtime::last_path().startup;  // which the call forgets
  const runtime::HandleScope scope(&handle);
  const Result result = in_precision[request.precision](request);
  runtime::last_path().startup += startup;
  return result;
}

}  // namespace getrf::interposer
