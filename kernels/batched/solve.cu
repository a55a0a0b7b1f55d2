// Solves with the factors of members of any size, in place in B. A warp takes a column if there are few; otherwise a
// block takes many. The inverse is the solve for the identity.
#include "kernels/batched/block_row.cuh"
#include "kernels/batched/check.cuh"
#include "kernels/batched/rescale.cuh"

namespace getrf::kernels {
namespace {

constexpr int column_threads = 64;

/// B = P B, or with `undo` inv(P) B. A warp keeps to its own columns.
template <class T, int Together>
__device__ void exchange_rows(const MemberOf<T>& p, bool undo, Stored<T>* b, int columns, int warp, int warps) {
  if (warp * Together >= columns) return;
  const int groups = ceil_div(p.n, warp_size);
#pragma unroll 1
  for (int group = 0; group < groups; ++group) {
    const int first = (undo ? groups - 1 - group : group) * warp_size;
    const RowMoves moves(p.ipiv, first, min(warp_size, p.n - first), undo);
    moves.apply_in_place<T, Together>(b, p.ldb, first, 0, columns, warp, warps);
  }
}

/// The next rows of a sweep that has solved `done`. Only its last rows are fewer than `width`.
__device__ Rows next_rows(bool down, int n, int done, int width) {
  return {down ? done : n - 1 - done, min(width, n - done), down ? 1 : -1};
}

template <class T>
__device__ void sweep_column(const Batch& batch, const MemberOf<T>& p, bool down, Stored<T>* b) {
  const Operator<T> a(p, batch.transposed);
  const int t = this_lane();
  const Rows all = next_rows(down, p.n, 0, p.n);
  const int64_t step = all.step * a.column_step;
#pragma unroll 1
  for (int done = 0; done < p.n; done += warp_size) {
    const int count = min(warp_size, p.n - done);
    // Lanes beyond the last row repeat it.
    const int i = all[done + min(t, count - 1)];
    const Stored<T>* entries = a.at(i, all.first);
    T x = conjugate_if(batch.conjugated, T(b[i]));
    T row[warp_size];
#pragma unroll 1
    for (int k = 0; k < done; k += warp_size, entries += warp_size * step) {
      const T solved = conjugate_if(batch.conjugated, T(b[all[k + t]]));
#pragma unroll
      for (int s = 0; s < warp_size; ++s) row[s] = entries[s * step];
#pragma unroll
      for (int s = 0; s < warp_size; ++s) x = minus_product(x, row[s], from_lane(solved, s));
    }
#pragma unroll
    for (int s = 0; s < warp_size; ++s) row[s] = load_if<T>(s < min(t, count), entries + s * step);
    x = substitute_in_lanes<Sweep::down>(row, Diagonal<T>(*a.at(i, i)), down != batch.transposed, count, count, x);
    __syncwarp();
    if (t < count) b[i] = conjugate_if(batch.conjugated, x);
    __syncwarp();
  }
}

template <class T>
__global__ __launch_bounds__(column_threads,
                             sizeof(T) > 8 ? 4 : 8) void solve_column(const __grid_constant__ Batch batch,
                                                                      int64_t first_block, int parts) {
  const Task task((first_block + blockIdx.x) * (column_threads / warp_size) + this_warp(), parts);
  if (task.member >= batch.count) return;
  const MemberOf<T> p = member_of<T>(batch, task.member);
  if (!check_in_warp<T>(batch, task.member, p, task.part == 0) || task.part >= p.nrhs) return;
  Stored<T>* const b = p.b + task.part * p.ldb;
  if (!batch.transposed) exchange_rows<T, 1>(p, false, b, 1, 0, 1);
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) sweep_column<T>(batch, p, pass == 0, b);
  if (batch.transposed) exchange_rows<T, 1>(p, true, b, 1, 0, 1);
}

template <class T>
__device__ void sweep_columns(const Batch& batch, const MemberOf<T>& p, bool down, Stored<T>* b, int columns) {
  constexpr int W = panel_width<T>;
  const BlockRow<T, W> step(shared_memory<T>());
  const Operator<T> a(p, batch.transposed);
  const bool unit = down != batch.transposed;
#pragma unroll 1
  for (int done = 0; done < p.n; done += W) {
    const Rows rows = next_rows(down, p.n, done, W);
    step.start_loading_triangle(a, rows, unit);
    step.load(rows, b, p.ldb, columns);
    step.solve(rows.count, columns, unit);
    step.store(rows, b, p.ldb, columns);
    step.subtract(a, rows, down ? done + W : 0, down ? p.n : p.n - done - W, b, p.ldb, columns);
    __syncthreads();
  }
}

/// B = value(i, j, the address of B(i,j)), between two barriers.
template <class T, class Value>
__device__ void assign(const MemberOf<T>& p, Stored<T>* b, int columns, Value value) {
  __syncthreads();
  for (int j = threadIdx.x / warp_size; j < columns; j += block_warps()) {
    for (int i = this_lane(); i < p.n; i += warp_size) b[i + j * p.ldb] = value(i, j, b + i + j * p.ldb);
  }
  __syncthreads();
}

/// Columns first..first+columns-1 of P.
template <class T>
__device__ void store_permutation(const MemberOf<T>& p, Stored<T>* b, int first, int columns) {
  int* const row_of_one = shared_memory<int>();
  for (int j = threadIdx.x; j < columns; j += blockDim.x) {
    int row = first + j;
#pragma unroll 8
    for (int s = 0; s < p.n; ++s) row = after_exchange(row, s, static_cast<int>(p.ipiv[s]) - 1);
    row_of_one[j] = row;
  }
  assign<T>(p, b, columns, [&](int i, int j, const Stored<T>*) { return one_if<T>(i == row_of_one[j]); });
}

template <class T>
__device__ void solve_chunk(const Batch& batch, int64_t index, const MemberOf<T>& p, int first, int columns) {
  constexpr int together = BlockRow<T, panel_width<T>>::together;
  const bool unsafe_pivot = batch.routine == Batch::Routine::getri && sees_unsafe_pivot<T>(p);
  Stored<T>* const b = p.b + first * p.ldb;
  // A^H X = B is A^T conj(X) = conj(B).
  const auto conjugate = [](int, int, const Stored<T>* x) { return conjugate_if(true, T(*x)); };
  if (batch.conjugated) assign<T>(p, b, columns, conjugate);
  if (batch.routine == Batch::Routine::getri) {
    store_permutation<T>(p, b, first, columns);
  } else if (!batch.transposed) {
    exchange_rows<T, together>(p, false, b, columns, this_warp(), block_warps());
    __syncthreads();
  }
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) sweep_columns<T>(batch, p, pass == 0, b, columns);
  if (batch.transposed) exchange_rows<T, together>(p, true, b, columns, this_warp(), block_warps());
  if (batch.conjugated) assign<T>(p, b, columns, conjugate);
  if (batch.routine == Batch::Routine::getri) {
    rescale_in_block<T>(batch, index, unsafe_pivot, first, columns, nullptr, [&](int j) { return T(b[j * p.ldb]); });
  }
}

template <class T>
__global__ __launch_bounds__(most_member_threads, 1) void solve_chunks(const __grid_constant__ Batch batch,
                                                                       int64_t first_block, int parts, int chunk) {
  const Task task(first_block + blockIdx.x, parts);
  const MemberOf<T> p = member_of<T>(batch, task.member);
  if (!check_in_block<T>(batch, task.member, p, task.part == 0)) return;
#pragma unroll 1
  for (int first = task.part * chunk; first < p.nrhs; first += parts * chunk) {
    solve_chunk<T>(batch, task.member, p, first, min(chunk, p.nrhs - first));
    __syncthreads();
  }
}

}  // namespace

template <class T>
cudaError_t solve_by_warps(const Queue& queue, const Batch& batch) {
  const int nrhs = std::max(1, static_cast<int>(batch.nrhs.value));
  const Grid grid{ceil_div(batch.count * nrhs, column_threads / warp_size), column_threads};
  return launch_batch(queue, grid, solve_column<Element<T>>, batch, nrhs);
}

template <class T>
cudaError_t solve_members(const Queue& queue, const Batch& batch, const BatchTuning& tuning) {
  using E = Element<T>;
  const int n = static_cast<int>(batch.n.value);
  const int nrhs = std::max(1, static_cast<int>(batch.nrhs.value));
  const bool crowded = batch.count * ceil_div(nrhs, 64) >= 2 * queue.multiprocessors;
  const int chunk = std::min(crowded ? most_shared_columns / 2 : 32, ceil_div(nrhs, 8) * 8);
  const int threads =
      std::min(crowded ? tuning.update_threads : most_member_threads, ceil_div(n, warp_size) * warp_size);
  const int parts = parts_of_columns(queue, batch, chunk);
  const Grid grid{batch.count * parts, threads, BlockRow<E, panel_width<E>>::shared_bytes(chunk)};
  return launch_batch(queue, grid, solve_chunks<E>, batch, parts, chunk);
}

#define INSTANTIATE(T)                                                \
  template cudaError_t solve_by_warps<T>(const Queue&, const Batch&); \
  template cudaError_t solve_members<T>(const Queue&, const Batch&, const BatchTuning&);
GETRF_KERNEL_PRECISIONS(INSTANTIATE)

}  // namespace getrf::kernels
