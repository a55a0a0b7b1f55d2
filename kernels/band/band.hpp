// Band matrices, and a call on one or many of them, as every back end reads it. This file needs no CUDA header.
#pragma once

#include "kernels/batched/batch.hpp"

namespace getrf::kernels {

/// A narrow band's window fits in the registers of a block. A lane has up to so many rows,
inline constexpr int most_window_slots = 4;
/// and a warp has so many columns.
GETRF_HOST_DEVICE constexpr int window_columns(int element_bytes) { return element_bytes > 8 ? 4 : 8; }
GETRF_HOST_DEVICE constexpr int most_window_warps(int element_bytes, int64_t slots) {
  return element_bytes == 4 || slots == 1 ? 32 : slots == 2 ? 28 : slots == 3 ? 20 : 16;
}

/// The diagonals of an m x n band matrix. None of them lies wholly outside the matrix.
struct BandShape {
  int64_t m = 0;
  int64_t n = 0;
  int64_t kl = 0;  ///< below the main one, in A and in L
  int64_t ku = 0;  ///< above it in A
  int64_t kv = 0;  ///< above it in U. Those beyond ku are the fill-in

  static BandShape of(int64_t m, int64_t n, int64_t kl, int64_t ku) {
    const auto among = [](int64_t diagonals, int64_t size) { return diagonals < size ? diagonals : size - 1; };
    return m == 0 || n == 0 ? BandShape{} : BandShape{m, n, among(kl, m), among(ku, n), among(kl + ku, n)};
  }

  [[nodiscard]] GETRF_HOST_DEVICE int64_t pivots() const { return m < n ? m : n; }
  /// Whether the factors have a place for entry (i, j) of the matrix.
  [[nodiscard]] GETRF_HOST_DEVICE bool holds(int64_t i, int64_t j) const { return i - j <= kl && j - i <= kv; }
  /// The row after the last that L has in column j.
  [[nodiscard]] GETRF_HOST_DEVICE int64_t end_of_column(int64_t j) const { return j + kl < m ? j + kl + 1 : m; }
  /// Whether step j, counted from 0, can have chosen this row, counted from 1.
  [[nodiscard]] GETRF_HOST_DEVICE bool allows_pivot(int64_t j, int64_t row) const {
    return row > j && row <= end_of_column(j);
  }

  [[nodiscard]] int64_t window_slots() const { return kl / 32 + 1; }
  [[nodiscard]] int64_t window_warps(int element_bytes) const {
    const int64_t columns = kv + 1 == n ? n : kv;  // that the rows reach before the next one enters
    return columns == 0 ? 1 : (columns - 1) / window_columns(element_bytes) + 1;
  }
  [[nodiscard]] bool is_narrow(int element_bytes) const {
    return window_slots() <= most_window_slots &&
           window_warps(element_bytes) <= most_window_warps(element_bytes, window_slots());
  }
};

/// LAPACK's band storage is a dense matrix with a leading dimension of ldab - 1, of which only the band may be touched.
/// L is a product of exchanges and single columns, so a column of it lacks the later exchanges.
template <class T>
struct Band : BandShape {
  T* data = nullptr;  ///< A(0, 0)
  int64_t ld = 0;

  GETRF_HOST_DEVICE T& operator()(int64_t i, int64_t j) const { return data[i + j * ld]; }
};

/// Which way a block goes between a band and a dense matrix.
enum class BandMove { load, store };

/// Factors each member or takes its factors as given, and then solves for its nrhs columns, unless its info is not 0.
struct BandBatch {
  struct Operand {
    void* data = nullptr;
    int64_t ld = 0;
    int64_t stride = 0;  ///< in elements
  };

  int precision = 0;  ///< 0 to 3 for s, d, c and z
  BandShape shape;
  int64_t diagonal = 0;  ///< the row of AB that holds the main diagonal
  int64_t nrhs = 0;
  bool factors = false;
  /// The info for given factors with a pivot that their shape does not allow. With 0, they have their info already.
  int bad_pivots = 0;
  bool transposed = false;
  bool conjugated = false;
  bool reproducible = false;  ///< the bits of a solution must not depend on the others
  Operand ab, ipiv, b;
  Integers info;  ///< as wide as the pivots
  int64_t count = 1;

  /// T is the type of the elements in memory.
  template <class T>
  [[nodiscard]] GETRF_HOST_DEVICE Band<T> band(int64_t index) const {
    return {shape, static_cast<T*>(ab.data) + index * ab.stride + diagonal, ab.ld - 1};
  }
  /// From 1.
  [[nodiscard]] GETRF_HOST_DEVICE Integers pivots(int64_t index) const {
    return {static_cast<std::byte*>(ipiv.data) + index * ipiv.stride * info.width, info.width};
  }
  template <class T>
  [[nodiscard]] GETRF_HOST_DEVICE T* column_of_b(int64_t index, int64_t j) const {
    return static_cast<T*>(b.data) + index * b.stride + j * b.ld;
  }

  [[nodiscard]] BandBatch without_solving() const {
    BandBatch part = *this;
    part.nrhs = 0;
    return part;
  }
  [[nodiscard]] BandBatch after_factoring() const {
    BandBatch part = *this;
    part.factors = false;
    return part;
  }
};

}  // namespace getrf::kernels
