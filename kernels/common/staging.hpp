// What lies between a framework's arrays and a batch, for the host and the device. This file needs no CUDA header.
#pragma once

#include "kernels/batched/batch.hpp"

namespace getrf::kernels {

/// Of `count` matrices with any strides, which count elements, to column-major ones that follow each other.
struct PackingCopy {
  static constexpr int most_axes = 4;

  const void* from = nullptr;
  void* to = nullptr;
  int64_t count = 0;
  int64_t m = 0;
  int64_t n = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 0;
  int axes = 1;  ///< of the members, in C order
  int64_t shape[most_axes]{};
  int64_t strides[most_axes]{};

  [[nodiscard]] GETRF_HOST_DEVICE int64_t elements() const { return count * m * n; }

  [[nodiscard]] GETRF_HOST_DEVICE int64_t offset_of_member(int64_t member) const {
    int64_t offset = 0;
    for (int axis = axes - 1; axis > 0; member /= shape[axis--]) offset += member % shape[axis] * strides[axis];
    return offset + member * strides[0];
  }

  /// Of the element that goes to to[index].
  [[nodiscard]] GETRF_HOST_DEVICE int64_t offset_of_element(int64_t index) const {
    const int64_t column = index / m;
    const int64_t member = column / n;
    return offset_of_member(member) + (index - column * m) * row_stride + (column - member * n) * column_stride;
  }
};

/// The gradient of a solve's matrices: to = -left right^H for each of `count` members. Both factors are n x k and
/// packed, and the result lies by rows.
struct MatrixGradient {
  const void* left = nullptr;
  const void* right = nullptr;
  void* to = nullptr;
  int64_t count = 0;
  int64_t n = 0;
  int64_t k = 0;

  [[nodiscard]] GETRF_HOST_DEVICE int64_t elements() const { return count * n * n; }

  /// A complex number is two of R.
  template <class R, bool is_complex>
  GETRF_HOST_DEVICE void find_element(int64_t index) const {
    constexpr int parts = is_complex ? 2 : 1;
    const int64_t row = index / n;
    const int64_t member = row / n;
    const R* x = static_cast<const R*>(left) + (member * n * (k - 1) + row) * parts;
    const R* y = static_cast<const R*>(right) + (member * n * k + index - row * n) * parts;
    R sum[parts]{};
    for (int64_t column = 0; column < k; ++column, x += n * parts, y += n * parts) {
      sum[0] -= x[0] * y[0];
      if constexpr (is_complex) {
        sum[0] -= x[1] * y[1];
        sum[1] -= x[1] * y[0] - x[0] * y[1];
      }
    }
    for (int part = 0; part < parts; ++part) static_cast<R*>(to)[index * parts + part] = sum[part];
  }
};

/// Steps that are each shorter than a launch for a small batch, and so share one. They run in no order, and any of them
/// may be empty.
struct Staging {
  /// to[i] = from[i] + addend
  struct Pivots {
    Integers from, to;
    int64_t count = 0;
    int addend = 0;
  };
  /// Sets *failed, which may be pinned memory, if one is not 0.
  struct Infos {
    Integers each;
    int64_t count = 0;
    int* failed = nullptr;
  };

  int precision = 0;  ///< as in Batch
  PackingCopy a{}, b{};
  MatrixGradient gradient{};
  Pivots pivots{};
  Infos infos{};

  [[nodiscard]] int64_t integers() const { return pivots.count > infos.count ? pivots.count : infos.count; }
  [[nodiscard]] bool empty() const { return a.elements() + b.elements() + gradient.elements() + integers() == 0; }

  GETRF_HOST_DEVICE void take_integer(int64_t i) const {
    // A pivot that would wrap around is out of range either way.
    if (i < pivots.count) pivots.to.set(i, static_cast<int64_t>(std::uint64_t(pivots.from[i]) + pivots.addend));
    if (i < infos.count && infos.each[i] != 0) *infos.failed = 1;
  }
};

}  // namespace getrf::kernels
