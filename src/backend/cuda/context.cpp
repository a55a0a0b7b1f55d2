#include "backend/cuda/context.hpp"

#include "backend/tuning.hpp"

namespace getrf::cuda {

StreamContext::StreamContext(cudaStream_t stream, int multiprocessors)
    : stream_(stream, [](cudaStream_t owned) { discard(cudaStreamDestroy(owned)); }),
      scratch_(allocate(kernels::leaf_scratch_bytes)),
      queue_{stream,
             multiprocessors,
             0,
             0,
             static_cast<std::byte*>(scratch_.get()),
             {tuning::own_gemm_shallow, tuning::own_gemm_multiplies, tuning::own_gemm_deepest, tuning::leaf_grid_blocks,
              tuning::laswp_moves_per_block, tuning::trsm_fewest_tiles}} {
  check(cudaGetDevice(&ordinal_), "asking for the current device");
  check(cudaDeviceGetAttribute(&queue_.shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal_),
        "asking for the size of shared memory");
  check(kernels::probe_device(stream, queue_.shared_bytes, queue_.largest_cluster), "loading the kernels");
}

auto StreamContext::allocate(size_t bytes) -> Owned<void> {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating a stream's workspace");
  return {memory, [](void* owned) { discard(cudaFree(owned)); }};
}

cublasHandle_t StreamContext::blas() {
  if (blas_) return blas_.get();
  // With a workspace of its own, cuBLAS never allocates, and gives the same bits whatever other streams do.
  constexpr size_t workspace_bytes = 4 << 20;
  blas_workspace_ = allocate(workspace_bytes);
  cublasHandle_t created = nullptr;
  check(cublasCreate(&created), "starting cuBLAS");
  // A failed cublasDestroy leaves nothing to do or to undo.
  Owned<cublasContext> handle(created, [](cublasHandle_t owned) { static_cast<void>(cublasDestroy(owned)); });
  check(cublasSetStream(created, stream_.get()), "giving cuBLAS its stream");
  check(cublasSetWorkspace(created, blas_workspace_.get(), workspace_bytes), "giving cuBLAS its workspace");
  blas_ = std::move(handle);
  return created;
}

}  // namespace getrf::cuda
