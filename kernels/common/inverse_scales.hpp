// The powers of two that keep an inverse's substitution in range. This file needs no CUDA header.
//
// With the rows of A scaled by d, the products U(i,j) X(j,k) and the entries of inv(L) are near d(i) / d(k). They can
// leave the range although A and X are far inside it. An inverse that overwrites the factors scales the rows of U and
// the columns of inv(L) beforehand. One that only reads them scales the columns of the identity, and can try again.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "kernels/common/host_device.hpp"

namespace getrf::kernels {

/// For an inverse in place, the factors of each row of U and each column of inv(L). All arguments are magnitudes.
///
/// A row whose pivot is near 1 has products about as large as X. But if the columns of A are scaled widely, such a row
/// would lose its small entries, and has no need. Only the pivots' spread shows that either may be so. A probe, which
/// is a solve with U as it is, then tells the two apart.
template <class R>
struct InverseScales {
  R* rows;
  R* columns;
  R* column_reciprocals;

  /// With its bias, so from 0 up.
  GETRF_HOST_DEVICE static int exponent(R size) {
    std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t> bits = 0;
    std::memcpy(&bits, &size, sizeof bits);
    return static_cast<int>(bits >> (Limits::digits - 1)) & top;
  }

  /// From the exponents of the least pivot and the largest.
  GETRF_HOST_DEVICE static bool needs_probe(int least, int largest) { return largest - least > safe; }

  /// Of the probe's right-hand side: irregular, so that nothing cancels, and small, so that its solution is finite if X
  /// is.
  GETRF_HOST_DEVICE static R probe_entry(std::int64_t i) {
    const std::uint32_t hash = static_cast<std::uint32_t>(i + 1) * 2654435761U;
    return (1 + static_cast<R>(hash) * R(0x1p-32)) * R(0x1p-12);
  }

  /// What the probe adds to a row's sum. Terms that cancel in it may leave their rounding errors in X.
  static constexpr R noise = 8 * std::numeric_limits<R>::epsilon();

  /// Without a probe.
  GETRF_HOST_DEVICE void set(std::int64_t i, R pivot) const { store(i, clamp(half - exponent(pivot), -half, 0), 0); }

  /// `sum` adds up the row's terms in the probe, and `least` the exponent of the least pivot.
  GETRF_HOST_DEVICE void set(std::int64_t i, R pivot, R largest_in_row, R sum, int least) const {
    const bool may_overflow = exponent(sum) > top - 2 * Limits::digits;
    const int highest = clamp(half - exponent(largest_in_row), 0, half);
    // The column falls as far as the pivots do.
    store(i, clamp(half - exponent(pivot), may_overflow ? -half : 0, highest),
          clamp(exponent(pivot) - least - safe, 0, safe));
  }

 private:
  using Limits = std::numeric_limits<R>;
  static constexpr int top = 2 * Limits::max_exponent - 1;  ///< the exponent of Inf and NaN
  static constexpr int half = top / 2 - 1;                  ///< that of 1/2
  /// So far from 1, a number has room for all its digits and as much growth.
  static constexpr int safe = half - Limits::digits;

  GETRF_HOST_DEVICE static int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }

  GETRF_HOST_DEVICE void store(std::int64_t i, int row, int column) const {
    rows[i] = std::ldexp(R(1), row);
    columns[i] = std::ldexp(R(1), column);
    column_reciprocals[i] = std::ldexp(R(1), -column);
  }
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
