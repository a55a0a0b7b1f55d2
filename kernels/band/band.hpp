// The members of a batch of bands, as every back end reads them. This file needs no CUDA header.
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

/// The sizes of a batch's bands.
struct BandShape : Diagonals {
  int64_t m;
  int64_t n;

  GETRF_HOST_DEVICE explicit BandShape(const Batch& batch)
      : Diagonals(batch.diagonals), m(batch.m.value), n(batch.n.value) {}

  [[nodiscard]] GETRF_HOST_DEVICE int64_t pivots() const { return m < n ? m : n; }
  /// The row after the last that L has in column j.
  [[nodiscard]] GETRF_HOST_DEVICE int64_t end_of_column(int64_t j) const { return j + kl < m ? j + kl + 1 : m; }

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

/// As Member, with sizes of 64 bits. T is the type of the elements in memory.
template <class T>
struct Band : BandShape {
  T* data;  ///< A(0, 0)
  int64_t ld;
  Integers ipiv;  ///< from 1

  GETRF_HOST_DEVICE Band(const Batch& batch, int64_t index)
      : BandShape(batch),
        data(static_cast<T*>(batch.a.data) + index * batch.a.stride),
        ld(batch.a.ld.value),
        ipiv{static_cast<std::byte*>(batch.ipiv.data) + index * batch.ipiv.stride * batch.info.width,
             batch.info.width} {}

  GETRF_HOST_DEVICE T& operator()(int64_t i, int64_t j) const { return data[i + j * ld]; }
};

template <class T>
GETRF_HOST_DEVICE T* column_of_b(const Batch& batch, int64_t index, int64_t j) {
  return static_cast<T*>(batch.b.data) + index * batch.b.stride + j * batch.b.ld.value;
}

/// Which way a block goes between a band and a dense matrix.
enum class BandMove { load, store };

}  // namespace getrf::kernels
