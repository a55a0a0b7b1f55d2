#include "backend/cuda/stream_state.hpp"

#include <utility>

#include "backend/tuning.hpp"
#include "kernels/integer_kernels.hpp"

namespace getrf::cuda {

StreamState::StreamState(const Context& context, const DeviceProperties& properties, cudaStream_t stream,
                         int multiprocessors)
    : context_(context),
      stream_(own(stream, cudaStreamDestroy)),
      scratch_(allocate(kernels::leaf_scratch_bytes + sizeof(int64_t))),
      queue_{.stream = stream,
             .multiprocessors = multiprocessors,
             .scratch = static_cast<std::byte*>(scratch_.get()),
             .tuning = {.gemm_shallow = tuning::own_gemm_shallow,
                        .gemm_multiplies = tuning::own_gemm_multiplies,
                        .gemm_deepest = tuning::own_gemm_deepest(properties),
                        .leaf_grid_blocks = tuning::leaf_grid_blocks,
                        .laswp_moves_per_block = tuning::laswp_moves_per_block,
                        .staged_laswp_columns = tuning::staged_laswp_columns,
                        .trsm_fewest_tiles = tuning::trsm_fewest_tiles}},
      properties_(properties),
      tally_(reinterpret_cast<int64_t*>(queue_.scratch + kernels::leaf_scratch_bytes)) {
  run("loading the kernels", [&] { return kernels::probe_device(queue_); });
}

int64_t StreamState::scratch_bytes() {
  return tuning::cublas_workspace + kernels::leaf_scratch_bytes + sizeof(int64_t);
}

void StreamState::use_scratch(std::byte* memory) {
  run("giving cuBLAS its workspace", [&] { return cublas().set_workspace(blas(), memory, tuning::cublas_workspace); });
  queue_.scratch = memory + tuning::cublas_workspace;
  tally_ = reinterpret_cast<int64_t*>(queue_.scratch + kernels::leaf_scratch_bytes);
}

bool StreamState::is_captured() const {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  context_.release("asking about a capture", [&] { return cudaStreamIsCapturing(queue_.stream, &status); });
  return status != cudaStreamCaptureStatusNone;
}

int64_t* StreamState::use_tally() {
  if (!tally_used_) run("clearing memory", [&] { return cudaMemsetAsync(tally_, 0, sizeof *tally_, queue_.stream); });
  tally_used_ = true;
  return tally_;
}

int64_t StreamState::take_tally() {
  int64_t count = 0;
  if (!std::exchange(tally_used_, false)) return count;
  run("a copy", [&] { return cudaMemcpyAsync(&count, tally_, sizeof count, cudaMemcpyDeviceToHost, queue_.stream); });
  run("waiting for the device", [&] { return cudaStreamSynchronize(queue_.stream); });
  return count;
}

auto StreamState::allocate(size_t bytes) const -> Owned<void> {
  void* memory = nullptr;
  context_.run("allocating a stream's workspace", [&] {
    const BesideCapture beside;
    return cudaMalloc(&memory, bytes);
  });
  return own(memory, cudaFree);
}

cublasHandle_t StreamState::blas() {
  if (blas_) return blas_.get();
  // With a workspace of its own, cuBLAS never allocates, and gives the same bits whatever other streams do.
  const size_t workspace_bytes = tuning::cublas_workspace;
  blas_workspace_ = allocate(workspace_bytes);
  const BesideCapture beside;
  cublasHandle_t created = nullptr;
  check(cublas().create(&created), "starting cuBLAS");
  Owned<cublasContext> handle = own(created, cublas().destroy);
  check(cublas().set_stream(created, stream_.get()), "giving cuBLAS its stream");
  check(cublas().set_workspace(created, blas_workspace_.get(), workspace_bytes), "giving cuBLAS its workspace");
  blas_ = std::move(handle);
  return created;
}

}  // namespace getrf::cuda
