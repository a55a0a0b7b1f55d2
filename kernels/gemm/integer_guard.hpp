// How finely each vector is rounded, and the guard, which accepts an entry of C only where that is fine enough.
//
// Let S be the sum of the magnitudes of the terms in one part of an entry: |Ar| |Br| + |Ai| |Bi| + |Cr| in the real
// part, |Ar| |Bi| + |Ai| |Br| + |Ci| in the imaginary one. For scaled vectors a and b the guard proves two things.
//
// The bound. Rounding moves a scaled entry by e at most, so the error of either part is at most
// sqrt(k) e (|a| + |b| + sqrt(k) e), in 2-norms. The guard asks that e (|a| + |b| + sqrt(k) e) <= t u S. With
// t <= sqrt(k) that gives the bound of a native product, k u S. Errors of mixed signs leave about t u S, so t is also
// kept near what a native product reaches in practice.
//
// Exact results. Let q be the largest value that the last set bit of an entry of a or b has. If rounding changes a
// term, that term has a bit of value q / 2 or less. Floating point is then exact in every order only if S < 2 q / u,
// and the guard asks for more.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>

#include "kernels/gemm/integer_arithmetic.hpp"

namespace getrf::kernels::integer {

inline constexpr int largest_magnitude = 127;
inline constexpr int largest_bound = 255;

/// What a pass over a balanced vector finds.
struct Survey {
  double squares;
  int coarsest_bit;  ///< q, as the exponent field of a double
  unsigned parts;    ///< a bit for each that is not zero throughout

  template <class R, int Parts>
  GETRF_HOST_DEVICE void add(Entry<R, Parts> x, double balance) {
    GETRF_UNROLL
    for (int part = 0; part < Parts; ++part) {
      const double y = std::fabs(x.part[part] * balance);
      const auto bits = std::bit_cast<std::uint64_t>(y);
      const double without_last_bit = std::bit_cast<double>(bits << 12 == 0 ? 0 : bits & (bits - 1));
      squares = std::fma(y, y, squares);
      coarsest_bit = std::max(coarsest_bit, static_cast<int>(std::bit_cast<std::uint64_t>(y - without_last_bit) >> 52));
      parts |= x.part[part] != 0 ? 1U << part : 0;
    }
  }

  GETRF_HOST_DEVICE void operator+=(const Survey& other) {
    squares += other.squares;
    coarsest_bit = std::max(coarsest_bit, other.coarsest_bit);
    parts |= other.parts;
  }
};

/// The inner indices over which the guard sums: the first `run` of each slice. Any subset gives a lower bound on S.
///
/// A vector has a plane of magnitudes for each part of C. In A both hold (|re|, |im|) for each index. In B the second
/// holds (|im|, |re|).
struct Sample {
  int run;
  int depth;  ///< the bytes of a vector in one plane, a multiple of `slice`

  /// Of index h's first byte, or -1 if it has none.
  template <int Parts>
  [[nodiscard]] GETRF_HOST_DEVICE int position(int h) const {
    const int first = (h / slice * run + h % slice) * Parts;
    return h % slice < run && first < depth ? first : -1;
  }
};

/// An eighth of the indices of a deep product, and more of a shallow one.
inline Sample make_sample(int64_t k, int parts) {
  constexpr int least_depth = 256;
  const auto slices = static_cast<int>((k + slice - 1) / slice);
  int run = slice / 8;
  while (run < slice && slices * run * parts < least_depth) run *= 2;
  return {run, slices * run * parts / slice * slice};
}

/// For a workspace, which also serves shallower products. Their sample may be the deeper one.
inline int deepest_sample(int64_t k, int parts) {
  int depth = 0;
  for (; k > 0; k -= slice) depth = std::max(depth, make_sample(k, parts).depth);
  return depth;
}

/// What depends on the depth k of a product. The guard counts in units in which a byte holds its bound on S.
struct Rule {
  Sample sample;
  double largest_norm;  ///< of a scaled vector: a product of two then stays below P / 2
  double gain;          ///< turns a scaled entry into its magnitude of 7 bits
  int shift;            ///< turns a sum of products of those into the guard's units
  double c_weight;      ///< turns a scaled entry of C into those units
  double norm_weight;   ///< turns a scaled norm into the S that the bound needs
  double norm_margin;
  double bit_weight;  ///< turns a scaled q into the S that rules out an exact result
};

/// Without `guarded`, only vectors that are not finite, or are near overflow, are refused.
template <class R, int Parts>
Rule make_rule(int64_t k, bool guarded) {
  constexpr double tolerance = 24;
  constexpr double u = std::numeric_limits<R>::epsilon() / 2;
  constexpr double e = Parts == 1 ? 0.501 : 0.708;
  // What two norms need at most, which leaves the rest of the byte to vectors with coarse bits.
  constexpr double usual_need = (largest_bound + 1) / 8.0;
  const double root_k = std::sqrt(static_cast<double>(k));
  const double norm = std::min(std::sqrt(0.499 / moduli<R, Parts>.inverse_product), Rounded<R, Parts>::largest);
  // S has only to reach a small fraction of the norms' product, so it is better to clip large entries than to lose
  // small ones. An entry of average size becomes 40 to 80.
  const double gain = 80 * root_k / norm;
  const double weight = e * gain * gain / (std::min(root_k, tolerance) * u);
  const int shift = std::max(0, std::ilogb(2 * weight * norm / usual_need) + 1);
  const double unit = std::ldexp(gain * gain, -shift);
  return {.sample = make_sample(k, Parts),
          .largest_norm = norm,
          .gain = gain,
          .shift = shift,
          .c_weight = unit,
          .norm_weight = guarded ? std::ldexp(weight, -shift) : 0,
          .norm_margin = root_k,
          .bit_weight = guarded ? 2.001 * unit / u : 0};
}

struct Scale {
  static constexpr unsigned refused = 4;

  double factor;
  double inverse;
  int need;        ///< the vector's share of the least S
  unsigned parts;  ///< as in its survey, or `refused`
};

GETRF_HOST_DEVICE Scale make_scale(const Survey& survey, const Rule& rule) {
  constexpr double least_squares = 0x1p-800;  // those that underflow are lost in a sum of this size
  constexpr double most_squares = 0x1p800;    // with more, a product might overflow
  if (survey.parts == 0) return {0, 0, 0, 0};
  if (!(survey.squares <= most_squares)) return {0, 0, largest_bound + 1, Scale::refused};
  const double norm = std::sqrt(std::fmax(survey.squares, least_squares));
  const double factor = std::ldexp(1.0, std::ilogb(rule.largest_norm / norm));
  const double coarsest_bit = std::bit_cast<double>(static_cast<std::uint64_t>(survey.coarsest_bit) << 52);
  const double need =
      std::fmax(std::fma(norm, factor, rule.norm_margin) * rule.norm_weight, coarsest_bit * factor * rule.bit_weight);
  return {factor, 1 / factor, static_cast<int>(std::ceil(need)), survey.parts};
}

/// The byte of a plane of magnitudes, rounded down.
template <class R, int Parts>
GETRF_HOST_DEVICE int magnitude(Entry<R, Parts> x, int byte, bool swapped, double balance, double factor, double gain) {
  const R part = (byte == 1) == swapped ? x.part[0] : x.part[Parts - 1];
  return static_cast<int>(std::fmin(std::fabs(part * balance * factor) * gain, double{largest_magnitude}));
}

/// Turns a sum of products of magnitudes into a byte.
GETRF_HOST_DEVICE int lower_bound(int sum, int shift) {
  return sum >> shift < largest_bound ? sum >> shift : largest_bound;
}

/// Whether the guard accepts one part of an entry of C, given that byte. `c()` is the part, and is seldom needed.
template <class Part>
GETRF_HOST_DEVICE bool accepts(int part, int bound, const Scale& row, const Scale& column, const Rule& rule, Part c) {
  const int shortfall = row.need + column.need - bound;
  if (shortfall <= 0) return true;
  if (((row.parts | column.parts) & Scale::refused) != 0) return false;
  // Where no two nonzero parts meet, the product is exactly zero.
  const unsigned partners = part == 0 ? column.parts : column.parts >> 1 | column.parts << 1;
  if ((row.parts & partners) == 0) return true;
  return std::fabs(static_cast<double>(c())) * (row.factor * column.factor) * rule.c_weight >= shortfall;
}

}  // namespace getrf::kernels::integer
