// Launching a kernel and getting that launch's own status.
#pragma once

#include <cuda_runtime.h>

#include "kernels/kernels.hpp"

namespace getrf::kernels {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = ~0U;

template <class Int>
__host__ __device__ constexpr Int ceil_div(Int a, std::type_identity_t<Int> b) {
  return (a + b - 1) / b;
}

/// What the blocks of a launch may assume of each other.
enum class Launch { independent, cooperative, one_cluster, pairs };

/// An early kernel takes its multiprocessors while the one before it on the stream still runs, which hides its launch.
/// It calls await_previous_kernel before it touches global memory.
enum class Start { in_turn, early };

__device__ inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Lets an early kernel start, once every block has come here.
__device__ inline void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

struct Grid {
  int64_t blocks;
  int threads;
  size_t shared_bytes = 0;
  Launch kind = Launch::independent;
  Start start = Start::in_turn;
};

/// The block's dynamic shared memory. Kernels that take more than the default have no static shared memory besides.
template <class T>
__device__ T* shared_memory() {
  extern __shared__ __align__(16) std::byte memory[];
  return reinterpret_cast<T*>(memory);
}

/// Lifts the kernel's limits to the device's. Always the same values, so concurrent callers cannot undo each other.
template <class Kernel>
cudaError_t allow(Kernel kernel, const Grid& grid, int shared_bytes) {
  constexpr size_t default_shared_bytes = 48 << 10;
  constexpr int64_t portable_cluster = 8;
  if (grid.shared_bytes > default_shared_bytes) {
    const cudaError_t status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    if (status != cudaSuccess) return status;
  }
  if (grid.kind != Launch::one_cluster || grid.blocks <= portable_cluster) return cudaSuccess;
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
}

template <class... Parameters, class... Arguments>
cudaError_t launch(const Queue& queue, const Grid& grid, void (*kernel)(Parameters...), Arguments... arguments) {
  if (const cudaError_t status = allow(kernel, grid, queue.shared_bytes); status != cudaSuccess) return status;
  const auto blocks = static_cast<unsigned>(grid.blocks);
  cudaLaunchAttribute attributes[2]{};
  unsigned count = 0;
  if (grid.kind == Launch::one_cluster || grid.kind == Launch::pairs) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {grid.kind == Launch::pairs ? 2 : blocks, 1, 1};
  } else if (grid.kind == Launch::cooperative) {
    attributes[count].id = cudaLaunchAttributeCooperative;
    attributes[count++].val.cooperative = 1;
  }
  // Early starts came with clusters, and a graph can hold them since CUDA 12.3.
  if (grid.start == Start::early && queue.largest_cluster > 0 && CUDART_VERSION >= 12030) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  const cudaLaunchConfig_t config{
      blocks, static_cast<unsigned>(grid.threads), grid.shared_bytes, queue.stream, attributes, count};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace getrf::kernels
