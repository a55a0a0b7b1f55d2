// Row exchanges across many columns.
#include <algorithm>

#include "kernels/common/scalar.cuh"
#include "kernels/laswp/swap_plan.cuh"

namespace getrf::kernels {
namespace {

constexpr int most_threads = 512;
constexpr int moves_in_flight = 4;  // for each thread: that many exchanges of one column, or columns of one exchange

template <class T, int Exchanged>
__global__ __launch_bounds__(most_threads) void laswp_kernel(Exchanges exchanges, Matrix<T> a, int columns_per_block) {
  constexpr int together = moves_in_flight / Exchanged;
  await_previous_kernel();
  admit_next_kernel();
  const SwapPlan plan(exchanges, shared_memory<std::byte>());
  Moves moves[Exchanged];
#pragma unroll
  for (int e = 0; e < Exchanged; ++e) {
    const int s = threadIdx.x + e * blockDim.x;
    moves[e] = s < exchanges.count ? plan.moves(s) : Moves{0, 0, -1};
  }
  const int64_t begin = blockIdx.x * static_cast<int64_t>(columns_per_block);
  const int64_t end = min(a.n, begin + columns_per_block);
  for (int64_t j = begin; j < end; j += together) {
    T rising[together][Exchanged];
    T sinking[together][Exchanged];
    const auto for_each_move = [&](auto visit) {
#pragma unroll
      for (int c = 0; c < together; ++c) {
#pragma unroll
        for (int e = 0; e < Exchanged; ++e) {
          if (j + c < end && moves[e].to_top != moves[e].to_top_from) {
            visit(a.data + (j + c) * a.ld, moves[e], rising[c][e], sinking[c][e]);
          }
        }
      }
    };
    for_each_move([](const T* column, Moves move, T& up, T& down) {
      up = column[move.to_top_from];
      if (move.to_low_from >= 0) down = column[move.to_low_from];
    });
    __syncthreads();
    for_each_move([](T* column, Moves move, const T& up, const T& down) {
      column[move.to_top] = up;
      if (move.to_low_from >= 0) column[move.to_top_from] = down;
    });
  }
}

template <int Exchanged, class T>
cudaError_t launch_swaps(const Queue& queue, Exchanges exchanges, Matrix<T> a) {
  constexpr int64_t together = moves_in_flight / Exchanged;
  const int64_t fewest_blocks = 2 * queue.multiprocessors;
  const int count = static_cast<int>(exchanges.count);
  const int64_t columns =
      ceil_div(std::min(queue.tuning.laswp_moves_per_block / count, ceil_div(a.n, fewest_blocks)), together) * together;
  const int threads = ceil_div(count, Exchanged * warp_size) * warp_size;
  return launch(queue, {ceil_div(a.n, columns), threads, SwapPlan::bytes(count), Launch::independent, Start::early},
                laswp_kernel<T, Exchanged>, exchanges, a, static_cast<int>(columns));
}

}  // namespace

template <class T>
cudaError_t laswp(const Queue& queue, Exchanges exchanges, Matrix<T> a) {
  constexpr int64_t most = most_threads * moves_in_flight;
  static_assert(most <= 1 << SwapPlan::index_bits);
  cudaError_t status = cudaSuccess;
  for (int64_t done = 0; done < exchanges.count && status == cudaSuccess; done += most) {
    const Exchanges part{exchanges.rows + done, exchanges.first + done, std::min(most, exchanges.count - done)};
    const auto below = on_device(Matrix<T>{a.data + done, a.m - done, a.n, a.ld});
    status = part.count <= most_threads ? launch_swaps<1>(queue, part, below)
                                        : launch_swaps<moves_in_flight>(queue, part, below);
  }
  return status;
}

#define INSTANTIATE(T) template cudaError_t laswp(const Queue&, Exchanges, Matrix<T>);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
