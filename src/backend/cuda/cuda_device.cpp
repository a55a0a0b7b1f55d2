#include "backend/cuda/cuda_device.hpp"

#include "backend/cuda/cuda_stream.hpp"
#include "backend/error.hpp"

namespace getrf::cuda {
namespace {

/// Work on the legacy default stream follows that of every blocking stream, the per-thread default streams included.
cudaStream_t stream_or_default(void* callers_stream) {
  return callers_stream == nullptr ? cudaStreamLegacy : static_cast<cudaStream_t>(callers_stream);
}

}  // namespace

CudaDevice::CudaDevice(int ordinal) : ordinal_(ordinal) {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, ordinal), "asking for a device's properties");
  int double_slowdown = 0;
  check(cudaDeviceGetAttribute(&double_slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal),
        "asking for a device's FP64 rate");
  const DeviceScope scope(ordinal);
  const std::string loading = "loading the kernels for " + std::string(card.name) + " (sm_" +
                              std::to_string(10 * card.major + card.minor) + ")";
  int largest_cluster = 0;
  check(kernels::probe_device(nullptr, static_cast<int>(card.sharedMemPerBlockOptin), largest_cluster),
        loading.c_str());
  multiprocessors_ = card.multiProcessorCount;
  properties_ = {.generation = card.major,
                 .shares_host_memory = card.integrated != 0,
                 .slow_double = double_slowdown >= 16,
                 .reads_pageable = card.pageableMemoryAccess != 0,
                 .needs_full_alignment = true};
}

int64_t CudaDevice::free_memory() const {
  const DeviceScope scope(ordinal_);
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the free device memory");
  return static_cast<int64_t>(free);
}

void* CudaDevice::allocate(int64_t bytes) {
  const DeviceScope scope(ordinal_);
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
  const DeviceScope scope(ordinal_);
  check(cudaFree(memory), "freeing device memory");
}

std::shared_ptr<void> CudaDevice::pin(void* memory, int64_t bytes) {
  const DeviceScope scope(ordinal_);
  check(cudaHostRegister(memory, bytes, cudaHostRegisterPortable), "pinning host memory");
  return {memory, [](void* pinned) { discard(cudaHostUnregister(pinned)); }};
}

std::unique_ptr<Stream> CudaDevice::make_stream(Priority priority) {
  const DeviceScope scope(ordinal_);
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "asking for the stream priorities");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority == Priority::high ? highest : lowest),
        "creating a stream");
  return std::make_unique<CudaStream>(stream, multiprocessors_);
}

std::unique_ptr<Event> CudaDevice::make_event(Timing timing) {
  const DeviceScope scope(ordinal_);
  return std::make_unique<CudaEvent>(timing);
}

void CudaDevice::record_on(void* callers_stream, Event& event) {
  const DeviceScope scope(ordinal_);
  check(cudaEventRecord(CudaEvent::handle_of(event), stream_or_default(callers_stream)),
        "recording an event on the caller's stream");
}

void CudaDevice::wait_on(void* callers_stream, const Event& event) {
  const DeviceScope scope(ordinal_);
  check(cudaStreamWaitEvent(stream_or_default(callers_stream), CudaEvent::handle_of(event)),
        "making the caller's stream wait");
}

bool CudaDevice::reaches(Device& other) {
  const int peer = static_cast<CudaDevice&>(other).ordinal_;
  if (peer == ordinal_) return true;
  int possible = 0;
  check(cudaDeviceCanAccessPeer(&possible, ordinal_, peer), "asking for peer access");
  if (possible == 0) return false;
  const DeviceScope scope(ordinal_);
  const cudaError_t status = cudaDeviceEnablePeerAccess(peer, 0);
  discard(status);
  if (status == cudaErrorTooManyPeers) return false;
  if (status != cudaErrorPeerAccessAlreadyEnabled) check(status, "enabling peer access");
  return true;
}

}  // namespace getrf::cuda
