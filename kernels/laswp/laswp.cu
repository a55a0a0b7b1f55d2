// Row exchanges across many columns.
#include <algorithm>
#include <climits>

#include "kernels/common/scalar.cuh"
#include "kernels/laswp/swap_plan.cuh"

namespace getrf::kernels {
namespace {

constexpr int most_threads = 512;
constexpr int most_staged = 1 << SwapPlan::index_bits;
constexpr int together = 4;  // columns, whose moves a thread has in flight

/// A thread takes an exchange.
template <class T>
__global__ __launch_bounds__(most_threads) void laswp_kernel(Exchanges exchanges, Matrix<T> a, int columns_per_block) {
  await_previous_kernel();
  admit_next_kernel();
  const SwapPlan plan(exchanges, shared_memory<std::byte>());
  const Moves move = threadIdx.x < exchanges.count ? plan.moves(threadIdx.x) : Moves{0, 0, -1};
  const int64_t begin = blockIdx.x * static_cast<int64_t>(columns_per_block);
  const int64_t end = min(a.n, begin + columns_per_block);
  for (int64_t j = begin; j < end; j += together) {
    T rising[together];
    T sinking[together];
    const auto for_each_column = [&](auto visit) {
#pragma unroll
      for (int c = 0; c < together; ++c) {
        if (j + c < end && move.to_top != move.to_top_from) visit(a.data + (j + c) * a.ld, rising[c], sinking[c]);
      }
    };
    for_each_column([&](const T* column, T& up, T& down) {
      up = column[move.to_top_from];
      if (move.to_low_from >= 0) down = column[move.to_low_from];
    });
    __syncthreads();
    for_each_column([&](T* column, const T& up, const T& down) {
      column[move.to_top] = up;
      if (move.to_low_from >= 0) column[move.to_top_from] = down;
    });
  }
}

/// For many exchanges, `Exchanged` to a thread, and rows that count in 32 bits. The top rows pass through shared
/// memory, so only the others are touched one by one.
template <class T, int Exchanged>
__global__ __launch_bounds__(most_threads,
                             sizeof(T) * Exchanged > 64 ? 1 : 2) void staged_laswp_kernel(Exchanges exchanges,
                                                                                          Matrix<T> a,
                                                                                          int columns_per_block) {
  await_previous_kernel();
  admit_next_kernel();
  const int count = static_cast<int>(exchanges.count);
  const SwapPlan plan(exchanges, shared_memory<std::byte>());
  const auto place = [](int e) { return static_cast<int>(threadIdx.x) + e * most_threads; };
  struct {
    unsigned from;
    short to_top, to_low_from;
  } moves[Exchanged];
#pragma unroll
  for (int e = 0; e < Exchanged; ++e) {
    const Moves move = place(e) < count ? plan.moves(place(e)) : Moves{0, -1, -1};
    moves[e] = {static_cast<unsigned>(move.to_top_from), static_cast<short>(move.to_top),
                static_cast<short>(move.to_low_from)};
  }
  __syncthreads();
  T* const top = shared_memory<T>();
  const int64_t begin = blockIdx.x * static_cast<int64_t>(columns_per_block);
  for (int64_t j = begin; j < min(a.n, begin + columns_per_block); ++j) {
    T* const column = a.data + j * a.ld;
    T rising[Exchanged];
#pragma unroll
    for (int e = 0; e < Exchanged; ++e) {
      if (moves[e].to_low_from >= 0) rising[e] = column[moves[e].from];
    }
#pragma unroll
    for (int e = 0; e < Exchanged; ++e) {
      if (place(e) < count) top[place(e)] = column[place(e)];
    }
    __syncthreads();
#pragma unroll
    for (int e = 0; e < Exchanged; ++e) {
      if (moves[e].to_low_from >= 0) {
        column[moves[e].from] = top[moves[e].to_low_from];
      } else {
        rising[e] = top[moves[e].from];
      }
    }
    __syncthreads();
#pragma unroll
    for (int e = 0; e < Exchanged; ++e) {
      if (moves[e].to_top >= 0) top[moves[e].to_top] = rising[e];
    }
    __syncthreads();
#pragma unroll
    for (int e = 0; e < Exchanged; ++e) {
      if (place(e) < count) column[place(e)] = top[place(e)];
    }
  }
}

template <class T>
cudaError_t launch_swaps(const Queue& queue, Exchanges exchanges, Matrix<T> a) {
  const int count = static_cast<int>(exchanges.count);
  const bool staged = count > most_threads;
  const auto kernel = !staged                     ? laswp_kernel<T>
                      : count <= 2 * most_threads ? staged_laswp_kernel<T, 2>
                      : count <= 4 * most_threads ? staged_laswp_kernel<T, 4>
                                                  : staged_laswp_kernel<T, most_staged / most_threads>;
  const int64_t to_fill_device = ceil_div(a.n, 2 * queue.multiprocessors);
  const int64_t columns =
      staged ? std::min(queue.tuning.staged_laswp_columns, to_fill_device)
             : ceil_div(std::min(queue.tuning.laswp_moves_per_block / count, to_fill_device), together) * together;
  const int threads = std::min(ceil_div(count, warp_size) * warp_size, most_threads);
  const size_t shared_bytes = std::max(SwapPlan::bytes(count), staged ? count * sizeof(T) : 0);
  return launch(queue, {ceil_div(a.n, columns), threads, shared_bytes, Launch::independent, Start::early}, kernel,
                exchanges, a, static_cast<int>(columns));
}

}  // namespace

template <class T>
cudaError_t laswp(const Queue& queue, Exchanges exchanges, Matrix<T> a) {
  const int64_t most = a.m <= UINT_MAX ? most_staged : most_threads;
  cudaError_t status = cudaSuccess;
  for (int64_t done = 0; done < exchanges.count && status == cudaSuccess; done += most) {
    const Exchanges part{exchanges.rows + done, exchanges.first + done, std::min(most, exchanges.count - done)};
    status = launch_swaps(queue, part, on_device(Matrix<T>{a.data + done, a.m - done, a.n, a.ld}));
  }
  return status;
}

#define INSTANTIATE(T) template cudaError_t laswp(const Queue&, Exchanges, Matrix<T>);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
