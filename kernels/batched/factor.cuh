// Right-looking LU of some columns of a member in device memory, by one block of threads.
#pragma once

#include "kernels/batched/panel.cuh"

namespace getrf::kernels {

/// The rows that a thread holds of a panel that is too tall for one each. It is that many times narrower.
inline constexpr int tall_rows = 4;

/// Which columns a block works on.
struct Columns {
  int left;   ///< from here to `first` they get only the row exchanges
  int first;  ///< of the first panel
  int end;
  int chunk;  ///< how many fit in shared memory
};

/// Applies the panel at A(k, k) to the columns begin..end-1 that are not its own.
template <class T, int W>
__device__ void apply_panel(const MemberOf<T>& p, int k, int begin, int end, int chunk) {
  using Step = BlockRow<T, W>;
  const Step step(shared_memory<T>());
  const Rows rows{k, min(W, min(p.m, p.n) - k)};
  const Operator<T> a(p, false);
  const int warp = this_warp();
  if (k + W < end) step.start_loading_triangle(a, rows, true);
  const RowMoves moves(p.ipiv, k, rows.count);
  if (p.ipiv.data != nullptr) {
    moves.apply_in_place<T, Step::together>(p.a, p.lda, k, begin, min(end, k), warp, block_warps());
  }
#pragma unroll 1
  for (int left = max(begin, k + W); left < end; left += chunk) {
    const int columns = min(chunk, end - left);
    Stored<T>* const right = p.a + left * p.lda;
    // A12 = P A12
    moves.apply<T, Step::together>(right, p.lda, 0, columns, warp, block_warps(), [&](int c, T x) { step.put(c, x); });
    await_copies();
    __syncthreads();
    // U12 = inv(L11) A12
    step.substitute(columns, true);
    __syncthreads();
    // A22 = A22 - L21 U12
    step.store(rows, right, p.lda, columns);
    step.subtract(a, rows, k + W, p.m, right, p.lda, columns);
    __syncthreads();
  }
}

/// A thread holds R rows of each panel.
template <class T, int R>
__device__ __forceinline__ void factor_member(const Batch& batch, int64_t index, Columns columns) {
  constexpr int W = panel_width<T> / R;
  const MemberOf<T> p = member_of<T>(batch, index);
  const int end = min(columns.end, p.n);
  if (threadIdx.x == 0 && columns.first == 0) batch.report(index, p.error);
#pragma unroll 1
  for (int k = columns.first; k < min(end, p.m); k += W) {
    const MemberPanel<T, W> panel(p, k, min(W, end - k), batch.pivoting);
    const bool fits = R == 1 || p.m - k <= R * blockDim.x;
    const int zero = fits ? panel.template factor_in_registers<R>() : panel.factor_in_memory();
    if (threadIdx.x == 0 && zero != 0 && batch.info[index] == 0) batch.info.set(index, zero);
    if (k == columns.left && k + W >= end) break;
    __syncthreads();
    apply_panel<T, W>(p, k, columns.left, end, columns.chunk);
  }
}

}  // namespace getrf::kernels
