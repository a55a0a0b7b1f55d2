// cuBLAS's and cuSOLVER's routines, which only enqueue on the caller's stream. cuSOLVER's are batches of one.
#include <dlfcn.h>

#include "api/batch_arguments.hpp"
#include "preload/serve.hpp"
#include "runtime/log.hpp"

#ifdef GETRF_CUDA
#include "backend/cuda/status.hpp"
#endif

namespace getrf::preload {
namespace {

bool is_being_captured([[maybe_unused]] void* stream) {
#ifdef GETRF_CUDA
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cuda::check(cudaStreamIsCapturing(static_cast<cudaStream_t>(stream), &status), "asking about a capture");
  return status != cudaStreamCaptureStatusNone;
#else
  return false;
#endif
}

bool has_loaded_cuda_driver() {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver != nullptr) dlclose(driver);
  return driver != nullptr;
}

api::BatchArguments as_batch(const Request& r) {
  const auto [m, n, nrhs] = std::tuple<int, int, int>(r.m, r.n, r.nrhs);
  const auto matrices = [&](const char* name, void* data, int64_t ld) {
    const auto narrow = static_cast<int>(ld);
    return r.library == Library::cublas ? api::pointers(name, data, narrow) : api::strided(name, data, narrow, 0);
  };
  using enum Batch::Routine;
  return {.routine = r.routine == Routine::getrf ? getrf : (r.routine == Routine::getrs ? getrs : getri),
          .trans = r.option,
          .m = {m},
          .n = {n},
          .nrhs = {nrhs},
          .a = matrices("dA", r.a, r.lda),
          .pivoting = r.ipiv != nullptr,
          .ipiv = r.ipiv,
          .b = matrices("dB", r.b, r.ldb),
          .pivots_in_a_row = true,
          .inverts_singular = true,
          .has_info = r.library == Library::cusolver || r.routine != Routine::getrs};
}

}  // namespace

Result serve_on_device(getrf_handle& handle, const Request& request) {
  if (request.ipiv == nullptr && request.routine != Routine::getrf) return {"it has no pivots"};
  const bool on_gpu = &runtime::Devices(handle.settings, runtime::Memory::device).backend() != &host_backend();
  // Without a driver, whatever stands in for the library keeps its matrices in host memory.
  if (!on_gpu && (!handle.settings.offload_min || has_loaded_cuda_driver())) return {"no GPU is in use"};

  // The kernels for batches are slower than cuSOLVER on one large matrix. The other path allocates, and a graph that
  // does cannot be cloned or nested.
  const bool is_large =
      request.library == Library::cusolver && std::max(request.m, request.n) >= tuning::preload_single_order;
  if (is_large) handle.settings.switches.batch_path = lu::BatchPath::one_by_one;
  if (on_gpu && is_being_captured(request.stream)) {
    if (is_large) return {"the stream is being captured"};
    handle.settings.switches.batch_path = lu::BatchPath::kernels;
  }

  handle.stream = request.stream;
  handle.stream_fixes_device = true;
  const getrf_int_t status = with_element_type(request, [&]<class T>(T*) {
    return api::enqueue_batch<T>("", &handle, as_batch(request), static_cast<int*>(request.info), request.count);
  });
  return {.status = status,
          .spoiled = status <= GETRF_ERROR_SETTING && runtime::last_path().route != runtime::Route::none};
}

}  // namespace getrf::preload
