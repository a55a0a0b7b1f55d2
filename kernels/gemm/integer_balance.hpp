// Column h of A is multiplied by a power of two, and row h of B divided by it, so that the two are of similar size. Any
// power gives a right result, so a sample of the vectors is enough to choose it.
//
// Each sampled vector is first weighted to a size near 1. Scaling a row of A or a column of B by a power of two then
// leaves the choice as it is, and so the bits, as it does in floating point.
#pragma once

#include <limits>

#include "kernels/gemm/integer_arithmetic.hpp"

namespace getrf::kernels::integer {

inline constexpr int most_sampled = 512;

GETRF_HOST_DEVICE int sampled_vectors(int64_t vectors) {
  return vectors < most_sampled ? static_cast<int>(vectors) : most_sampled;
}

/// The sample is 16 evenly spaced runs.
GETRF_HOST_DEVICE int64_t sampled_vector(int s, int64_t vectors) {
  return vectors <= most_sampled ? s : s / 32 * ((vectors - 32) / 15) + s % 32;
}

/// The binary exponents of a few entries of a vector, without those that are zero or not finite.
class Exponents {
  static constexpr int taken_bits = 5;
  static constexpr int taken = 1 << taken_bits;
  static constexpr int bias = 1100;  ///< keeps them positive, so that divisions round down

 public:
  /// `at(h)` is an entry of the vector, which has k.
  template <class At>
  GETRF_HOST_DEVICE Exponents(At at, int k) {
    decltype(at(0)) entries[taken];
    GETRF_UNROLL
    for (int i = 0; i < taken; ++i) entries[i] = at(i * k / taken);
    GETRF_UNROLL
    for (int i = 0; i < taken; ++i) {
      double size = 0;
      for (const double part : entries[i].part) size += std::fabs(part);
      if (!(size > 0 && size <= std::numeric_limits<double>::max())) continue;
      last_ = std::ilogb(size) + bias;
      sum_ += last_;
      ++count_;
    }
  }

  /// A power of two near the inverse of their geometric mean, or 0 if there are none. The rounding is relative to
  /// another vector's, so that a scaling of the inner index changes all weights by one factor.
  [[nodiscard]] GETRF_HOST_DEVICE double weight(const Exponents& reference) const {
    if (count_ == 0) return 0;
    const int offset = reference.mean() - reference.last_ * taken;
    return std::ldexp(1.0, bias - ((mean() - offset) >> taken_bits));
  }

 private:
  /// In units of 1 / taken.
  [[nodiscard]] GETRF_HOST_DEVICE int mean() const { return count_ == 0 ? 0 : sum_ * taken / count_; }

  int sum_ = 0;
  int count_ = 0;
  int last_ = 0;
};

template <class R, int Parts>
GETRF_HOST_DEVICE double add_magnitude(double sum, Entry<R, Parts> x, double weight) {
  for (const double part : x.part) sum = std::fma(std::fabs(part), weight, sum);
  return sum;
}

/// Whether `sums[lane]` is the median of the partial sums above 0. That is the size of an inner index: unlike their
/// total, it does not follow a few vectors whose weights were misjudged.
GETRF_HOST_DEVICE bool is_median(const double* sums, int lane) {
  int positive = 0;
  int below = 0;
  for (int i = 0; i < partial_sums; ++i) {
    positive += sums[i] > 0 ? 1 : 0;
    below += sums[i] > 0 && (sums[i] < sums[lane] || (sums[i] == sums[lane] && i < lane)) ? 1 : 0;
  }
  return sums[lane] > 0 && below == positive / 2;
}

/// The factor for a column of A, given its size and that of the row of B. Either may be 0.
GETRF_HOST_DEVICE double balance(double a_size, double b_size) {
  const double ratio = b_size / a_size;
  return ratio > 0x1p-1000 && ratio < 0x1p1000 ? std::ldexp(1.0, (std::ilogb(ratio) + 1) >> 1) : 1;
}

/// The same without a look at B. The columns of A come out alike, and B takes all that they differed by.
GETRF_HOST_DEVICE double balance(double a_size) {
  const double ratio = 1 / a_size;
  return ratio > 0x1p-500 && ratio < 0x1p500 ? std::ldexp(1.0, std::ilogb(ratio)) : 1;
}

}  // namespace getrf::kernels::integer
