// LAPACK's routines, on matrices in host memory and with integers of either width.
#include <dlfcn.h>
#include <getrf/getrf.h>

#include <atomic>
#include <tuple>
#include <utility>
#include <vector>

#include "backend/host/aligned_copies.hpp"
#include "kernels/batched/batch.hpp"
#include "lapack/failure.hpp"
#include "preload/serve.hpp"
#include "runtime/log.hpp"

/// The function of the C API whose name has the letter of type T, and then `name`.
#define ROUTINE_FOR(T, name) \
  std::get<tuning::precision<T>>(std::make_tuple(getrf_s##name, getrf_d##name, getrf_c##name, getrf_z##name))

namespace getrf::preload {
namespace {

/// While it lives, this thread's calls follow the handle.
class UsingHandle {
 public:
  explicit UsingHandle(const getrf_handle& handle) : before_(std::exchange(runtime::thread_handle, &handle)) {}
  UsingHandle(const UsingHandle&) = delete;
  UsingHandle& operator=(const UsingHandle&) = delete;
  ~UsingHandle() { runtime::thread_handle = before_; }

 private:
  const getrf_handle* before_;
};

/// Starting the GPU takes longer than a few matrices of moderate size do on the CPU.
bool pays_for_starting_the_gpu(const Request& request) {
  static constinit std::atomic<int64_t> elements = 0;
  return elements >= tuning::preload_start_elements ||
         (elements += request.m * request.n) >= tuning::preload_start_elements;
}

/// Of the program's OpenMP runtime. Inside its regions, a BLAS with threads of its own prints a warning at every call.
bool is_in_parallel_region() {
  auto* const in_parallel = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_in_parallel"));
  return in_parallel != nullptr && in_parallel() != 0;
}

template <class T>
getrf_int_t compute(const Request& r, T* a, getrf_int_t* ipiv, T* b) {
  const auto [m, n, nrhs, lda, ldb] = std::tuple<int, int, int, int, int>(r.m, r.n, r.nrhs, r.lda, r.ldb);
  getrf_int_t info = 0;
  if (r.routine == Routine::getrf) return ROUTINE_FOR(T, getrf)(m, n, a, lda, ipiv, &info);
  if (r.routine == Routine::gesv) return ROUTINE_FOR(T, gesv)(n, nrhs, a, lda, ipiv, b, ldb, &info);
  if (r.routine == Routine::getrs) return ROUTINE_FOR(T, getrs)(r.option, n, nrhs, a, lda, ipiv, b, ldb, &info);
  if (r.routine == Routine::gecon) {
    const Real<T> anorm = host::load_unaligned(static_cast<const Real<T>*>(r.anorm));
    Real<T> rcond = 0;
    const getrf_int_t status = ROUTINE_FOR(T, gecon)(r.option, n, a, lda, anorm, &rcond, &info);
    if (status >= 0) host::store_unaligned(static_cast<Real<T>*>(r.rcond), rcond);
    return status;
  }
  host::store_unaligned(static_cast<T*>(r.work), T(n));  // the best size of the workspace
  return ROUTINE_FOR(T, getri)(n, a, lda, ipiv, &info);
}

template <class T>
Result run_on_host(const Request& r) {
  const bool factors = r.routine == Routine::getrf || r.routine == Routine::gesv;
  const kernels::Integers callers_ipiv{r.ipiv, r.integer_bytes};
  std::vector<getrf_int_t> ipiv(r.routine == Routine::gecon ? 0 : std::min(r.m, r.n));
  for (int64_t i = 0; i < std::ssize(ipiv) && !factors; ++i) {
    ipiv[i] = static_cast<getrf_int_t>(std::clamp<int64_t>(callers_ipiv[i], 0, r.n + 1));
  }

  const View<T> a{static_cast<T*>(r.a), r.m, r.n, r.lda};
  const View<T> b{static_cast<T*>(r.b), r.n, r.nrhs, r.ldb};
  host::AlignedCopies aligned;
  const getrf_int_t status =
      compute(r, aligned.of(a.data, a.m, a.n, a.ld), ipiv.data(), aligned.of(b.data, b.m, b.n, b.ld));
  const bool spoiled = status == GETRF_ERROR_INCOMPLETE && r.routine != Routine::gecon;
  if (status < 0 && !spoiled) return {.status = status};
  aligned.store();
  if (spoiled && r.routine != Routine::getrs) lapack::fill_with_nan(a);
  if (spoiled) lapack::fill_with_nan(b);
  for (int64_t i = 0; i < std::ssize(ipiv) && factors; ++i) callers_ipiv.set(i, spoiled ? i + 1 : ipiv[i]);
  const bool raised = spoiled && lapack::raise_in_python(r.caller, r.symbol, getrf_last_error());
  kernels::Integers{r.info, r.integer_bytes}.set(0, raised ? 0 : status);
  return {.status = status, .spoiled = spoiled};
}

}  // namespace

Result serve_on_host(getrf_handle& handle, const Request& request) {
  if (request.routine == Routine::getri && request.work_elements < request.n) return {"lwork is a query, or too small"};
  // LAPACK's own latdf, whose matrices are that small, goes on with a vector that gecon leaves there.
  if (request.routine == Routine::gecon && request.n <= 8) return {"the caller may read the workspace"};
  const UsingHandle in_use(handle);
  if (!handle.settings.offload_min) {
    if (!pays_for_starting_the_gpu(request)) return {"the work so far does not pay for starting a GPU"};
    const getrf_int_t backend = getrf_get_backend();
    if (backend < 0) return {.status = backend};
    if (backend != GETRF_BACKEND_CUDA) return {"no GPU is in use"};
  }
  if (is_in_parallel_region()) {
    if (getrf_get_backend() != GETRF_BACKEND_CUDA) return {"the caller's threads have the CPU"};
    handle.settings.panel = lu::PanelPlace::gpu;
  }
  // The next call forgets it.
  const auto startup = runtime::last_path().startup;
  const Result result = with_element_type(request, [&]<class T>(T*) { return run_on_host<T>(request); });
  runtime::last_path().startup += startup;
  return result;
}

}  // namespace getrf::preload
