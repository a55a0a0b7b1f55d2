// The arithmetic of C -= A B by exact integer products, which docs/integer-products.md explains. The kernels and the
// host back end both compile it, and get the same bits: an operation here is exact, or is an explicit fma, or cannot be
// contracted into one.
//
// A "vector" is a row of A or a column of B.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/gemm/integer_moduli.hpp"

#ifdef __CUDACC__
#define GETRF_PORTABLE __host__ __device__ __forceinline__
#define GETRF_UNROLL _Pragma("unroll")
#else
#define GETRF_PORTABLE inline
#endif
#ifndef __CUDA_ARCH__
#undef GETRF_UNROLL
#define GETRF_UNROLL
#endif

namespace getrf::kernels::integer {

using std::int64_t;

inline constexpr int tile = 256;          ///< the guard accepts or refuses a square of C with this side
inline constexpr int64_t deepest = 8192;  ///< a deeper product is cut into equal ones
inline constexpr int largest_byte = 127;
/// A floating-point sum is made of this many interleaved partial sums, which are then added in order.
inline constexpr int partial_sums = 32;

/// The depth of the pieces of a product.
constexpr int64_t piece_depth(int64_t k) {
  const int64_t pieces = (k + deepest - 1) / deepest;
  return (k + pieces - 1) / pieces;
}

template <class R, int Parts>
struct alignas(Parts * sizeof(R)) Entry {
  R part[Parts];
};

/// At most the modulus of x, and within 9% of it.
template <class R, int Parts>
GETRF_PORTABLE double modulus_below(Entry<R, Parts> x) {
  const double re = std::fabs(static_cast<double>(x.part[0]));
  if constexpr (Parts == 1) return re;
  const double im = std::fabs(static_cast<double>(x.part[Parts - 1]));
  return std::fmax(std::fmax(re, im), (re + im) * 0.707);
}

// Balancing: column h of A is multiplied by a power of two, and row h of B divided by it. Any power gives a right
// result, so a sample of each is enough to choose it.

GETRF_PORTABLE int sample_size(int64_t length) { return length < 512 ? static_cast<int>(length) : 512; }

/// The sample is 16 evenly spaced runs.
GETRF_PORTABLE int64_t sample_index(int s, int64_t length) {
  return length <= 512 ? s : s / 32 * ((length - 32) / 15) + s % 32;
}

template <class R, int Parts>
GETRF_PORTABLE double add_magnitude(double sum, Entry<R, Parts> x) {
  for (const R part : x.part) sum += std::fabs(static_cast<double>(part));
  return sum;
}

/// The factor for a column of A, given the sums of the two samples.
GETRF_PORTABLE double balance(double a_sum, int64_t m, double b_sum, int64_t n) {
  const double ratio = b_sum * sample_size(m) / (a_sum * sample_size(n));
  return ratio > 0x1p-1000 && ratio < 0x1p1000 ? std::ldexp(1.0, (std::ilogb(ratio) + 1) >> 1) : 1;
}

/// The same without a look at B. The columns of A come out alike, and B takes all that they differed by.
GETRF_PORTABLE double balance(double a_sum, int64_t m) {
  const double ratio = sample_size(m) / a_sum;
  return ratio > 0x1p-500 && ratio < 0x1p500 ? std::ldexp(1.0, std::ilogb(ratio)) : 1;
}

// Scaling: each balanced vector is multiplied by a power of two, and rounded to integers.

/// Squares that underflow are lost in a sum of this size.
inline constexpr double least_squares = 0x1p-800;

/// The sum is 0 only for zeros.
template <class R, int Parts>
GETRF_PORTABLE double add_square(double sum, Entry<R, Parts> x, double balance) {
  for (const R part : x.part) {
    const double y = part * balance;
    sum = std::fma(y, y, sum == 0 && part != 0 ? least_squares : sum);
  }
  return sum;
}

struct Scale {
  double factor;
  double inverse;
  int need;  ///< the vector's share of the error bound, in the guard's units
};

/// What depends on the depth k of a product.
///
/// Rounding moves a scaled entry by e at most, so the error of a scaled product of vectors a and b is at most
/// sqrt(k) e (|a| + |b| + sqrt(k) e), in 2-norms. The guard asks that e (|a| + |b| + sqrt(k) e) <= t u (|A| |B| + |C|).
/// With t <= sqrt(k) that proves the bound of a native product, k u (|A| |B| + |C|). Rounding errors of mixed signs
/// leave about t u, so t is also kept near what a native product reaches in practice.
struct Rule {
  double largest_norm;  ///< of a scaled vector: a product of two then stays below P / 2
  double most_squares;  ///< a vector with a larger sum of squares might overflow, and is refused
  double gain;          ///< turns a scaled entry into its magnitude of 7 bits
  int shift;            ///< turns a sum of products of those into the guard's units
  double c_weight;      ///< turns a scaled entry of C into those units
  double norm_weight;   ///< turns a scaled norm into its need
  double norm_margin;
};

/// Without `guarded`, only vectors that are not finite, or are near overflow, are refused.
template <class R, int Parts>
Rule make_rule(int64_t k, bool guarded) {
  constexpr double tolerance = 24;
  constexpr double u = std::numeric_limits<R>::epsilon() / 2;
  constexpr double e = Parts == 1 ? 0.501 : 0.708;
  const double root_k = std::sqrt(static_cast<double>(k));
  const double norm = std::sqrt(0.499 / moduli<R, Parts>.inverse_product);
  // Entries of average size keep 3 bits, and those that are 8 to 30 times larger count as the largest byte.
  const double gain = std::ldexp(1.0, std::ilogb(16 * root_k / norm));
  const double weight = e * gain * gain / (std::min(root_k, tolerance) * u);
  const int shift = std::max(0, std::ilogb(2 * weight * norm / (largest_byte - 3)) + 1);
  return {norm,
          sizeof(R) == sizeof(float) ? 0x1p120 : 0x1p800,
          gain,
          shift,
          std::ldexp(gain * gain, -shift),
          guarded ? std::ldexp(weight, -shift) : 0,
          root_k};
}

GETRF_PORTABLE Scale make_scale(double squares, const Rule& rule) {
  // Zeros give an exact product with anything finite.
  if (squares == 0) return {0, 0, -2 * largest_byte};
  if (!(squares <= rule.most_squares)) return {0, 0, 4 * largest_byte};
  const double norm = std::sqrt(squares);
  const double factor = std::ldexp(1.0, std::ilogb(rule.largest_norm / norm));
  return {factor, 1 / factor, static_cast<int>(std::ceil(std::fma(norm, factor, rule.norm_margin) * rule.norm_weight))};
}

/// The residue of x between -p / 2 and p / 2, for |x| <= 2^28.
GETRF_PORTABLE int reduce(int x, Modulus p) {
  const auto high = static_cast<int>((int64_t{x} * p.reciprocal + (int64_t{1} << (reciprocal_bits - 1))) >> 32);
  return x + p.negated * (high >> (reciprocal_bits - 32));
}

/// An entry of A or B, balanced, scaled and rounded.
template <class R, int Parts>
class Rounded {
  using M = Moduli<R, Parts>;

 public:
  Rounded() = default;
  GETRF_PORTABLE Rounded(Entry<R, Parts> x, double balance, double factor, double gain) {
    Entry<double, Parts> scaled;
    GETRF_UNROLL
    for (int part = 0; part < Parts; ++part) {
      scaled.part[part] = factor == 0 ? 0 : x.part[part] * balance * factor;
      const int64_t whole = std::llrint(scaled.part[part]);
      GETRF_UNROLL
      for (int limb = 0; limb < M::limbs; ++limb) {
        const auto bits = static_cast<int>(whole >> limb * limb_bits);
        limbs_[part][limb] = limb + 1 < M::limbs ? bits & ((1 << limb_bits) - 1) : bits;
      }
    }
    const auto unbounded = static_cast<int>(modulus_below(scaled) * gain);
    magnitude_ = unbounded < largest_byte ? unbounded : largest_byte;
  }

  [[nodiscard]] GETRF_PORTABLE int magnitude() const { return magnitude_; }

  /// The residue in plane l * Parts + which.
  [[nodiscard]] GETRF_PORTABLE int residue(const M& m, int l, int which) const {
    int sum[2] = {limbs_[0][0], 0};
    GETRF_UNROLL
    for (int i = 1; i < Parts * M::limbs; ++i) {
      sum[i / M::limbs] += limbs_[i / M::limbs][i % M::limbs] * m.limb_weight[l][i / M::limbs][i % M::limbs];
    }
    return reduce(which == 0 ? sum[0] + sum[1] : sum[0] - sum[1], m.modulus[l]);
  }

 private:
  int limbs_[Parts][M::limbs];
  int magnitude_;
};

// The guard. A sum of products of magnitudes is a lower bound on an entry of |A| |B|.

GETRF_PORTABLE int lower_bound(int sum, int shift) { return sum >> shift < largest_byte ? sum >> shift : largest_byte; }

/// What |C| has to make up, if this is positive.
GETRF_PORTABLE int shortfall(int bound, const Scale& row, const Scale& column) {
  return row.need + column.need - bound;
}

template <class R, int Parts>
GETRF_PORTABLE bool makes_up(Entry<R, Parts> c, int shortfall, const Scale& row, const Scale& column,
                             const Rule& rule) {
  return modulus_below(c) * (row.factor * column.factor) * rule.c_weight >= shortfall;
}

/// c minus the product whose residues are `residue(plane)`, by the Chinese remainder theorem.
template <class R, int Parts, class Residue>
GETRF_PORTABLE Entry<R, Parts> subtract(Entry<R, Parts> c, const Moduli<R, Parts>& m, Residue residue, double unit) {
  using M = Moduli<R, Parts>;
  double sum[Parts][M::digits] = {};
  GETRF_UNROLL
  for (int l = 0; l < M::count; ++l) {
    const int plus = residue(l * Parts);
    const int minus = Parts == 2 ? residue(l * Parts + 1) : 0;
    GETRF_UNROLL
    for (int part = 0; part < Parts; ++part) {
      const double r = part == 0 ? plus + minus : plus - minus;
      GETRF_UNROLL
      for (int d = 0; d < M::digits; ++d) sum[part][d] += r * m.basis[l][part][d];
    }
  }
  GETRF_UNROLL
  for (int part = 0; part < Parts; ++part) {
    const double wraps = std::rint((sum[part][M::digits - 1] + sum[part][M::digits - 2]) * m.inverse_product);
    double whole = 0;
    GETRF_UNROLL
    for (int d = M::digits - 1; d >= 0; --d) whole += sum[part][d] - wraps * m.product[d];
    c.part[part] = static_cast<R>(c.part[part] - whole * unit);
  }
  return c;
}

}  // namespace getrf::kernels::integer
