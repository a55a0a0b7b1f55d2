// W columns of a band's L or U, and how a block applies them to the columns of a matrix.
//
// In L, exchanges and columns alternate. So a thread takes the value that ends in its row once all of the tile's
// exchanges are made, and traces it back through them to find its multiplier in each column, and where it started.
#pragma once

#include "kernels/batched/lanes.cuh"

namespace getrf::kernels {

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

/// Of a tile for strips. Its exchanges move twice as many rows, which is one for each lane.
inline constexpr int strip_tile = warp_size / 2;
/// The most columns that a warp takes at a time.
template <class T>
inline constexpr int strip_columns = sizeof(T) > 8 ? 16 : 32;

/// X = inv(the tile) X. X(i, j) is an entry of the matrix if X.has_place(i, j), and else counts as zero.
template <class T, bool IsL, class Matrix>
class StripUpdate {
  static constexpr int W = strip_tile;
  static constexpr int strip = strip_columns<T>;
  static constexpr int together = strip / 4;  ///< columns whose loads are in flight
  using Tile = BandTile<T, W, IsL>;
  struct alignas(16) Column {
    T at[W + Pack<T>::size];  // padded, for lanes that take one each
  };

 public:
  /// The block's dynamic shared memory has the triangle, and the tops of the strips.
  static constexpr size_t shared_bytes(int strips) { return (W + strips * strip) * sizeof(Column); }

  __device__ StripUpdate(const Tile& tile, const Matrix& x) : tile_(tile), x_(x) {}

  /// Takes so many `strips` at a time, which are no more than the warps. Starts with a barrier.
  __device__ void run(int begin, int end, int strips) const {
    const int lane = this_lane();
    const int pivot = IsL ? from_lane(tile_.pivot, lane % W) : lane % W;
    const int target = lane < W ? lane : pivot;
    __syncthreads();
    const typename Tile::Row moved = tile_.trace(target);
    const Diagonal<T> diagonal(tile_.diagonal(lane));
    // The zeros of a diagonal matrix must not spread an infinity as NaN.
    const bool is_ordinary = IsL || (diagonal.all_safe && tile_.diagonals > 0);
    if (threadIdx.x < W) {
#pragma unroll
      for (int s = 0; s < W; ++s) triangle()[s].at[lane] = moved.entries[s];
      triangle()[lane].at[lane] = is_ordinary ? diagonal.inverse : diagonal.value;
    }
    const int width = min(strip, ceil_div(end - begin, strips * together) * together);
    for (; begin < end; begin += strips * width) {
      const int present = min(strips, ceil_div(end - begin, width));
      const auto strip_at = [&](int s) {
        return Strip{begin + s * width, min(width, end - begin - s * width), triangle() + W + s * strip};
      };
      __syncthreads();
      if (this_warp() < present) {
        const Strip mine = strip_at(this_warp());
        exchange(mine, moved.origin, target);
        solve(mine, is_ordinary);
      }
      __syncthreads();
      for (int task = this_warp(); W + task / present * warp_size < tile_.height; task += block_warps())
        subtract_product(strip_at(task % present), W + task / present * warp_size + lane);
    }
  }

 private:
  struct Strip {
    int first;
    int columns;
    Column* top;  ///< its rows in the tile's triangle
  };

  /// With the inverse of its diagonal, if the tile is an ordinary one.
  __device__ static Column* triangle() { return shared_memory<Column>(); }
  __device__ bool has_place(int i, int j) const { return i >= 0 && i < tile_.height && x_.has_place(i, j); }

  /// The tile's rows go to shared memory, and those that they displace go down.
  __device__ void exchange(const Strip& part, int origin, int target) const {
    const auto [first, columns, top] = part;
#pragma unroll 1
    for (int done = 0; done < columns; done += together) {
      T x[together];
#pragma unroll
      for (int c = 0; c < together; ++c)
        x[c] = load_if<T>(done + c < columns && has_place(origin, first + done + c), &x_(origin, first + done + c));
      __syncwarp();
#pragma unroll
      for (int c = 0; c < together; ++c) {
        if (this_lane() < W) top[done + c].at[target] = x[c];
        if (IsL && target >= W && done + c < columns) x_(target, first + done + c) = x[c];
      }
    }
  }

  /// A lane takes a column.
  __device__ void solve(const Strip& part, bool is_ordinary) const {
    const auto [first, columns, top] = part;
    const int lane = this_lane();
    __syncwarp();
    if (lane < columns) is_ordinary ? substitute(top[lane]) : substitute_by_division(top[lane]);
    __syncwarp();
    for (int c = lane / W; c < columns; c += warp_size / W) {
      if (has_place(lane % W, first + c)) x_(lane % W, first + c) = top[c].at[lane % W];
    }
  }

  __device__ void substitute(Column& column) const {
    Column x = column;
#pragma unroll
    for (int s = 0; s < W; ++s) {
      if constexpr (!IsL) x.at[s] = times(x.at[s], triangle()[s].at[s]);
#pragma unroll
      for (int i = s + 1; i < W; ++i) x.at[i] = minus_product(x.at[i], triangle()[s].at[i], x.at[s]);
    }
    column = x;
  }

  __device__ void substitute_by_division(Column& x) const {
#pragma unroll 1
    for (int s = 0; s < min(W, tile_.height); ++s) {
      x.at[s] = divide_by_any(x.at[s], triangle()[s].at[s]);
      for (int i = s + 1; i < W && i - s <= tile_.diagonals; ++i)
        x.at[i] = minus_product(x.at[i], triangle()[s].at[i], x.at[s]);
    }
  }

  __device__ void subtract_product(const Strip& part, int i) const {
    const auto [first, columns, top] = part;
    const typename Tile::Row row = tile_.trace(i);
    if (i >= tile_.height) return;
#pragma unroll 1
    for (int done = 0; done < columns; done += together) {
      T x[together];
#pragma unroll
      for (int c = 0; c < together; ++c) x[c] = load_if<T>(done + c < columns, &x_(i, first + done + c));
#pragma unroll
      for (int c = 0; c < together; ++c) {
        const Column solved = top[done + c];
#pragma unroll
        for (int s = 0; s < W; ++s) x[c] = minus_product(x[c], row.entries[s], solved.at[s]);
      }
#pragma unroll
      for (int c = 0; c < together; ++c) {
        if (done + c < columns) x_(i, first + done + c) = x[c];
      }
    }
  }

  const Tile& tile_;
  const Matrix& x_;
};

}  // namespace getrf::kernels
