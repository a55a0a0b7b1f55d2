// Views of arrays of matrices.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

#include "library.hpp"

namespace getrf::python {

/// Column-major m x n matrices, one right after the other, as the library takes them.
struct Packed {
  void* data = nullptr;
  Precision precision{};
  int64_t count = 0;
  Int m = 0;
  Int n = 0;

  [[nodiscard]] Int ld() const { return std::max<Int>(1, m); }
  [[nodiscard]] int64_t stride() const { return int64_t{m} * n; }
  [[nodiscard]] bool empty() const { return count == 0 || stride() == 0; }
  template <class T>
  [[nodiscard]] T* member(int64_t i) const {
    return static_cast<T*>(data) + i * stride();
  }

  /// The same memory as `parts` wider matrices: the right-hand sides of each of so many matrices of factors.
  [[nodiscard]] Packed joined_into(int64_t parts) const {
    return {data, precision, parts, m, narrow(n * (count / parts))};
  }
};

inline int64_t product(std::span<const int64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

/// An array of shape (..., m, n), or a vector of m, with any strides. These count elements.
struct Strided {
  void* data = nullptr;
  Precision precision{};
  std::span<const int64_t> batch_shape, batch_strides;
  Int m = 0;
  Int n = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 0;

  [[nodiscard]] int64_t count() const { return product(batch_shape); }

  /// Of member i, counted in C order.
  [[nodiscard]] int64_t offset(int64_t i) const {
    int64_t sum = 0;
    for (size_t axis = batch_shape.size(); axis-- > 1; i /= batch_shape[axis]) {
      sum += i % batch_shape[axis] * batch_strides[axis];
    }
    return batch_shape.empty() ? 0 : sum + i * batch_strides[0];
  }
};

// Copies in host memory, between all of `packed` and as many members of `strided`, from member `first` on.
void pack(const Strided& strided, int64_t first, const Packed& packed);
void unpack(const Packed& packed, const Strided& strided, int64_t first);

/// How many threads the library may use.
int thread_count();

}  // namespace getrf::python
