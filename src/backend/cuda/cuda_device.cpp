#include "backend/cuda/cuda_device.hpp"

#include "backend/cuda/batch.hpp"
#include "backend/cuda/blas_call.hpp"
#include "backend/cuda/cuda_stream.hpp"
#include "backend/error.hpp"
#include "backend/host/peer_check.hpp"
#include "kernels/batched/determinants.hpp"
#include "kernels/batched/staging.hpp"
#include "kernels/integer_kernels.hpp"

namespace getrf::cuda {
namespace {

/// Work on the legacy default stream follows that of every blocking stream, the per-thread default streams included.
cudaStream_t stream_or_default(void* callers_stream) {
  return callers_stream == nullptr ? cudaStreamLegacy : static_cast<cudaStream_t>(callers_stream);
}

/// Passes on the status of work that was given to the caller's stream, unless that stream was at fault.
cudaError_t refuse_foreign_stream(cudaError_t status, int ordinal) {
  if (status != cudaErrorInvalidResourceHandle) return status;
  discard(status);
  throw ForeignStream("the handle's stream does not belong to the context in use on device " + std::to_string(ordinal));
}

DeviceProperties start_card(int ordinal, CUcontext context) {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, ordinal), "asking for a device's properties");
  int double_slowdown = 0;
  check(cudaDeviceGetAttribute(&double_slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal),
        "asking for a device's FP64 rate");
  const ContextScope scope(context);
  const std::string loading = "loading the kernels for " + std::string(card.name) + " (sm_" +
                              std::to_string(10 * card.major + card.minor) + ")";
  kernels::Queue queue;
  check(kernels::probe_device(queue), loading.c_str());
  bool has_int8_gemm = false;
  // Without clusters the build may lack the kernel for refused tiles, and with slow FP64 that kernel is slow.
  if (queue.largest_cluster > 0 && double_slowdown < 16) check(kernels::has_int8_gemm(has_int8_gemm), loading.c_str());
  return {.generation = card.major,
          .shares_host_memory = card.integrated != 0,
          .slow_double = double_slowdown >= 16,
          .reads_pageable = card.pageableMemoryAccess != 0,
          .needs_full_alignment = true,
          .has_int8_gemm = has_int8_gemm,
          .largest_cluster = queue.largest_cluster,
          .shared_bytes = queue.shared_bytes,
          .memory_bytes = card.integrated != 0 ? 0 : static_cast<int64_t>(card.totalGlobalMem)};
}

/// Opens a card to a context. Unless it is kept it is closed again, or a faulty link would spoil the program's own
/// copies too. Whatever keeps it from opening, copies can still go through the host.
class PeerAccess {
 public:
  PeerAccess(const Context& context, int ordinal, int peer) : context_(context), peer_(peer) {
    int possible = 0;
    const cudaError_t asked = cudaDeviceCanAccessPeer(&possible, ordinal, peer);
    discard(asked);
    if (asked != cudaSuccess || possible == 0) return;
    const ContextScope scope(context.handle());
    const cudaError_t status = cudaDeviceEnablePeerAccess(peer, 0);
    discard(status);
    closes_ = status == cudaSuccess;
    open_ = closes_ || status == cudaErrorPeerAccessAlreadyEnabled;
  }
  PeerAccess(const PeerAccess&) = delete;
  PeerAccess& operator=(const PeerAccess&) = delete;
  ~PeerAccess() {
    if (closes_) context_.destroy([&] { return cudaDeviceDisablePeerAccess(peer_); });
  }

  [[nodiscard]] bool is_open() const { return open_; }
  void keep() { closes_ = false; }

 private:
  const Context& context_;
  int peer_;
  bool open_ = false;
  bool closes_ = false;
};

}  // namespace

CudaDevice::CudaDevice(int ordinal, ContextName context)
    : ordinal_(ordinal), properties_(start_card(ordinal, context.handle)), context_(context, ordinal) {
  properties_.multiprocessors = context_.multiprocessors();
}

int64_t CudaDevice::free_memory() const {
  const ContextScope scope(context_.handle());
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the free device memory");
  return static_cast<int64_t>(free);
}

void* CudaDevice::allocate(int64_t bytes) {
  const ContextScope scope(context_.handle());
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    discard(status);
    throw Error(GETRF_ERROR_DEVICE_MEMORY, "wanted " + std::to_string(bytes) + " bytes on device " +
                                               std::to_string(ordinal_) + ", which has " +
                                               std::to_string(free_memory()) + " free: " + cudaGetErrorString(status));
  }
  check(status, "allocating device memory");
  return memory;
}

void CudaDevice::deallocate(void* memory) {
  context_.release("freeing device memory", [&] { return cudaFree(memory); });
}

void* CudaDevice::allocate_pinned(int64_t bytes) {
  const ContextScope scope(context_.handle());
  void* memory = nullptr;
  const cudaError_t status = cudaHostAlloc(&memory, bytes, cudaHostAllocPortable);
  if (status == cudaErrorMemoryAllocation) {
    discard(status);
    throw Error(GETRF_ERROR_HOST_MEMORY,
                "wanted " + std::to_string(bytes) + " bytes of pinned memory: " + cudaGetErrorString(status));
  }
  check(status, "allocating pinned memory");
  return memory;
}

void CudaDevice::deallocate_pinned(void* memory) {
  context_.release("freeing pinned memory", [&] { return cudaFreeHost(memory); });
}

std::unique_ptr<Stream> CudaDevice::make_stream(Priority priority) {
  const ContextScope scope(context_.handle());
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "asking for the stream priorities");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority == Priority::high ? highest : lowest),
        "creating a stream");
  return std::make_unique<CudaStream>(context_, properties_, stream, context_.multiprocessors());
}

std::unique_ptr<Event> CudaDevice::make_event(Timing timing) { return std::make_unique<CudaEvent>(context_, timing); }

void CudaDevice::record_on(void* callers_stream, Event& event) {
  context_.run("recording an event on the caller's stream", [&] {
    return refuse_foreign_stream(cudaEventRecord(CudaEvent::handle_of(event), stream_or_default(callers_stream)),
                                 ordinal_);
  });
}

kernels::Queue CudaDevice::queue_of(void* callers_stream) const {
  return {.stream = stream_or_default(callers_stream),
          .multiprocessors = context_.multiprocessors(),
          .shared_bytes = properties_.shared_bytes};
}

void CudaDevice::run_batch_on(void* callers_stream, const Batch& batch) {
  kernels::Queue queue = queue_of(callers_stream);
  if (batch.is_band) queue.largest_cluster = properties_.largest_cluster;
  context_.run("launching a batch", [&] { return refuse_foreign_stream(run_batch(queue, batch), ordinal_); });
}

void CudaDevice::find_determinants_on(void* callers_stream, const Determinants& call) {
  const kernels::Queue queue{.stream = stream_or_default(callers_stream)};
  context_.run("finding determinants", [&] { return refuse_foreign_stream(find_determinants(queue, call), ordinal_); });
}

void CudaDevice::stage_on(void* callers_stream, const Staging& staging) {
  const kernels::Queue queue{.stream = stream_or_default(callers_stream)};
  context_.run("copying operands", [&] { return refuse_foreign_stream(stage(queue, staging), ordinal_); });
}

void CudaDevice::run_blas_on(void* callers_stream, const BlasCall& call) {
  const std::lock_guard lock(blas_mutex_);
  const ContextScope scope(context_.handle());
  if (blas_ == nullptr) {
    const BesideCapture beside;
    cublasHandle_t created = nullptr;
    check(cublas().create(&created), "starting cuBLAS");
    blas_ = created;
  }
  check(cublas().set_stream(blas_, stream_or_default(callers_stream)), "giving cuBLAS its stream");
  check(run_blas(blas_, call), "a product");
}

bool CudaDevice::is_captured(void* callers_stream) const {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  context_.run("asking about a capture",
               [&] { return cudaStreamIsCapturing(stream_or_default(callers_stream), &status); });
  return status != cudaStreamCaptureStatusNone;
}

StreamAllocator CudaDevice::make_allocator(int64_t idle_bytes) {
  const ContextScope scope(context_.handle());
  const BesideCapture beside;
  int has_pools = 0;
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, ordinal_), "asking for memory pools");
  if (has_pools == 0) return nullptr;
  // The program's own pool gives its memory back at every wait, and its settings are not ours to change.
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal_};
  cudaMemPool_t created = nullptr;
  check(cudaMemPoolCreate(&created, &properties), "creating a memory pool");
  const std::shared_ptr<CUmemPoolHandle_st> pool(
      created, [this](cudaMemPool_t owned) { context_.destroy([&] { return cudaMemPoolDestroy(owned); }); });
  check(cudaMemPoolSetAttribute(created, cudaMemPoolAttrReleaseThreshold, &idle_bytes), "creating a memory pool");

  return [this, pool](void* callers_stream, int64_t bytes) -> std::shared_ptr<std::byte> {
    const ContextScope scope(context_.handle());
    const BesideCapture beside;
    cudaStream_t stream = stream_or_default(callers_stream);
    // A graph allocates when it is launched, which is too late to choose another way.
    if (is_captured(callers_stream) && bytes > free_memory()) return nullptr;
    void* memory = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool.get(), stream);
    discard(status);
    if (status == cudaErrorMemoryAllocation) return nullptr;
    check(refuse_foreign_stream(status, ordinal_), "allocating a batch's workspace");
    return {static_cast<std::byte*>(memory), [this, stream](std::byte* owned) {
              context_.destroy([&] {
                const BesideCapture beside;
                return cudaFreeAsync(owned, stream);
              });
            }};
  };
}

void CudaDevice::wait_on(void* callers_stream, const Event& event) {
  context_.run("making the caller's stream wait",
               [&] { return cudaStreamWaitEvent(stream_or_default(callers_stream), CudaEvent::handle_of(event)); });
}

bool CudaDevice::reaches(Device& other) {
  auto& peer = static_cast<CudaDevice&>(other);
  if (peer.ordinal_ == ordinal_) return true;
  const std::scoped_lock lock(peers_mutex_, peer.peers_mutex_);
  if (const auto known = peers_.find(&peer); known != peers_.end()) return known->second;
  // Both ways are opened first, since CUDA may make a copy from either end.
  PeerAccess there(context_, ordinal_, peer.ordinal_);
  PeerAccess back(peer.context_, peer.ordinal_, ordinal_);
  const bool works =
      there.is_open() && back.is_open() && peer_copies_arrive(peer, *this) && peer_copies_arrive(*this, peer);
  peers_[&peer] = peer.peers_[this] = works;
  if (!works) return false;
  there.keep();
  back.keep();
  return true;
}

}  // namespace getrf::cuda
