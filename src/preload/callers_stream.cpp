#include "preload/callers_stream.hpp"

#ifdef GETRF_CUDA
#include "backend/cuda/status.hpp"
#endif

namespace getrf::preload {

CallersStream::CallersStream(void* stream, bool on_gpu) : stream_(stream), on_gpu_(on_gpu) {
#ifdef GETRF_CUDA
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  if (on_gpu_) cuda::check(cudaThreadExchangeStreamCaptureMode(&mode), "setting the thread's capture mode");
  capture_mode_ = mode;
#endif
}

CallersStream::~CallersStream() {
#ifdef GETRF_CUDA
  auto mode = static_cast<cudaStreamCaptureMode>(capture_mode_);
  if (on_gpu_) cuda::discard(cudaThreadExchangeStreamCaptureMode(&mode));
#endif
}

bool CallersStream::is_capturing() const {
#ifdef GETRF_CUDA
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (on_gpu_) cuda::check(cudaStreamIsCapturing(static_cast<cudaStream_t>(stream_), &status), "asking about a stream");
  return status != cudaStreamCaptureStatusNone;
#else
  return false;
#endif
}

std::shared_ptr<void> CallersStream::allocate(size_t bytes) const {
#ifdef GETRF_CUDA
  if (on_gpu_) {
    auto* const stream = static_cast<cudaStream_t>(stream_);
    void* memory = nullptr;
    cuda::check(cudaMallocAsync(&memory, bytes, stream), "allocating workspace");
    // The work is enqueued by then, and a stream that has failed tells the program itself.
    return {memory, [stream](void* used) { cuda::discard(cudaFreeAsync(used, stream)); }};
  }
#endif
  return {operator new(bytes), [](void* used) { operator delete(used); }};
}

}  // namespace getrf::preload
