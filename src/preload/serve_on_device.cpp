// cuSOLVER's and cuBLAS's routines, which only enqueue on the caller's stream.
#include <dlfcn.h>
#include <getrf/getrf.h>

#include <list>

#include "api/batch_arguments.hpp"
#include "preload/callers_stream.hpp"
#include "preload/serve.hpp"

namespace getrf::preload {
namespace {

/// A handle for one call. Its work runs in order, so each of the program's streams keeps its own while there are few.
class StreamHandle {
 public:
  StreamHandle(const getrf_handle& model, void* stream) {
    const auto lock = runtime::lock_shared_state();
    auto found = std::ranges::find(idle(), stream, &getrf_handle::stream);
    if (found == idle().end()) found = idle().size() < 8 ? idle().insert(found, model) : idle().begin();
    taken_.splice(taken_.end(), idle(), found);
    get()->stream = stream;
  }
  StreamHandle(const StreamHandle&) = delete;
  StreamHandle& operator=(const StreamHandle&) = delete;
  ~StreamHandle() {
    const auto lock = runtime::lock_shared_state();
    idle().splice(idle().end(), taken_);
  }

  getrf_handle_t get() { return &taken_.front(); }

 private:
  /// The one that has been idle for longest comes first.
  static std::list<getrf_handle>& idle() {
    static auto& handles = *new std::list<getrf_handle>;
    return handles;
  }

  std::list<getrf_handle> taken_;
};

/// Of a call that enqueues. The later codes do not promise unchanged operands.
Result enqueued(getrf_int_t status) { return {.status = status, .spoiled = status < GETRF_ERROR_DEVICE_MEMORY}; }

template <class T>
Result run_cusolver(getrf_handle_t handle, const CallersStream& stream, const Request& r) {
  const auto [m, n, nrhs, lda, ldb] = std::tuple<int, int, int, int, int>(r.m, r.n, r.nrhs, r.lda, r.ldb);
  T* const a = static_cast<T*>(r.a);
  T* const b = static_cast<T*>(r.b);
  int* const ipiv = static_cast<int*>(r.ipiv);
  int* const info = static_cast<int*>(r.info);
  const bool factors = r.routine == Routine::getrf;

  size_t needed = 0;
  const getrf_int_t status = factors ? GETRF_ROUTINE_FOR(T, getrf_workspace)(handle, m, n, a, &needed)
                                     : GETRF_ROUTINE_FOR(T, getrs_workspace)(handle, r.option, n, nrhs, a, b, &needed);
  if (status != 0) return {.status = status};
  const size_t given = std::max<int64_t>(r.work_elements, 0) * sizeof(T);
  const std::shared_ptr<void> own = given < needed ? stream.allocate(needed) : nullptr;
  void* const work = own ? own.get() : r.work;
  const size_t bytes = std::max(given, needed);
  return enqueued(
      factors ? GETRF_ROUTINE_FOR(T, getrf_async)(handle, m, n, a, lda, ipiv, work, bytes, info)
              : GETRF_ROUTINE_FOR(T, getrs_async)(handle, r.option, n, nrhs, a, lda, ipiv, b, ldb, work, bytes, info));
}

template <class T>
Result run_cublas(getrf_handle_t handle, const CallersStream& stream, const Request& r) {
  const auto [n, nrhs, lda, ldb] = std::tuple<int, int, int, int>(r.n, r.nrhs, r.lda, r.ldb);
  using enum Batch::Routine;
  const api::BatchArguments arguments{
      .routine = r.routine == Routine::getrf ? getrf : (r.routine == Routine::getrs ? getrs : getri),
      .trans = r.option,
      .m = {n},
      .n = {n},
      .nrhs = {nrhs},
      .a = api::pointers("Aarray", r.a, lda),
      .pivoting = r.ipiv != nullptr,
      .ipiv = r.ipiv,
      .b = api::pointers("Barray", r.b, ldb),
      .pivots_in_a_row = true};
  const std::shared_ptr<void> own = r.routine == Routine::getrs ? stream.allocate(r.count * sizeof(int) + 4) : nullptr;
  return enqueued(
      api::enqueue_batch<T>(r.symbol, handle, arguments, static_cast<int*>(own ? own.get() : r.info), r.count));
}

bool has_loaded_cuda_driver() {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver != nullptr) dlclose(driver);
  return driver != nullptr;
}

}  // namespace

Result serve_on_device(const getrf_handle& handle, const Request& request) {
  const bool is_batch = request.library == Library::cublas;
  if (request.ipiv == nullptr && !(is_batch && request.routine == Routine::getrf)) return {"it has no pivots"};
  if (request.routine == Routine::getri) return {"it is not served"};
  const bool on_gpu = &runtime::Devices(handle.settings, runtime::Memory::device).backend() != &host_backend();
  // Without a driver, whatever stands in for the library keeps its matrices in host memory.
  if (!on_gpu && (!handle.settings.offload_min || has_loaded_cuda_driver())) return {"no GPU is in use"};

  const CallersStream stream(request.stream, on_gpu);
  // A replay could run at the same time as the handle's later work.
  if (!is_batch && stream.is_capturing()) return {"the stream is being captured"};
  StreamHandle own(handle, request.stream);
  return with_element_type(request, [&]<class T>(T*) {
    return is_batch ? run_cublas<T>(own.get(), stream, request) : run_cusolver<T>(own.get(), stream, request);
  });
}

}  // namespace getrf::preload
