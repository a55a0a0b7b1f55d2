#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <new>
#include <type_traits>
#include <vector>

namespace getrf::host {

/// Fortran's COMMON blocks and work arrays can leave doubles on a 4-byte boundary, where vector code may fault. The
/// work on such an array is done in a copy. Aligned arrays cost one test each.
class AlignedCopies {
 public:
  /// `a` itself if it is aligned for T, and otherwise a copy with the same leading dimension. Sizes that describe no
  /// matrix are left for the caller to refuse. Throws std::bad_alloc.
  template <class T>
  [[nodiscard]] T* of(T* a, int64_t m, int64_t n, int64_t ld) {
    if (reinterpret_cast<uintptr_t>(a) % alignof(T) == 0) return a;
    return reinterpret_cast<T*>(copy(reinterpret_cast<const std::byte*>(a), sizeof(T), m, n, ld, !std::is_const_v<T>));
  }
  template <class T>
  [[nodiscard]] T* of(T* array, int64_t count = 1) {
    return of(array, count, 1, count);
  }

  /// Gives the originals what has changed. An array that the work has only read is not written, even if it is not
  /// const.
  void store() const {
    for (const Copy& copy : copies_) {
      for (int64_t j = 0; j < copy.columns && copy.output != nullptr; ++j) {
        std::byte* const to = copy.output + j * copy.stride;
        const std::byte* const from = copy.data.get() + j * copy.stride;
        if (std::memcmp(to, from, copy.column_bytes) != 0) std::memcpy(to, from, copy.column_bytes);
      }
    }
  }

 private:
  struct Copy {
    std::unique_ptr<std::byte[]> data;
    std::byte* output;
    int64_t column_bytes, columns, stride;
  };

  [[gnu::cold, gnu::noinline]] std::byte* copy(const std::byte* a, int64_t size, int64_t m, int64_t n, int64_t ld,
                                               bool is_output) {
    if (m <= 0 || n <= 0 || ld < m) m = n = ld = 1, a = nullptr;
    if (ld > std::numeric_limits<int64_t>::max() / size / n) throw std::bad_alloc();
    // The rows between the columns are never touched, so they take no pages.
    auto data = std::make_unique_for_overwrite<std::byte[]>(((n - 1) * ld + m) * size);
    for (int64_t j = 0; j < n && a != nullptr; ++j) std::memcpy(&data[j * ld * size], a + j * ld * size, m * size);
    copies_.push_back({std::move(data), is_output ? const_cast<std::byte*>(a) : nullptr, m * size, n, ld * size});
    return copies_.back().data.get();
  }

  std::vector<Copy> copies_;
};

}  // namespace getrf::host
