// The stand-in's state, and the frame of its calls.
#pragma once

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <deque>
#include <functional>
#include <mutex>
#include <set>

#include "stand_in.hpp"

namespace getrf::cards {

/// Objects outlive their destruction, so that a later use of a handle can be told.
struct Object {
  CUcontext context = nullptr;
  bool destroyed = false;
};

/// For each stream, how much of its work comes before some point.
using Progress = std::map<cudaStream_t, int64_t>;

struct Capture {
  cudaStream_t origin = nullptr;
  bool restricts_calls = false;  ///< its mode is not the relaxed one
  bool ended = false;
  std::vector<cudaStream_t> streams{};
};

struct KernelSettings {
  int dynamic_shared_bytes = 48 << 10;
  bool large_clusters = false;
};

}  // namespace getrf::cards

// What CUDA's handles point to.
struct CUctx_st {
  int card = 0;
  unsigned long long id = 0;
  bool destroyed = false;
  cudaStream_t default_stream = nullptr;  ///< stands for the per-thread ones too
  std::set<CUcontext> peers{};
  std::map<const void*, getrf::cards::KernelSettings> kernels{};
};
struct CUstream_st : getrf::cards::Object {
  getrf::cards::Progress after{};
  getrf::cards::Progress before_capture{};
  int64_t awaited = 0;  ///< of its own work, by the host
  getrf::cards::Capture* capture = nullptr;
};
struct CUevent_st : getrf::cards::Object {
  bool timed = false;
  bool recorded = false;
  getrf::cards::Progress after{};
  getrf::cards::Capture* capture = nullptr;
};
struct CUmemPoolHandle_st : getrf::cards::Object {
  int card = 0;
};
struct cublasContext : getrf::cards::Object {
  cudaStream_t stream = nullptr;
};

namespace getrf::cards {

struct Allocation {
  enum class Kind { device, managed, pinned, registered };

  Kind kind = Kind::device;
  std::byte* start = nullptr;
  size_t bytes = 0;
  CUcontext context = nullptr;
  unsigned long long id = 0;
};

struct Machine {
  std::mutex mutex;
  Conditions conditions;
  Record record;
  unsigned long long last_id = 0;
  std::array<CUcontext, models.size()> primary{};
  std::map<const void*, Allocation> allocations;
  std::deque<CUctx_st> contexts;
  // The rest go at a reset.
  std::deque<CUstream_st> streams;
  std::deque<CUevent_st> events;
  std::deque<CUmemPoolHandle_st> pools;
  std::deque<cublasContext> blas_handles;
  std::deque<Capture> captures;
};
Machine& machine();

struct ThreadState {
  CUcontext context = nullptr;
  int card = 0;  ///< whose primary context the runtime takes if there is none
  cudaError_t last_error = cudaSuccess;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
};
ThreadState& this_thread();

/// Ends a call with an error.
struct Refusal {
  cudaError_t error;
  std::string broken_rule{};  ///< empty if a correct program can meet the error
};
void require(bool holds, cudaError_t error, const char* rule);

/// How a call is made to fail.
enum class Fails {
  at_once,
  afterwards,  ///< it does its work first, as CUDA's frees and waits do when they report a fault of earlier work
  alone        ///< it needs no working card, so another call's lasting failure spares it
};

/// Runs the body of a call. Driver calls use the runtime's codes, which have the same numbers.
cudaError_t run_call(const char* name, const std::function<void()>& body, Fails fails);
cudaError_t runtime_call(const char* name, const std::function<void()>& body, Fails fails = Fails::at_once);

const Model& model_of(int card);
CUcontext primary_context(int card);
/// The runtime starts a primary context if the thread has none.
CUcontext current_context();

template <class Handle>
Handle live(Handle handle) {
  require(handle != nullptr && !handle->destroyed, cudaErrorInvalidResourceHandle, "the handle is null or destroyed");
  return handle;
}

/// The stream itself, or the current context's for one of the default streams.
cudaStream_t resolve(cudaStream_t stream);
void enqueue(cudaStream_t stream);
void wait_on_host(const Progress& progress);
/// For a call that may wait for the device, such as an allocation.
void require_no_capture();

/// The allocation that holds the address, or null for pageable memory.
const Allocation* find_allocation(const void* address);
/// Whether a context can address the memory without the host's help.
bool reaches(CUcontext context, const Allocation& allocation);
/// For an operand of a kernel.
void require_on_card(CUcontext context, const void* address, size_t bytes);
void release(const Allocation& allocation);

}  // namespace getrf::cards
