// The arithmetic of C -= A B by exact integer products, which docs/integer-products.md explains. The kernels and the
// host back end both compile it, with integer_balance.hpp and integer_guard.hpp, and get the same bits: an operation
// in these files is exact, or is an explicit fma, or cannot be contracted into one.
//
// A "vector" is a row of A or a column of B.
#pragma once

#include <cmath>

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
inline constexpr int slice = 128;         ///< of the inner index: the bytes of a vector that lie side by side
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

/// The residue of x between -p / 2 and p / 2, for |x| < 2^29.
GETRF_PORTABLE int reduce(int x, Modulus p) {
  const auto high = static_cast<int>((int64_t{x} * p.reciprocal + (int64_t{1} << (reciprocal_bits - 1))) >> 32);
  return x + p.negated * (high >> (reciprocal_bits - 32));
}

/// A factor of 0 marks a vector that takes no part, and may not be finite.
GETRF_PORTABLE double scaled(double x, double balance, double factor) { return factor == 0 ? 0 : x * balance * factor; }

/// An entry of A or B, balanced, scaled and rounded.
template <class R, int Parts>
class Rounded {
  using M = Moduli<R, Parts>;

 public:
  Rounded() = default;
  GETRF_PORTABLE Rounded(Entry<R, Parts> x, double balance, double factor) {
    GETRF_UNROLL
    for (int part = 0; part < Parts; ++part) {
      const int64_t whole = std::llrint(scaled(x.part[part], balance, factor));
      GETRF_UNROLL
      for (int limb = 0; limb < M::limbs; ++limb) {
        const auto bits = static_cast<int>(whole >> limb * limb_bits);
        limbs_[part][limb] = limb + 1 < M::limbs ? bits & ((1 << limb_bits) - 1) : bits;
      }
    }
  }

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
};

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
    const auto digit = [&](int d) { return sum[part][d] - wraps * m.product[d]; };
    double whole = digit(M::digits - 1) + digit(M::digits - 2);
    // What that sum lost joins the last digit, so that a product which a double can hold comes out exactly.
    if constexpr (M::digits == 3) whole += digit(2) - whole + digit(1) + digit(0);
    c.part[part] = static_cast<R>(c.part[part] - whole * unit);
  }
  return c;
}

}  // namespace getrf::kernels::integer
