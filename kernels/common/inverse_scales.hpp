// The powers of two that keep an inverse's substitution in range. This file needs no CUDA header.
//
// With the rows of A scaled by d, the products U(i,j) X(j,k) are near d(i) / d(k). They can leave the range although A
// and X are far inside it. An inverse that overwrites the factors scales the rows of U. One that only reads them scales
// the columns of the identity, and can try again.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "kernels/common/host_device.hpp"

namespace getrf::kernels {

/// Finds the factor for a row of U, from the magnitudes of its entries. It starts as zeros.
template <class R>
struct RowScale {
  // Maxima of biased exponents, over the entries that are not zero. The least ones are counted down from `top`.
  int largest_entry;
  int least_entry;
  int least_pivot;
  int largest_ratio;  ///< of an entry to its pivot, plus `top`

  /// `pivot` is the one in the entry's column.
  GETRF_HOST_DEVICE void take(R entry, R pivot) {
    const int e = exponent(entry);
    const int p = exponent(pivot);
    if (entry != 0) merge({e, top - e, top - p, top + e - p});
  }

  GETRF_HOST_DEVICE void merge(RowScale other) {
    largest_entry = larger(largest_entry, other.largest_entry);
    least_entry = larger(least_entry, other.least_entry);
    least_pivot = larger(least_pivot, other.least_pivot);
    largest_ratio = larger(largest_ratio, other.largest_ratio);
  }

  /// It brings the row's own pivot below 1 and near it, so that the products are about as large as X. Scaled columns
  /// can cut that short: no entry is raised past 1, and none that counts is lowered to where it would lose digits.
  [[nodiscard]] GETRF_HOST_DEVICE R factor(R own_pivot) const {
    constexpr int half = top / 2 - 1;
    // A smaller entry, over its pivot, is less than the largest such ratio.
    const int least_that_counts = larger(top - least_entry, largest_ratio - least_pivot);
    const int lowest = larger(-half, smaller(0, Limits::digits - least_that_counts));
    const int highest = larger(0, half - largest_entry);
    return std::ldexp(R(1), larger(lowest, smaller(highest, half - exponent(own_pivot))));
  }

 private:
  using Limits = std::numeric_limits<R>;
  static constexpr int top = 2 * Limits::max_exponent - 1;

  GETRF_HOST_DEVICE static int exponent(R size) {
    std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t> bits = 0;
    std::memcpy(&bits, &size, sizeof bits);
    return static_cast<int>(bits >> (Limits::digits - 1)) & top;
  }
  GETRF_HOST_DEVICE static int larger(int a, int b) { return a > b ? a : b; }
  GETRF_HOST_DEVICE static int smaller(int a, int b) { return a < b ? a : b; }
};

/// Of the magnitudes on U's diagonal.
template <class R>
class PivotRange {
 public:
  GETRF_HOST_DEVICE void take(R pivot) {
    if (!(pivot >= least_)) least_ = pivot > 0 ? pivot : 0;
    if (pivot > largest_) largest_ = pivot;
  }

  /// One is zero or NaN, so that no scale helps.
  [[nodiscard]] GETRF_HOST_DEVICE bool is_singular() const { return least_ == 0; }
  /// Products that count may underflow, which leaves no trace in X.
  [[nodiscard]] GETRF_HOST_DEVICE bool is_wide() const {
    return !is_singular() && least_ / largest_ < 16 * std::numeric_limits<R>::min();
  }

 private:
  R least_ = std::numeric_limits<R>::max();
  R largest_ = 0;
};

/// The factor for a column of the identity. It goes down until the column's solution is finite.
template <class R>
class ColumnScale {
 public:
  GETRF_HOST_DEVICE explicit ColumnScale(const PivotRange<R>& pivots)
      : value_(pivots.is_wide() ? most : 1), least_(pivots.is_singular() ? 1 : 1 / most) {}

  [[nodiscard]] GETRF_HOST_DEVICE R value() const { return value_; }

  /// False if it can go no further.
  GETRF_HOST_DEVICE bool lower() {
    if (value_ <= least_) return false;
    value_ /= step;
    return true;
  }

 private:
  static constexpr R step = static_cast<R>(sizeof(R) == 4 ? 0x1p31 : 0x1p255);
  static constexpr R most = step * step * step * step;
  R value_;
  R least_;
};

}  // namespace getrf::kernels
