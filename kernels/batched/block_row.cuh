// One step of blocked substitution by a block of threads, on W rows that lie in shared memory: X1 = inv(T11) B1, and
// then B2 = B2 - T21 X1. The factorization's update and the solve with many columns are made of these.
#pragma once

#include "kernels/batched/members.cuh"
#include "kernels/common/tiles.cuh"

namespace getrf::kernels {

/// The columns of which a thread can hold a row, in half of its 128 registers.
template <class T>
inline constexpr int panel_width = sizeof(T) > 8 ? 16 : 32;

inline constexpr int most_member_threads = 512;

/// What fits in the 48 KiB of shared memory that a block has on every card.
inline constexpr int most_shared_columns = 128;

/// Rows first, first + step, ..., `count` of them. With a step of -1 an upper triangle reads as a lower one.
struct Rows {
  int first;
  int count;
  int step = 1;

  __device__ int operator[](int t) const { return first + t * step; }
};

/// The caller puts a __syncthreads between loading, substitute, store or subtract, and the next loading of columns.
template <class T, int W>
class BlockRow {
  static constexpr int size = Pack<T>::size;

 public:
  /// The columns that a warp loads at once.
  static constexpr int together = sizeof(T) > 8 ? 4 : 8;

  /// For a multiple of 8 columns.
  __host__ __device__ static constexpr size_t shared_bytes(int columns, int ld = padded<T>(W)) {
    return (W * W + W + columns * ld) * sizeof(T);
  }

  /// Columns that are longer than W rows lie `ld` apart.
  __device__ explicit BlockRow(T* shared, int ld = padded<T>(W))
      : triangle_(shared), inverses_(shared + W * W), x_(inverses_ + W), ld_(ld) {}

  __device__ T* columns() const { return x_; }

  /// What lies outside the triangle may hold anything, since no row of the result depends on it.
  __device__ void start_loading_triangle(const Operator<T>& a, Rows rows, bool unit) const {
    const int i = threadIdx.x % W;
    if (i >= rows.count) return;
    if (!unit && threadIdx.x < W) a.start_copying(a.at(rows[i], rows[i]), triangle_ + i + i * W);
    const int stride = blockDim.x / W;
    const int64_t step = stride * rows.step * a.column_step;
    const Stored<T>* entry = a.at(rows[i], rows[threadIdx.x / W]);
#pragma unroll 1
    for (int j = threadIdx.x / W; j < i; j += stride, entry += step) a.start_copying(entry, triangle_ + i + j * W);
  }

  /// In place of that, thread i may give row i.
  __device__ void put_row_of_triangle(int i, const T (&entries)[W], T diagonal) const {
#pragma unroll
    for (int j = 0; j < W; ++j) triangle_[i + j * W] = j == i ? diagonal : entries[j];
  }

  /// Returns whether the entries of the diagonal that this thread has seen have safe reciprocals.
  __device__ bool await_triangle(int rows, bool unit) const {
    await_copies();
    if (unit || threadIdx.x >= rows) return true;
    const T diagonal = triangle_[threadIdx.x * (W + 1)];
    inverses_[threadIdx.x] = reciprocal(diagonal);
    return has_safe_reciprocal(diagonal);
  }

  /// Each lane gives its row of a column, and zero beyond the rows.
  __device__ void put(int column, T x) const {
    if (this_lane() < W) x_[this_lane() + column * ld_] = x;
  }

  __device__ void load(Rows rows, const Stored<T>* b, int64_t ldb, int columns) const {
    const Stored<T>* const row = b + rows[this_lane()];
#pragma unroll 1
    for (int j = this_warp() * together; j < columns; j += block_warps() * together) {
      T x[together];
#pragma unroll
      for (int c = 0; c < together; ++c)
        x[c] = load_if<T>(this_lane() < rows.count && j + c < columns, row + (j + c) * ldb);
#pragma unroll
      for (int c = 0; c < together; ++c) put(j + c, x[c]);
    }
  }

  /// A thread solves a column in its registers.
  __device__ void substitute(int columns, bool unit) const {
#pragma unroll 1
    for (int column = threadIdx.x; column < columns; column += blockDim.x) {
      auto* const packs = reinterpret_cast<Pack<T>*>(x_ + column * ld_);
      Pack<T> x[W / size];
#pragma unroll
      for (int p = 0; p < W / size; ++p) x[p] = packs[p];
#pragma unroll
      for (int k = 0; k < W; ++k) {
        T& solved = x[k / size].at[k % size];
        if (!unit) solved = times(solved, inverses_[k]);
#pragma unroll
        for (int p = (k + 1) / size; p < W / size; ++p) {
          const Pack<T> factors = reinterpret_cast<const Pack<T>*>(triangle_ + k * W)[p];
#pragma unroll
          for (int e = 0; e < size; ++e) {
            if (p * size + e > k) x[p].at[e] = minus_product(x[p].at[e], factors.at[e], solved);
          }
        }
        if (k % size == size - 1) packs[k / size] = x[k / size];
      }
    }
  }

  /// The same in loops, for a few rows or a diagonal that has an unsafe reciprocal.
  __device__ void substitute_in_loops(int rows, int columns, bool unit) const {
    for (int column = threadIdx.x; column < columns; column += blockDim.x) {
      T* const x = x_ + column * ld_;
#pragma unroll 1
      for (int k = 0; k < rows; ++k) {
        if (!unit) {
          const T diagonal = triangle_[k + k * W];
          x[k] = has_safe_reciprocal(diagonal) ? times(x[k], inverses_[k]) : quotient(x[k], diagonal);
        }
#pragma unroll 1
        for (int i = k + 1; i < rows; ++i) x[i] = minus_product(x[i], triangle_[i + k * W], x[k]);
      }
    }
  }

  /// X1 = inv(T11) B1 between two barriers, once the triangle is on its way.
  __device__ void solve(int rows, int columns, bool unit) const {
    const bool safe = __syncthreads_and(await_triangle(rows, unit)) || unit;
    if (safe && rows > few_rows) {
      substitute(columns, unit);
    } else {
      substitute_in_loops(rows, columns, unit);
    }
    __syncthreads();
  }

  __device__ void store(Rows rows, Stored<T>* b, int64_t ldb, int columns) const {
    const int warp = this_warp();
    if (this_lane() >= rows.count) return;
#pragma unroll 4
    for (int c = warp; c < columns; c += block_warps()) b[rows[this_lane()] + c * ldb] = x_[this_lane() + c * ld_];
  }

  /// Updates rows begin..end-1 of b. If there are any, rows.count is W.
  template <class Entry, class Index>
  __device__ void subtract(const Operator<T>& a, Rows rows, int begin, int end, Entry* b, Index ldb,
                           int columns) const {
    const int warp = this_warp();
    if (begin >= end) return;
    const int strips = ceil_div(end - begin, warp_size);
    // With fewer strips than warps, several warps share the columns of one.
    const int sharers = max(1, block_warps() / strips);
    const int width = ceil_div(columns, 8 * sharers) * 8;
#pragma unroll 1
    for (int task = warp; task < strips * sharers; task += block_warps()) {
      const int top = begin + task / sharers * warp_size;
      const int left = task % sharers * width;
      if (left >= columns) continue;
      const unsigned present = first_rows(end - top);
      const int64_t column_step = rows.step * a.column_step;
      const Stored<T>* const corner = a.at(top, rows.first);
      // The tensor cores take no narrower strip.
      std::conditional_t<(W >= 8), Strip<T, W>, FmaStrip<T, W>> strip;
      strip.gather([&](int i, int k) { return load_if<T>(top + i < end, corner + i * a.row_step + k * column_step); });
      strip.template gemm<(sizeof(T) > 8 ? 8 : 16)>(x_ + left * ld_, ld_, b + top + left * ldb, ldb, present,
                                                    min(width, columns - left));
    }
  }

  /// All the steps for rows begin..end-1 of long columns, with the lower triangle of `a`. Column j is zero above row
  /// `zeros` + j. No column is touched before a barrier, and it ends with one.
  __device__ void sweep(const Operator<T>& a, int begin, int end, int columns, bool unit, int zeros = no_zeros) const {
    BlockRow step = *this;
    start_loading_triangle(a, {begin, min(W, end - begin)}, unit);
#pragma unroll 1
    for (int k = begin; k < end; k += W) {
      const int nonzero = min(columns, k + W - zeros);
      const int below = end - k - W;
      step.x_ = x_ + k;
      prefetch(a, k, end);
      // X1 = inv(T11) B1
      step.solve(min(W, end - k), nonzero, unit);
      if (below <= 0) break;
      start_loading_triangle(a, {k + W, min(W, below)}, unit);
      // B2 = B2 - T21 X1
      if (below > few_rows) {
        step.subtract(a, {k, W}, k + W, end, x_, ld_, nonzero);
      } else {
        step.subtract_from_few_rows(a.from(k), below, nonzero);
      }
    }
  }

  static constexpr int no_zeros = -most_shared_columns;

 private:
  static constexpr int few_rows = 6;

  /// The rows of T21 that the warps take first come nearer during the substitution.
  __device__ void prefetch(const Operator<T>& a, int k, int end) const {
    const int i = k + W + threadIdx.x;
    if (i >= end || a.is_shared) return;
    const Stored<T>* entry = a.at(i, k);
#pragma unroll
    for (int j = 0; j < W; ++j, entry += a.column_step) asm volatile("prefetch.global.L1 [%0];" ::"l"(entry));
  }

  /// Those just below the triangle, which would leave most of a strip empty. A thread takes an entry.
  __device__ void subtract_from_few_rows(const Operator<T>& a, int count, int columns) const {
#pragma unroll 1
    for (int e = threadIdx.x; e < count * columns; e += blockDim.x) {
      const int i = W + e % count;
      T* const x = x_ + e / count * ld_;
      T sum = x[i];
#pragma unroll 16
      for (int k = 0; k < W; ++k) sum = minus_product(sum, T(*a.at(i, k)), x[k]);
      x[i] = sum;
    }
  }

  T* triangle_;
  T* inverses_;
  T* x_;
  int ld_;
};

}  // namespace getrf::kernels
