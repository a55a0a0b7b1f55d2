#include "backend/cuda/cuda_stream.hpp"

#include <limits>

#include "backend/cuda/batch.hpp"
#include "kernels/solve_kernels.hpp"

namespace getrf::cuda {
namespace {

/// The largest distance between columns that CUDA's 2D calls take (cudaDeviceProp::memPitch).
constexpr int64_t largest_pitch = std::numeric_limits<int32_t>::max();

}  // namespace

CudaEvent::CudaEvent(const Context& context, Timing timing) : context_(context) {
  const unsigned flags = timing == Timing::on ? cudaEventDefault : cudaEventDisableTiming;
  context.run("creating an event", [&] { return cudaEventCreateWithFlags(&event_, flags); });
}

CudaEvent::~CudaEvent() {
  context_.destroy([&] { return cudaEventDestroy(event_); });
}

void CudaEvent::synchronize() {
  context_.run("waiting for the device", [&] { return cudaEventSynchronize(event_); });
}

bool CudaEvent::reached() {
  const ContextScope scope(context_.handle());
  const cudaError_t status = cudaEventQuery(event_);
  if (status == cudaErrorNotReady) {
    discard(status);
    return false;
  }
  check(status, "asking how far the device is");
  return true;
}

double CudaEvent::seconds_since(const Event& earlier) const {
  float milliseconds = 0;
  context_.run("reading an event's time",
               [&] { return cudaEventElapsedTime(&milliseconds, handle_of(earlier), event_); });
  return milliseconds / 1e3;
}

void CudaStream::record(Event& event) {
  state_.run("recording an event", [&] { return cudaEventRecord(CudaEvent::handle_of(event), handle()); });
}

void CudaStream::wait(const Event& event) {
  state_.run("ordering two streams", [&] { return cudaStreamWaitEvent(handle(), CudaEvent::handle_of(event)); });
}

void CudaStream::synchronize() {
  state_.run("waiting for the device", [&] { return cudaStreamSynchronize(handle()); });
}

void CudaStream::copy_bytes(Input<std::byte> from, View<std::byte> to) {
  if (from.empty()) return;
  if (from.n == 1 || (from.ld == from.m && to.ld == from.m)) {
    state_.run("a copy",
               [&] { return cudaMemcpyAsync(to.data, from.data, from.m * from.n, cudaMemcpyDefault, handle()); });
  } else if (from.ld <= largest_pitch && to.ld <= largest_pitch) {
    state_.run("a copy", [&] {
      return cudaMemcpy2DAsync(to.data, to.ld, from.data, from.ld, from.m, from.n, cudaMemcpyDefault, handle());
    });
  } else {
    for (int64_t j = 0; j < from.n; ++j) copy_bytes(from.columns({j, j + 1}), to.columns({j, j + 1}));
  }
}

void CudaStream::set_zero(View<std::byte> memory) {
  if (memory.empty()) return;
  if (memory.n > 1 && memory.ld <= largest_pitch) {
    return state_.run("clearing memory",
                      [&] { return cudaMemset2DAsync(memory.data, memory.ld, 0, memory.m, memory.n, handle()); });
  }
  for (int64_t j = 0; j < memory.n; ++j) {
    state_.run("clearing memory", [&] { return cudaMemsetAsync(&memory(0, j), 0, memory.m, handle()); });
  }
}

void CudaStream::export_integers(const int64_t* from, int64_t count, int64_t addend, void* to, int width) {
  if (count == 0) return;
  state_.run("storing the pivots",
             [&] { return kernels::export_integers(state_.queue(), from, count, addend, to, width); });
}

void CudaStream::import_pivots(const void* ipiv, int width, Pivots pivots, int64_t* info, int64_t bad_pivots) {
  state_.run("reading the pivots", [&] {
    return kernels::import_pivots(state_.queue(), ipiv, width, {pivots.rows, 0, pivots.count}, info, bad_pivots);
  });
}

void CudaStream::order_rows(Pivots pivots, const int64_t* info, int64_t* order) {
  state_.run("ordering the rows", [&] {
    return kernels::order_rows(state_.queue(), {pivots.rows, 0, pivots.count}, info, order);
  });
}

void CudaStream::run_batch(const Batch& batch) {
  state_.run("launching a batch", [&] { return cuda::run_batch(state_.queue(), batch); });
}

void CudaStream::copy_member(const Batch& batch, const MemberCopy& copy) {
  state_.run("copying a member", [&] { return cuda::copy_member(state_.queue(), batch, copy); });
}

void CudaStream::prepare_kernels() {
  state_.run("starting cuBLAS", [&] {
    state_.blas();
    return cudaSuccess;
  });
}

}  // namespace getrf::cuda
