// What the blocked algorithms for bands need besides the kernels for dense matrices.
#include "kernels/band/launchers.hpp"
#include "kernels/band/tile.cuh"

namespace getrf::kernels {
namespace {

constexpr int threads = 128;

/// A thread takes an entry of the dense matrix, and traces it back through the later exchanges to its place in the
/// band.
template <class T>
__global__ __launch_bounds__(threads) void move_block_kernel(BandMove move, Band<T> band, int64_t row, int64_t column,
                                                             Exchanges exchanges, Matrix<Element<T>> dense) {
  using E = Element<T>;
  const int row_blocks = static_cast<int>(ceil_div(dense.m, threads));
  const int i = blockIdx.x % row_blocks * threads + threadIdx.x;
  const int j = blockIdx.x / row_blocks;
  if (i >= dense.m) return;
  int position = i;
  // No exchange moves a row above its own.
#pragma unroll 8
  for (int s = min(static_cast<int>(exchanges.count) - 1, i); s > j; --s)
    position = after_exchange(position, s, static_cast<int>(exchanges.rows[s] - exchanges.first));
  const bool has_place = band.holds(row + position, column + j);
  E& entry = dense.data[i + j * dense.ld];
  auto& in_band = reinterpret_cast<Stored<E>&>(band(row + position, column + j));
  if (move == BandMove::load) entry = load_if<E>(has_place, &in_band);
  if (move == BandMove::store && has_place) in_band = entry;
}

template <class T>
__global__ __launch_bounds__(threads) void clear_fill_in_kernel(Band<T> band) {
  clear_fill_in_columns<Element<T>>(band, blockIdx.x * int64_t{block_warps()} + this_warp(), gridDim.x * block_warps());
}

/// A thread takes a column.
template <class T>
__global__ __launch_bounds__(threads) void undo_laswp_kernel(Exchanges exchanges, Matrix<T> a) {
  const int64_t j = blockIdx.x * int64_t{threads} + threadIdx.x;
  if (j >= a.n) return;
  T* const x = a.data + j * a.ld;
  for (int64_t s = exchanges.count - 1; s >= 0; --s) {
    const int64_t other = exchanges.rows[s] - exchanges.first;
    const T kept = x[s];
    x[s] = x[other];
    x[other] = kept;
  }
}

}  // namespace

template <class T>
cudaError_t move_band_block(const Queue& queue, BandMove move, Band<T> band, int64_t row, int64_t column,
                            Exchanges exchanges, Matrix<T> dense) {
  return launch(queue, {ceil_div(dense.m, threads) * dense.n, threads}, move_block_kernel<T>, move, band, row, column,
                exchanges, on_device(dense));
}

template <class T>
cudaError_t clear_fill_in(const Queue& queue, Band<T> band) {
  constexpr int64_t blocks_per_multiprocessor = 16;
  return launch(queue, {std::min(band.n, blocks_per_multiprocessor * queue.multiprocessors), threads},
                clear_fill_in_kernel<T>, band);
}

template <class T>
cudaError_t undo_laswp(const Queue& queue, Exchanges exchanges, Matrix<T> a) {
  return launch(queue, {ceil_div(a.n, threads), threads}, undo_laswp_kernel<Element<T>>, exchanges, on_device(a));
}

#define INSTANTIATE(T)                                                                                           \
  template cudaError_t move_band_block(const Queue&, BandMove, Band<T>, int64_t, int64_t, Exchanges, Matrix<T>); \
  template cudaError_t clear_fill_in(const Queue&, Band<T>);                                                     \
  template cudaError_t undo_laswp(const Queue&, Exchanges, Matrix<T>);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
