#pragma once

#include <getrf/getrf.h>

#include "api/for_magma.hpp"
#include "status.hpp"

struct magma_queue {
  magma_device_t device = 0;
  CUstream_st* stream = nullptr;
};

namespace getrf::magma {

#ifdef GETRF_WITH_CUDA
inline bool on_cuda() { return getrf_get_backend() == GETRF_BACKEND_CUDA; }

inline bool check_cuda(const char* call, cudaError_t error) {
  if (error != cudaSuccess) fail(call, cudaGetErrorString(error));
  return error == cudaSuccess;
}

/// Makes the queue's device CUDA's current one for its lifetime. A failure is kept for take_failure.
class OnQueueDevice {
 public:
  OnQueueDevice(const char* call, magma_queue_t queue) : call_(call), stream_(magma_queue_get_cuda_stream(queue)) {
    int current = 0;
    if (!on_cuda() || !check_cuda(call, cudaGetDevice(&current))) return;
    const getrf_int_t wanted = getrf_get_physical_device(magma_queue_get_device(queue));
    // To set the same device would still replace a context of the program's own.
    on_cuda_ = check(call, wanted) && (wanted == current || check_cuda(call, cudaSetDevice(static_cast<int>(wanted))));
    if (on_cuda_ && wanted != current) device_before_ = current;
  }
  OnQueueDevice(const OnQueueDevice&) = delete;
  OnQueueDevice& operator=(const OnQueueDevice&) = delete;
  ~OnQueueDevice() {
    if (device_before_ >= 0) check_cuda(call_, cudaSetDevice(device_before_));
  }

  void synchronize() const {
    if (on_cuda_) check_cuda(call_, cudaStreamSynchronize(stream_));
  }

  [[nodiscard]] bool is_captured() const {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    return on_cuda_ && check_cuda(call_, cudaStreamIsCapturing(stream_, &status)) &&
           status != cudaStreamCaptureStatusNone;
  }

 private:
  const char* call_;
  CUstream_st* stream_;
  bool on_cuda_ = false;
  int device_before_ = -1;  ///< if it was another
};
#else
struct OnQueueDevice {
  OnQueueDevice(const char* /*call*/, magma_queue_t /*queue*/) {}
  void synchronize() const {}
  [[nodiscard]] bool is_captured() const { return false; }
};
#endif

/// For a routine that cannot do without the wait, and so leaves a capture alone. Returns MAGMA's code.
inline magma_int_t wait_for_queue(const char* call, magma_queue_t queue) {
  const OnQueueDevice device(call, queue);
  if (device.is_captured()) return refuse("the routine must wait for its queue, which is being captured");
  device.synchronize();
  return take_failure();
}

/// The result of a libgetrf call with a handle that stands for the queue, whose device must be the current one.
template <class Call>
getrf_int_t with_handle(magma_queue_t queue, Call call) {
  getrf_handle_t handle = nullptr;
  getrf_int_t result = getrf_private_create_for_queue(&handle);
  if (result == 0) result = getrf_set_stream(handle, magma_queue_get_cuda_stream(queue));
  if (result == 0) result = call(handle);
  getrf_destroy(handle);
  return result;
}

}  // namespace getrf::magma
