// C = C - L U for 32 rows and a few columns of C, which stay in a warp's registers through a long inner index. U lies
// in shared memory, as for the strips of tiles.cuh. L comes from device memory, half a slice ahead of its use.
#pragma once

#include "kernels/batched/members.cuh"
#include "kernels/common/tiles.cuh"

namespace getrf::kernels {

/// 32 rows of half a slice of L, a row to a lane. A lane's sums are its row of 8 columns.
template <class T>
class FmaSlice {
  static constexpr int size = Pack<T>::size;

 public:
  static constexpr int rows = 1;
  __device__ static int row(int /*r*/) { return this_lane(); }
  __device__ static int column(int j) { return j; }

  /// Of the lane's first entry in a slice.
  __device__ static int first_column() { return 0; }

  /// `l` points to that entry, and the lane's rows end `present` below it.
  __device__ void load(const Stored<T>* l, int64_t ld, int half, int present) {
    l += 4 * size * half * ld;
#pragma unroll
    for (int k = 0; k < 4 * size; ++k, l += ld) {
      if (present > 0) l_[k] = *l;
    }
  }

  __device__ void subtract(T (&sum)[rows][8], const T* u, int ldu, int half) const {
#pragma unroll
    for (int p = 0; p < 4; ++p) {
#pragma unroll
      for (int j = 0; j < 8; ++j) {
        const Pack<T> factors = reinterpret_cast<const Pack<T>*>(u + j * ldu)[4 * half + p];
#pragma unroll
        for (int e = 0; e < size; ++e) sum[0][j] = minus_product(sum[0][j], l_[p * size + e], factors.at[e]);
      }
    }
  }

 private:
  T l_[4 * size]{};
};

/// The same in the layout of TensorStrip.
template <class T>
class TensorSlice {
  static constexpr int size = Pack<T>::size;

 public:
  static constexpr int rows = 4;
  __device__ static int row(int r) { return this_lane() / 4 + 8 * r; }
  __device__ static int column(int j) { return this_lane() % 4 * 2 + j; }

  __device__ static int first_column() { return column(0) * size; }

  __device__ void load(const Stored<T>* l, int64_t ld, int half, int present) {
    l += half * size * ld;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (8 * r >= present) continue;
      const T first = l[8 * r];
      if constexpr (size == 1) {
        l_[r] = {first.re, first.im};
      } else {
        l_[r] = {first, (l + ld)[8 * r]};
      }
    }
  }

  __device__ void subtract(T (&sum)[rows][2], const T* u, int ldu, int half) const {
    const double2 factors = reinterpret_cast<const double2*>(u + row(0) * ldu)[column(half)];
#pragma unroll
    for (int r = 0; r < rows; r += 2) TensorStrip<T, 16>::subtract(sum[r], sum[r + 1], l_[r], l_[r + 1], factors);
  }

 private:
  double2 l_[rows]{};
};

template <class T>
class DeepProduct {
  using Slice = std::conditional_t<std::is_same_v<Strip<T, 16>, FmaStrip<T, 16>>, FmaSlice<T>, TensorSlice<T>>;
  static constexpr int rows = Slice::rows;
  static constexpr int slice_depth = 8 * Pack<T>::size;
  static constexpr int tiles = sizeof(T) > 8 ? 2 : 4;

 public:
  static constexpr int width = 8 * tiles;

  /// Rows top..top+31 of C, as far as they are above `end`.
  __device__ DeepProduct(int top, int end, int columns) : top_(top), end_(end), columns_(columns) {}

  /// Row i takes its first value from row source(i).
  template <class Source>
  __device__ void load(const Stored<T>* c, int64_t ld, Source source) {
    int sources[rows];
#pragma unroll
    for (int r = 0; r < rows; ++r) sources[r] = source(top_ + Slice::row(r));
    for_each_sum(c, ld, [&](T& sum, int r, const Stored<T>* column, bool present) {
      sum = load_if<T>(present, column + sources[r]);
    });
  }

  /// `depth` is a multiple of 128 bytes. U must be readable up to the next multiple of 8 columns.
  __device__ void subtract(const Stored<T>* l, int64_t ld, const T* u, int ldu, int depth) {
    const int present = end_ - top_ - Slice::row(0);
    l += top_ + Slice::row(0) + Slice::first_column() * ld;
    Slice halves[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) halves[half].load(l, ld, half, present);
#pragma unroll 1
    for (; depth > 0; depth -= slice_depth, u += slice_depth) {
      l += slice_depth * ld;
#pragma unroll
      for (int half = 0; half < 2; ++half) {
#pragma unroll
        for (int tile = 0; tile < tiles; ++tile) {
          if (tile * 8 < columns_) halves[half].subtract(sums_[tile], u + tile * 8 * ldu, ldu, half);
        }
        halves[half].load(l, ld, half, depth > slice_depth ? present : 0);
        __syncwarp();  // or the compiler puts off these loads until the other half's
      }
    }
  }

  __device__ void store(Stored<T>* c, int64_t ld) {
    for_each_sum(c + top_ + Slice::row(0), ld, [&](const T& sum, int r, Stored<T>* column, bool present) {
      if (present) column[8 * r] = sum;
    });
  }

 private:
  template <class Entry, class Visit>
  __device__ void for_each_sum(Entry* c, int64_t ld, Visit visit) {
    c += Slice::column(0) * ld;
#pragma unroll
    for (int tile = 0; tile < tiles; ++tile) {
      // Otherwise the compiler keeps every entry's offset from one strip to the next, in registers that it lacks.
      asm volatile("" : "+l"(ld));
#pragma unroll
      for (int j = 0; j < 8 / rows; ++j) {
#pragma unroll
        for (int r = 0; r < rows; ++r) {
          visit(sums_[tile][r][j], r, c + j * ld,
                tile * 8 + Slice::column(j) < columns_ && top_ + Slice::row(r) < end_);
        }
      }
      c += 8 * ld;
    }
  }

  int top_;
  int end_;
  int columns_;
  T sums_[tiles][rows][8 / rows];
};

}  // namespace getrf::kernels
