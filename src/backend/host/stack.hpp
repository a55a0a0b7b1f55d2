// Arrays of matrices, as Python's frameworks lay them out.
#pragma once

#include <span>

#include "backend/view.hpp"

namespace getrf {

/// `count` matrices of m x n, with any strides. These count elements.
struct Stack {
  void* data = nullptr;
  int64_t count = 0;
  int64_t m = 0;
  int64_t n = 0;
  int64_t row_stride = 1;
  int64_t column_stride = m;
  std::span<const int64_t> shape{};  ///< of the members' axes, in C order. Without any, each follows the one before
  std::span<const int64_t> strides{};

  [[nodiscard]] bool empty() const { return count == 0 || m == 0 || n == 0; }
  [[nodiscard]] int64_t ld() const { return std::max<int64_t>(1, m); }

  /// Whether the members are column-major, and have no gaps within or between them.
  [[nodiscard]] bool is_packed() const {
    int64_t stride = m * n;
    for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
      if (shape[axis] > 1 && strides[axis] != stride) return empty();
    }
    return empty() || ((m == 1 || row_stride == 1) && (n == 1 || column_stride == m));
  }

  template <class T>
  [[nodiscard]] T* member(int64_t i) const {
    int64_t offset = 0;
    for (size_t axis = shape.size(); axis-- > 1; i /= shape[axis]) offset += i % shape[axis] * strides[axis];
    return static_cast<T*>(data) + offset + i * (shape.empty() ? m * n : strides[0]);
  }
};

namespace host {

/// Copies `count` members, from and to those of the given numbers on.
template <class T>
void copy_members(const Stack& from, int64_t from_first, const Stack& to, int64_t to_first, int64_t count);

}  // namespace host
}  // namespace getrf
