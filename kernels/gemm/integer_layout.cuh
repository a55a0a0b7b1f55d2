// How the stages of an integer product hand their bytes to each other.
#pragma once

#include "kernels/common/launch.cuh"
#include "kernels/gemm/integer_arithmetic.hpp"

namespace getrf::kernels::integer {

inline constexpr int box = 128;  ///< vectors whose slices lie side by side, where the planes are boxed

/// The residues of some vectors, or their sampled magnitudes.
struct Planes {
  std::int8_t* data;
  int vectors;  ///< a multiple of `tile`
  int depth;    ///< a multiple of `slice`
  /// Whether a plane is a sequence of boxes, each just as wgmma reads it from shared memory. Their bytes are unsigned,
  /// which takes less power. Else it is a matrix of signed bytes, as cuBLAS needs.
  bool boxed;

  [[nodiscard]] __host__ __device__ int64_t plane_bytes() const { return int64_t{vectors} * depth; }

  [[nodiscard]] __device__ int64_t offset(int vector, int h) const {
    if (!boxed) return int64_t{vector} * depth + h;
    const int64_t first = int64_t{vector / box} * box * depth + h / slice * (box * slice);
    return first + vector % box * slice + (h % slice ^ vector % 8 * 16);
  }
};

/// Some vectors, as the integer products read them.
struct Converted {
  Planes residues;
  Planes magnitudes;
};

/// A byte for each entry of a chunk of C, in planes by columns. The rows are in the order of `position`.
struct Sums {
  std::int8_t* data;
  int rows;  ///< a multiple of `tile`
  int columns;

  [[nodiscard]] __host__ __device__ int64_t plane_bytes() const { return int64_t{rows} * columns; }
};

/// A thread reads the sums of four rows in one word. They are 32 apart, so that a warp touches adjacent entries of C.
inline constexpr int word_rows = 4;
__device__ inline int position(int row) { return row / 128 * 128 + row % 32 * word_rows + row % 128 / 32; }
__device__ inline int row_at(int position) { return position / 128 * 128 + position % 4 * 32 + position % 128 / 4; }

/// The vector of a boxed plane of A whose sums land at this position. It gives a thread of wgmma 16 adjacent bytes.
__device__ inline int boxed_vector(int position) {
  return position / 64 * 64 + position % 16 / 2 * 8 + position % 64 / 16 * 2 + position % 2;
}

/// The low bytes of four integers.
__device__ inline unsigned pack(int a, int b, int c, int d) {
  return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
}

/// The guard's verdict on a tile of C.
struct Verdict {
  unsigned refused[tile / warp_size];  ///< a bit for each column
  bool all_refused;
};

struct Verdicts {
  Verdict* tiles;  ///< null where there was no guard
  int64_t ld;

  [[nodiscard]] __host__ __device__ Verdict& at(int64_t tile_row, int64_t tile_column) const {
    return tiles[tile_row + tile_column * ld];
  }
  /// The bits from this entry of C on, as far as they share a word.
  [[nodiscard]] __device__ unsigned refused(int64_t row, int64_t column) const {
    return at(row / tile, column / tile).refused[column % tile / warp_size] >> column % warp_size;
  }
};

/// Sums = transpose(A) B in some planes, each sum cut to a byte.
struct PlaneProducts {
  Planes a;
  Planes b;
  Sums sums;
  int planes;
  Modulus modulus[Moduli<double, 2>::planes];  ///< for each plane of the sums. With p = 0 the byte is the guard's lower
                                               ///< bound
  int shift;
  Verdicts skipped;  ///< null for none
  int* next_item;    ///< starts at 0
};

/// Our own kernel, for boxed planes.
cudaError_t int8_gemm(const Queue& queue, const PlaneProducts& products, int64_t block_depth);

/// C -= A B in floating point on the refused entries: on the FP64 tensor cores of Hopper, and on any card.
template <class T>
cudaError_t gemm_refused(const Queue& queue, Matrix<const T> a, Matrix<const T> b, Matrix<T> c, Verdicts verdicts);
template <class T>
cudaError_t plain_gemm_refused(const Queue& queue, Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
                               Verdicts verdicts);

}  // namespace getrf::kernels::integer
