// W columns of a band's L or U, and how a block applies them to the columns of a matrix.
//
// In L, exchanges and columns alternate. So a thread takes the value that ends in its row once all of the tile's
// exchanges are made, and traces it back through them to find its multiplier in each column, and where it started.
#pragma once

#include "kernels/band/band.hpp"
#include "kernels/batched/block_row.cuh"

namespace getrf::kernels {

/// A warp takes columns first, first + step, ... `Entry` has the size of T.
template <class T, class Entry>
__device__ void clear_fill_in_columns(const Band<Entry>& a, int64_t first, int step) {
  for (int64_t j = first; j < a.n; j += step) {
    for (int64_t i = max(int64_t{0}, j - a.kv) + this_lane(); i < min(a.m, j - a.ku); i += warp_size)
      reinterpret_cast<Stored<T>&>(a(i, j)) = T{};
  }
}

/// Rows and columns count from the corner. In U they count backwards, which makes it a lower triangle too.
template <class T, int W, bool IsL>
struct BandTile {
  const Stored<T>* corner;  ///< the first column's entry on the diagonal
  int64_t ld;
  int diagonals;  ///< below the main one
  int height;
  int pivot;  ///< lane s of each warp has the row that was exchanged with row s

  struct Row {
    T entries[W];  ///< left of the diagonal, and zero outside the band
    int origin;
  };

  /// A whole warp calls this. A row that does not exist is zero.
  __device__ Row trace(int i) const {
    Row row;
    row.origin = i < height ? i : -1;
    const int64_t step = IsL ? -ld : ld;
    const Stored<T>* column = corner - (W - 1) * step;
#pragma unroll
    for (int s = W - 1; s >= 0; --s, column += step) {
      // Or the compiler would work out each address in 64 bits from the corner.
      asm("" : "+l"(column));
      __builtin_assume(__isGlobal(column));
      const bool is_in_band = static_cast<unsigned>(row.origin - s - 1) < static_cast<unsigned>(diagonals);
      row.entries[s] = load_if<T>(is_in_band, column + (IsL ? row.origin : -row.origin));
      if constexpr (IsL) row.origin = after_exchange(row.origin, s, from_lane(pivot, s));
    }
    return row;
  }

  __device__ T entry_of_u(int i, int j) const { return corner[-i - j * ld]; }
  __device__ T diagonal(int i) const { return !IsL && i < min(W, height) ? entry_of_u(i, i) : one_if<T>(true); }
};

/// How a block shares out its dynamic shared memory to apply a tile.
template <class T, int W>
struct TileRoom {
  int rows;     ///< of the tile at a time; a multiple of 32, and no more than the threads
  int columns;  ///< of the matrix at a time; a multiple of 8

  /// It has at most `shared_bytes`.
  TileRoom(int64_t height, int threads, int columns, int64_t shared_bytes) : rows(0), columns(columns) {
    const int64_t fitting = (shared_bytes - static_cast<int64_t>(bytes())) / (warp_size * W * sizeof(T));
    rows = std::min<int64_t>({ceil_div(height, warp_size), threads / warp_size, fitting}) * warp_size;
  }
  /// It is odd, which avoids bank conflicts.
  __host__ __device__ int ld() const { return rows + 1; }
  __host__ __device__ size_t bytes() const { return ld() * W * sizeof(T) + BlockRow<T, W>::shared_bytes(columns); }
};

/// X = inv(the tile) X by a block, where x is in the row of the tile's corner. X(i, j) counts as zero, and is not
/// touched, if j - i exceeds `reach`. Starts with a barrier.
template <class T, int W, bool IsL>
__device__ void apply_tile(const BandTile<T, W, IsL>& tile, TileRoom<T, W> room, Stored<T>* x, int64_t ldx, int columns,
                           int reach) {
  constexpr int together = BlockRow<T, W>::together;
  constexpr int direction = IsL ? 1 : -1;
  const int lane = this_lane();
  const int t = static_cast<int>(threadIdx.x);
  const int rows = min(W, tile.height);
  const RowMoves moves(tile.pivot, 0, IsL ? rows : 0, false);
  const int source = IsL ? moves.near_source : -lane;
  T* const dense = shared_memory<T>();
  const BlockRow<T, W> step(shared_memory<T>() + room.ld() * W);
  // The rows from `top` on become a dense matrix, in the order that they have in X.
  const auto load_rows = [&](int top) {
    if (t >= room.rows) return;
    const auto row = tile.trace(top + t);
    if (top + t < W) step.put_row_of_triangle(t, row.entries, tile.diagonal(t));
#pragma unroll
    for (int s = 0; s < W; ++s) dense[(IsL ? t : room.rows - 1 - t) + s * room.ld()] = row.entries[s];
  };
#pragma unroll 1
  for (int left = 0; left < columns; left += room.columns, x += room.columns * ldx, reach -= room.columns) {
    const int count = min(room.columns, columns - left);
    __syncthreads();
    if (left == 0 || tile.height > room.rows) load_rows(0);
      // X1 = P X1, into shared memory
#pragma unroll 1
    for (int j = this_warp() * together; j < count; j += block_warps() * together) {
      T near[together];
      T far[together];
#pragma unroll
      for (int c = j; c < j + together; ++c) {
        near[c - j] = load_if<T>(c < count && lane < rows && c - source <= reach, x + source + c * ldx);
        far[c - j] = load_if<T>(c < count && moves.far_source >= 0 && c - moves.far_source <= reach,
                                x + moves.far_source + c * ldx);
      }
      __syncwarp();
#pragma unroll
      for (int c = j; c < j + together; ++c) {
        if (c < count && moves.far_source >= 0) x[moves.far_target + c * ldx] = far[c - j];
        step.put(c, near[c - j]);
      }
    }
    // X1 = inv(T11) X1
    step.solve(rows, count, IsL);
#pragma unroll 4
    for (int c = this_warp(); c < count; c += block_warps()) {
      if (lane < rows && c - lane <= reach) x[direction * lane + c * ldx] = step.columns()[lane + c * padded<T>(W)];
    }
    // X2 = X2 - T21 X1
#pragma unroll 1
    for (int top = 0; top < tile.height; top += room.rows) {
      if (top > 0) __syncthreads(), load_rows(top), __syncthreads();
      const int begin = max(0, W - top), end = min(room.rows, tile.height - top);
      step.subtract(Operator<T>(dense, room.ld()), {0, W}, IsL ? begin : room.rows - end, IsL ? end : room.rows - begin,
                    x + (IsL ? top : 1 - top - room.rows), ldx, count);
    }
  }
}

}  // namespace getrf::kernels
