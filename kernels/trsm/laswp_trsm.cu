// Row exchanges and the triangular solve that follows them, in one pass. A block gathers a few columns of pivot rows
// into shared memory and substitutes there. No block of L is inverted, which would lose digits on an ill-conditioned L.
#include <algorithm>

#include "kernels/common/tiles.cuh"
#include "kernels/laswp/pivot_rows.cuh"

namespace getrf::kernels {
namespace {

constexpr int threads = 256;

/// Rows that are substituted at a time.
template <class T>
constexpr int step = sizeof(T) > 8 ? 16 : 32;

template <class T>
__host__ __device__ int held_ld(int rows) {
  return padded<T>(ceil_div(rows, warp_size) * warp_size);
}

/// Solves L x = b in place, for the part of the packed W x W block L below its diagonal, a few rows at a time.
template <class T, int W>
__device__ void substitute_column(const T* l, T* column) {
  constexpr int group = W / 4;
  struct alignas(16) Rows {
    T at[group];
  };
  const auto rows_at = [](const T* first) { return *reinterpret_cast<const Rows*>(first); };
#pragma unroll 1
  for (int first = 0; first < W; first += group) {
    Rows x = rows_at(column + first);
#pragma unroll 1
    for (int done = 0; done < first; done += group) {
      const Rows solved = rows_at(column + done);
#pragma unroll
      for (int k = 0; k < group; ++k) {
        const Rows factors = rows_at(l + first + (done + k) * W);
#pragma unroll
        for (int i = 0; i < group; ++i) x.at[i] = minus_product(x.at[i], factors.at[i], solved.at[k]);
      }
    }
#pragma unroll
    for (int k = 0; k < group - 1; ++k) {
      const Rows factors = rows_at(l + first + (first + k) * W);
#pragma unroll
      for (int i = k + 1; i < group; ++i) x.at[i] = minus_product(x.at[i], factors.at[i], x.at[k]);
    }
    *reinterpret_cast<Rows*>(column + first) = x;
  }
}

/// The last warp substitutes, a column to a lane. The others each update a strip of the rows below.
template <class T>
__global__ __launch_bounds__(threads, 2) void laswp_trsm_kernel(Exchanges exchanges, Matrix<const T> l, Matrix<T> a,
                                                                int columns_per_block) {
  constexpr int W = step<T>;
  constexpr int share = W * W / threads;
  const int t = threadIdx.x;
  const int warp = this_warp();
  const int k = static_cast<int>(l.n);
  const int ldh = held_ld<T>(k);
  const int64_t first_column = blockIdx.x * static_cast<int64_t>(columns_per_block);
  const int columns = static_cast<int>(min(a.n - first_column, static_cast<int64_t>(columns_per_block)));
  T* const top = a.data + first_column * a.ld;
  T* const diagonal = shared_memory<T>();  // the plan's memory at first
  T* const held = diagonal + W * W;

  // Each diagonal block is fetched a step before it is needed.
  T ahead[share];
  const auto fetch_diagonal = [&](int corner) {
#pragma unroll
    for (int i = 0; i < share; ++i) {
      const int row = corner + (t + i * threads) % W;
      const int column = corner + (t + i * threads) / W;
      ahead[i] = row < k && column < row ? l.data[row + column * l.ld] : T{};
    }
  };
  const auto stage_diagonal = [&] {
#pragma unroll
    for (int i = 0; i < share; ++i) diagonal[t + i * threads] = ahead[i];
  };
  await_previous_kernel();
  admit_next_kernel();
  fetch_diagonal(0);
  gather_pivot_rows(exchanges, k, top, a.ld, columns, held, ldh, diagonal);
  stage_diagonal();
  __syncthreads();

  for (int done = 0; done < k; done += W) {
    const int first_row = done + W + warp * warp_size;
    const unsigned rows = first_rows(k - first_row);
    Strip<T, W> strip;
    fetch_diagonal(done + W);
    if (warp + 1 < threads / warp_size) {
      strip.load(l.data + first_row + done * l.ld, l.ld, rows);
    } else {
      if (t % warp_size < columns) substitute_column<T, W>(diagonal, held + done + t % warp_size * ldh);
      // Its rows lie past the end. Saying so here frees the strip's registers for the substitution.
      strip = {};
    }
    __syncthreads();
    stage_diagonal();
    if (rows != 0) {
      strip.template gemm<column_group>(held + done, ldh, held + first_row, ldh, rows, columns);
    }
    __syncthreads();
  }
  for (int j = 0; j < columns && t < k; ++j) top[t + j * a.ld] = held[t + j * ldh];
}

}  // namespace

template <class T>
cudaError_t laswp_trsm(const Queue& queue, Exchanges exchanges, Matrix<const T> l, Matrix<T> a) {
  using E = Element<T>;
  constexpr int W = step<E>;
  static_assert(widest_laswp_trsm<T> <= threads && widest_laswp_trsm<T> <= W + threads - warp_size);
  static_assert(widest_laswp_trsm<T> * (sizeof(uint64_t) + sizeof(int)) <= W * W * sizeof(E), "the plan must fit");
  const auto shared_bytes = [&](int columns) {
    return (W * W + columns * held_ld<E>(static_cast<int>(l.n))) * sizeof(E);
  };
  // Few columns a block finish soonest; many make better use of each pass over L once the device is full.
  constexpr int busy_blocks = 2;
  int columns = column_group;
  while (columns < warp_size && a.n > busy_blocks * columns * queue.multiprocessors &&
         shared_bytes(columns + column_group) <= static_cast<size_t>(queue.shared_bytes)) {
    columns += column_group;
  }
  return launch(queue, {ceil_div(a.n, columns), threads, shared_bytes(columns), Launch::independent, Start::early},
                laswp_trsm_kernel<E>, exchanges, on_device(l), on_device(a), columns);
}

#define INSTANTIATE(T) template cudaError_t laswp_trsm(const Queue&, Exchanges, Matrix<const T>, Matrix<T>);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
