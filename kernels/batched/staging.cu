#include <array>
#include <cstdlib>

#include "kernels/batched/members.cuh"
#include "kernels/batched/staging.hpp"

namespace getrf::kernels {
namespace {

constexpr int staging_threads = 256;
constexpr int thread_elements = 4;
constexpr int block_elements = staging_threads * thread_elements;
static_assert(block_elements == warp_size * warp_size);

/// The blocks of one copy.
struct CopyBlocks {
  explicit CopyBlocks(const PackingCopy& copy) {
    // The cache serves the rows of a smaller member.
    const bool transposes =
        std::abs(copy.column_stride) < std::abs(copy.row_stride) && std::min(copy.m, copy.n) > warp_size / 2;
    tiles = transposes ? ceil_div(copy.m, warp_size) * ceil_div(copy.n, warp_size) : 0;
    count = transposes ? copy.count * tiles : ceil_div(copy.elements(), block_elements);
  }

  int64_t tiles;  ///< of a member; 0 if the elements go in their new order
  int64_t count;
};

template <class T>
__device__ void copy_in_order(const PackingCopy& copy, int64_t block) {
  const int64_t first = block * block_elements + threadIdx.x;
  T x[thread_elements];
#pragma unroll
  for (int k = 0; k < thread_elements; ++k) {
    const int64_t index = first + k * staging_threads;
    if (index < copy.elements()) x[k] = static_cast<const T*>(copy.from)[copy.offset_of_element(index)];
  }
#pragma unroll
  for (int k = 0; k < thread_elements; ++k) {
    const int64_t index = first + k * staging_threads;
    if (index < copy.elements()) static_cast<T*>(copy.to)[index] = x[k];
  }
}

template <class T>
__device__ void copy_tile(const PackingCopy& copy, int64_t member, int64_t number) {
  __shared__ T tile[warp_size][warp_size + 1];
  const int64_t top = number % ceil_div(copy.m, warp_size) * warp_size;
  const int64_t left = number / ceil_div(copy.m, warp_size) * warp_size;
  const T* const from = static_cast<const T*>(copy.from) + copy.offset_of_member(member);
  T* const to = static_cast<T*>(copy.to) + member * copy.m * copy.n;
  const int lane = this_lane();
  const auto line = [](int k) { return static_cast<int>(threadIdx.x + k * staging_threads) / warp_size; };
#pragma unroll
  for (int k = 0; k < thread_elements; ++k) {
    const int64_t i = top + line(k), j = left + lane;
    if (i < copy.m && j < copy.n) tile[line(k)][lane] = from[i * copy.row_stride + j * copy.column_stride];
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < thread_elements; ++k) {
    const int64_t i = top + lane, j = left + line(k);
    if (i < copy.m && j < copy.n) to[i + j * copy.m] = tile[lane][line(k)];
  }
}

template <class T>
__device__ void run_copy(const PackingCopy& copy, CopyBlocks blocks, int64_t block) {
  blocks.tiles == 0 ? copy_in_order<T>(copy, block) : copy_tile<T>(copy, block / blocks.tiles, block % blocks.tiles);
}

template <class R, bool is_complex>
__global__ __launch_bounds__(staging_threads) void stage_operands(const __grid_constant__ Staging staging,
                                                                  CopyBlocks of_a, CopyBlocks of_b) {
  using T = std::conditional_t<is_complex, UnalignedComplex<R>, R>;
  const int64_t beyond_copies = blockIdx.x - of_a.count - of_b.count;
  if (beyond_copies < 0) {
    const bool is_a = blockIdx.x < of_a.count;
    return run_copy<T>(is_a ? staging.a : staging.b, is_a ? of_a : of_b, blockIdx.x - (is_a ? 0 : of_a.count));
  }
  const int64_t index = beyond_copies * staging_threads + threadIdx.x;
  if (index < staging.gradient.elements()) staging.gradient.find_element<R, is_complex>(index);
  staging.take_integer(index);
}

}  // namespace

cudaError_t stage(const Queue& queue, const Staging& staging) {
  const CopyBlocks of_a(staging.a), of_b(staging.b);
  const std::array by_precision{stage_operands<float, false>, stage_operands<double, false>,
                                stage_operands<float, true>, stage_operands<double, true>};
  const int64_t others = std::max(staging.gradient.elements(), staging.integers());
  const Grid grid{of_a.count + of_b.count + ceil_div(others, staging_threads), staging_threads};
  return launch(queue, grid, by_precision[staging.precision], staging, of_a, of_b);
}

}  // namespace getrf::kernels
