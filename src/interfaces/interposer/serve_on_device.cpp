// cuBLAS's and cuSOLVER's routines, which only enqueue on the caller's stream. cuSOLVER's are batches of one.
#include "api/batch_arguments.hpp"
#include "backend/host/module.hpp"
#include "interfaces/failure.hpp"
#include "interfaces/interposer/serve.hpp"
#include "runtime/log.hpp"

#ifdef GETRF_CUDA
#include "backend/cuda/status.hpp"
#endif

namespace getrf::interposer {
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

api::BatchArguments as_batch(const Request& request) {
  using Kind = runtime::Routine;
  using enum Batch::Routine;
  const Routine& routine = request.routine;
  const runtime::Problem problem = request.problem();
  const auto matrices = [&](const char* name, int position) {
    void* const data = request.arguments[position];
    const int64_t ld = request.integer(position + 1);
    return routine.library == Library::cublas ? api::pointers(name, data, ld) : api::strided(name, data, ld, 0);
  };
  const int64_t operation = request.size(Role::letter);  // a cublasOperation_t
  return {
      .routine = routine.kind == Kind::getrf ? getrf : (routine.kind == Kind::getrs ? getrs : getri),
      .trans = operation >= 0 && operation <= 2 ? "NTC"[operation] : '?',
      .m = {problem.m},
      .n = {problem.n},
      .nrhs = {problem.nrhs},
      .a = matrices("dA", routine.position(Role::elements)),
      .pivoting = routine.kind != Kind::getrf || request.argument(Role::pivots) != nullptr,
      .ipiv = request.argument(Role::pivots),
      .b = routine.kind == Kind::getrf ? api::BatchMatrices{} : matrices("dB", routine.last_position(Role::elements)),
      .pivots_in_a_row = true,
      .inverts_singular = true,
      .has_info = routine.library == Library::cusolver || routine.kind != Kind::getrs,
      .is_one_matrix = routine.library == Library::cusolver,
      .integer_bytes = sizeof(int),
      .has_wide_pivots = routine.is_generic()};
}

}  // namespace

const char* reason_to_decline_on_device(getrf_handle& handle, const Request& request) {
  const runtime::Settings& settings = handle.settings;
  const runtime::Problem problem = request.problem();
  if (!runtime::beats_vendor(problem, settings.least_offloaded())) return "the problem is small";
  if (request.argument(Role::pivots) == nullptr && problem.routine != runtime::Routine::getrf)
    return "it has no pivots";
  const bool on_gpu = &runtime::Devices(settings, runtime::Memory::device).backend() != &host_backend();
  // Without a driver, whatever stands in for the library keeps its matrices in host memory.
  if (!on_gpu && (!settings.offload_min || Module("libcuda.so.1").keep() != nullptr)) return "no GPU is in use";

  // A graph that allocates cannot be cloned or nested.
  if (on_gpu && is_being_captured(request.stream)) handle.allocate = [](void*, int64_t) { return nullptr; };
  return nullptr;
}

Result run_on_device(getrf_handle& handle, const Request& request) {
  handle.stream = request.stream;
  handle.stream_fixes_device = true;
  const api::BatchArguments batch = as_batch(request);
  void* const info = request.argument(Role::info);
  const getrf_int_t result =
      api::enqueue_batch("", &handle, batch, batch.has_info ? info : nullptr, request.size(Role::count, 1),
                         static_cast<int>(request.precision), api::element_of(request.precision));
  // cuBLAS's getrs has one integer on the host, for bad arguments.
  if (!batch.has_info && info != nullptr && !failure::is_failure(result)) store_integer(info, sizeof(int), 0, result);
  // Whatever has been enqueued will run.
  if (failure::is_failure(result) && runtime::last_path().route != runtime::Route::none)
    return {Outcome::failed, GETRF_ERROR_INCOMPLETE};
  return {result == 0 ? Outcome::done : Outcome::bad_argument, result};
}

}  // namespace getrf::interposer
