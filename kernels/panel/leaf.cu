// Chooses the shape of the register leaf for a height and a device.
#include <algorithm>
#include <bit>

#include "kernels/panel/leaf.cuh"

namespace getrf::kernels {
namespace {

/// A way to launch the leaf.
template <class T>
struct Shape {
  void (*kernel)(LeafArguments<T>);
  size_t (*shared_bytes)(int64_t columns);
  Launch kind;
  int columns;         ///< at most
  int rows_per_block;  ///< at most
};

/// A thread has about 512 bytes of registers for its rows.
template <class T, int R, template <class> class Exchange>
Shape<T> make_shape() {
  constexpr int W = std::min<int>(32, (R > 2 ? 128 : 256) / sizeof(T));
  constexpr Launch kind = Exchange<CandidateRow<T, W>>::kind;
  // The leaf's few blocks update its columns after every step. Beyond these widths the whole device does that sooner.
  constexpr int columns = kind == Launch::cooperative ? 4 * W : sizeof(T) > 8 ? 64 : 128;
  static_assert(columns <= most_leaf_columns);
  return {leaf_kernel<T, W, R, Exchange>, Leaf<T, W, R, Exchange>::shared_bytes, kind, columns, R * leaf_threads};
}

template <class T>
int most_blocks(const Queue& queue, const Shape<T>& shape) {
  return shape.kind == Launch::one_cluster ? queue.largest_cluster : std::min(queue.multiprocessors, leaf_threads);
}

/// The first shape that holds the rows, or null.
template <class T>
const Shape<T>* choose_shape(const Queue& queue, int64_t rows) {
  static const Shape<T> shapes[] = {make_shape<T, 1, ClusterExchange>(), make_shape<T, 2, ClusterExchange>(),
                                    make_shape<T, 4, ClusterExchange>(), make_shape<T, 2, GridExchange>(),
                                    make_shape<T, 4, GridExchange>()};
  for (const Shape<T>& shape : shapes) {
    const bool last = &shape == std::end(shapes) - 1;
    const int blocks = std::min(most_blocks(queue, shape), last ? leaf_threads : queue.tuning.leaf_grid_blocks);
    if (rows <= int64_t{shape.rows_per_block} * blocks) return &shape;
  }
  return nullptr;
}

}  // namespace

cudaError_t probe_device(Queue& queue) {
  const Shape<double> shape = make_shape<double, 2, ClusterExchange>();
  cudaFuncAttributes attributes{};
  int ordinal = 0;
  cudaError_t status = cudaGetDevice(&ordinal);
  if (status == cudaSuccess)
    status = cudaDeviceGetAttribute(&queue.shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal);
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, shape.kernel);
  // Code compiled from the PTX of an older architecture has no cluster instructions, whatever the card.
  if (status != cudaSuccess || attributes.ptxVersion < 90) return status;
  const Grid grid{most_in_cluster, leaf_threads, shape.shared_bytes(most_leaf_columns), Launch::one_cluster};
  status = allow(shape.kernel, grid, queue.shared_bytes);
  if (status != cudaSuccess) return status;
  const cudaLaunchConfig_t config{most_in_cluster, leaf_threads, grid.shared_bytes, queue.stream, nullptr, 0};
  int blocks = 0;
  status = cudaOccupancyMaxPotentialClusterSize(&blocks, shape.kernel, &config);
  if (blocks >= fewest_in_cluster) queue.largest_cluster = std::bit_floor<unsigned>(std::min(blocks, most_in_cluster));
  return status;
}

template <class T>
int64_t widest_in_registers(const Queue& queue, int64_t rows) {
  const auto* shape = choose_shape<Element<T>>(queue, rows);
  if (shape == nullptr) return 0;
  int64_t columns = shape->columns;
  while (shape->shared_bytes(columns) > static_cast<size_t>(queue.shared_bytes)) columns /= 2;
  return columns;
}

template <class T>
cudaError_t factor_in_registers(const Queue& queue, Matrix<T> a, Exchanges found, bool pivoting) {
  const auto* shape = choose_shape<Element<T>>(queue, a.m);
  if (shape == nullptr || a.n > most_leaf_columns) return cudaErrorInvalidValue;
  const int rows = static_cast<int>(a.m);
  constexpr int fewest_rows = 32;
  // A cluster's trade costs the same at any size, so it spreads out; a grid takes no more of the device than it needs.
  const int blocks = shape->kind == Launch::one_cluster
                         ? std::clamp<int>(std::bit_ceil<unsigned>(ceil_div(rows, fewest_rows)), fewest_in_cluster,
                                           queue.largest_cluster)
                         : std::max(ceil_div(rows, shape->rows_per_block),
                                    std::min({ceil_div(rows, 4 * warp_size), most_in_cluster, queue.multiprocessors}));
  const LeafArguments<Element<T>> arguments{on_device(a), found, pivoting,
                                            ceil_div(rows, blocks * warp_size) * warp_size, queue.scratch};
  const Start start = shape->kind == Launch::one_cluster ? Start::early : Start::in_turn;
  return launch(queue, {blocks, leaf_threads, shape->shared_bytes(a.n), shape->kind, start}, shape->kernel, arguments);
}

#define INSTANTIATE(T)                                            \
  template int64_t widest_in_registers<T>(const Queue&, int64_t); \
  template cudaError_t factor_in_registers(const Queue&, Matrix<T>, Exchanges, bool);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
