// One call on many matrices, as every back end reads it. This file needs no CUDA header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/common/host_device.hpp"

namespace getrf::kernels {

using std::int64_t;

/// A caller's integers of `width` bytes, 4 or 8.
struct Integers {
  void* data = nullptr;
  int width = 0;

  GETRF_HOST_DEVICE int64_t operator[](int64_t i) const {
    return width == 4 ? static_cast<const std::int32_t*>(data)[i] : static_cast<const int64_t*>(data)[i];
  }
  GETRF_HOST_DEVICE void set(int64_t i, int64_t value) const {
    if (width == 4) {
      static_cast<std::int32_t*>(data)[i] = static_cast<std::int32_t>(value);
    } else {
      static_cast<int64_t*>(data)[i] = value;
    }
  }
};

/// One system of a batch. T is the type of its elements in memory.
template <class T>
struct Member {
  int m = 0;
  int n = 0;
  int nrhs = 0;
  int error = 0;  ///< -i if it has a bad entry in argument i, or Batch::left_alone; its sizes are then 0
  T* a = nullptr;
  int64_t lda = 0;
  T* b = nullptr;  ///< getri's X too
  int64_t ldb = 0;
  Integers ipiv;  ///< from 1

  /// Puts NaN in rows first, first + step, ... of B's columns begin..end-1.
  GETRF_HOST_DEVICE void fill_with_nan(int begin, int end, int first, int step) const {
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    GETRF_NO_UNROLL
    for (int j = begin; j < end; ++j) {
      GETRF_NO_UNROLL
      for (int i = first; i < n; i += step) {
        if constexpr (std::is_floating_point_v<T>) {
          b[i + j * ldb] = nan;
        } else {
          b[i + j * ldb] = T{nan, nan};
        }
      }
    }
  }
};

/// Those of a band matrix, none of which lies wholly outside it. A dense matrix has all.
struct Diagonals {
  static constexpr int64_t all = 1 << 30;

  int64_t kl = all;  ///< below the main one, in A and in L
  int64_t ku = all;  ///< above it in A
  int64_t kv = all;  ///< above it in U. Those beyond ku are the fill-in

  /// Whether the factors have a place for entry (i, j) of the matrix.
  template <class Index>
  [[nodiscard]] GETRF_HOST_DEVICE bool holds(Index i, Index j) const {
    return i - j <= static_cast<Index>(kl) && j - i <= static_cast<Index>(kv);
  }
  /// Whether A has one.
  [[nodiscard]] GETRF_HOST_DEVICE bool is_given(int i, int j) const { return Diagonals{kl, ku, ku}.holds(i, j); }
};

struct Batch {
  enum class Routine { getrf, getrs, gesv, getri };

  /// So that an index, and an index plus a block size, fit in an int.
  static constexpr int64_t largest_size = 1 << 30;

  /// In place of the info of a member that is done.
  static constexpr int left_alone = std::numeric_limits<int>::min();

  /// A size or a leading dimension.
  struct Size {
    int64_t value = 0;  ///< of all members; beside `each`, a size's upper bound
    Integers each;      ///< null unless the members differ
    int argument = 0;
  };

  struct Operand {
    void* data = nullptr;
    int64_t stride = 0;     ///< in elements
    bool pointers = false;  ///< `data` is an array of them, in place of a stride; only if A's is
    int argument = 0;
    Size ld;
  };

  Routine routine = Routine::getrf;
  int precision = 0;  ///< 0 to 3 for s, d, c and z
  bool pivoting = true;
  bool transposed = false;
  bool conjugated = false;
  bool inverts_singular = false;  ///< getri writes every X, as it does without infos
  bool reproducible = false;      ///< the count must not choose the kernels
  bool has_loose_bounds = false;  ///< the members vary, and must not take the time of their bounds
  bool has_wide_pivots = false;   ///< they have 8 bytes, whatever the infos have
  bool is_factored = false;       ///< the members of getrf or gesv have their factors and infos already
  /// LAPACK's band storage is a dense matrix with a leading dimension of ldab - 1, of which only the band may be
  /// touched. A column of its L lacks the later exchanges. Such members are strided, and may exceed largest_size.
  bool is_band = false;
  Diagonals diagonals;
  Size m, n, nrhs;
  Operand a, ipiv, b;
  Integers info;  ///< getrs and getri can do without its data
  int64_t count = 0;
  int done_up_to = 0;  ///< if not 0, members with no more rows and columns than this are done already

  [[nodiscard]] GETRF_HOST_DEVICE bool factors() const {
    return (routine == Routine::getrf || routine == Routine::gesv) && !is_factored;
  }

  /// Whether given factors of this order can have this pivot for step j, both counted from 0.
  [[nodiscard]] GETRF_HOST_DEVICE bool allows_pivot(int64_t j, int64_t pivot, int64_t order) const {
    return pivot >= (is_band ? j : 0) && pivot < order && pivot <= j + diagonals.kl;
  }

  [[nodiscard]] int64_t element_bytes() const { return precision == 0 ? 4 : precision == 3 ? 16 : 8; }

  [[nodiscard]] GETRF_HOST_DEVICE int pivot_bytes() const { return has_wide_pivots ? 8 : info.width; }

  /// For a choice between kernels that round differently.
  [[nodiscard]] bool has_fewer_than(int64_t members) const { return count < members && !reproducible; }

  GETRF_HOST_DEVICE void report(int64_t index, int64_t result) const {
    if (info.data != nullptr && result != left_alone) info.set(index, result);
  }

  [[nodiscard]] GETRF_HOST_DEVICE bool is_done(int64_t rows, int64_t columns) const {
    return done_up_to > 0 && rows <= done_up_to && columns <= done_up_to;
  }

  /// Whether a member with this info is solved or inverted.
  [[nodiscard]] GETRF_HOST_DEVICE bool goes_on(int64_t result) const {
    return result == 0 || (result > 0 && shows_failures());
  }

  /// Whether a member with this info gets NaN for its solution or inverse.
  [[nodiscard]] GETRF_HOST_DEVICE bool gives_nan(int64_t result) const { return result < 0 && shows_failures(); }

  /// An index from `count` on gives an empty member.
  template <class T>
  [[nodiscard]] GETRF_HOST_DEVICE Member<T> member(int64_t index) const {
    if (index >= count) return {};
    // Two copies of the code, so that a strided batch need not jump over what reads the arrays.
    return a.pointers ? member_from<T>({index, true}) : member_from<T>({index, false});
  }

 private:
  /// The caller learns of a failed member only from its result, so what was there before must not stay.
  [[nodiscard]] GETRF_HOST_DEVICE bool shows_failures() const {
    return info.data == nullptr || (inverts_singular && routine == Routine::getri);
  }

  /// Reads a member's entries of the arrays, which the host cannot check, and keeps the first fault.
  struct Reader {
    int64_t index;
    bool has_arrays;
    int error = 0;

    GETRF_HOST_DEVICE void require(bool holds, int argument) {
      if (!holds && error == 0) error = -argument;
    }
    GETRF_HOST_DEVICE int size(const Size& size) {
      if (!has_arrays || size.each.data == nullptr) return static_cast<int>(size.value);
      const int64_t value = size.each[index];
      require(value >= 0 && value <= size.value, size.argument);
      return static_cast<int>(value);
    }
    GETRF_HOST_DEVICE int64_t leading_dimension(const Size& ld, int rows) {
      if (!has_arrays || ld.each.data == nullptr) return ld.value;
      const int64_t value = ld.each[index];
      require(value >= 1 && value >= rows, ld.argument);
      return value;
    }
    GETRF_HOST_DEVICE void* address(const Operand& operand, int64_t size, unsigned alignment, bool has_elements) {
      if (!has_elements || error != 0) return nullptr;
      if (!has_arrays || !operand.pointers)
        return static_cast<std::byte*>(operand.data) + index * operand.stride * size;
      void* const pointer = static_cast<void* const*>(operand.data)[index];
      require(pointer != nullptr && (reinterpret_cast<std::uintptr_t>(pointer) & (alignment - 1)) == 0,
              operand.argument);
      return pointer;
    }
  };

  template <class T>
  [[nodiscard]] GETRF_HOST_DEVICE Member<T> member_from(Reader read) const {
    Member<T> p;
    if (read.has_arrays && done_up_to > 0 && is_done(m.each[read.index], n.each[read.index])) {
      p.error = left_alone;
      return p;
    }
    p.m = read.size(m);
    p.n = read.size(n);
    p.nrhs = read.size(nrhs);
    const bool has_a = p.m > 0 && p.n > 0;
    p.a = static_cast<T*>(read.address(a, sizeof(T), alignof(T), has_a));
    p.lda = read.leading_dimension(a.ld, p.m);
    p.ipiv = {read.address(ipiv, pivot_bytes(), pivot_bytes(), has_a && pivoting), pivot_bytes()};
    p.b = static_cast<T*>(read.address(b, sizeof(T), alignof(T), has_a && p.nrhs > 0));
    p.ldb = read.leading_dimension(b.ld, p.n);
    p.error = read.error;
    if (p.error != 0 || !has_a) p.m = p.n = p.nrhs = 0;
    return p;
  }
};

}  // namespace getrf::kernels
