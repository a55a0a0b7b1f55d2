// The arithmetic of C -= A B by exact integer products, which docs/accuracy.md explains. The kernels and the
// host back end both compile it, with integer_balance.hpp and integer_guard.hpp, and get the same bits: an operation
// in these files is exact, or is an explicit fma, or cannot be contracted into one.
//
// A "vector" is a row of A or a column of B.
#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/common/host_device.hpp"
#include "kernels/gemm/integer_moduli.hpp"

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

/// `sum` plus the products of the bytes of two words.
template <class Byte>
GETRF_HOST_DEVICE int add_byte_products(unsigned x, unsigned y, int sum) {
#ifdef __CUDA_ARCH__
  using Word = std::conditional_t<std::is_signed_v<Byte>, int, unsigned>;
  return __dp4a(static_cast<Word>(x), static_cast<Word>(y), static_cast<Word>(sum));
#else
  for (int i = 0; i < 32; i += 8) sum += static_cast<Byte>(x >> i) * static_cast<Byte>(y >> i);
  return sum;
#endif
}

/// x mod p, for 0 <= x < 2^22.
GETRF_HOST_DEVICE int reduce_small(int x, Modulus m) {
#ifdef __CUDA_ARCH__
  // Its bits are those of a subnormal float, and floats multiply several times faster than integers.
  int remainder;
  asm("{ .reg .f32 q; mul.rz.f32 q, %1, %2; fma.rn.f32 %0, q, %3, %1; }"
      : "=r"(remainder)
      : "r"(x), "f"(m.inverse), "f"(static_cast<float>(-m.p)));
  return remainder;
#else
  return x % m.p;
#endif
}

/// x mod p, for x >= 0.
GETRF_HOST_DEVICE int reduce(int x, Modulus m) {
  return reduce_small(add_byte_products<std::uint8_t>(x, m.byte_weights, 0), m);
}

/// An entry of A or B, balanced, scaled and rounded. One that is not finite gives nonsense, which the guard refuses.
template <class R, int Parts>
class Rounded {
  using M = Moduli<R, Parts>;

 public:
  /// The largest magnitude of a part that the words hold.
  static constexpr double largest = M::single ? 0x1.fp30 : 0x1.fp62;

  Rounded() = default;
  GETRF_HOST_DEVICE Rounded(Entry<R, Parts> x, double balance, double factor) {
    constexpr std::uint64_t top_bits = 0x8080808080808080;
    GETRF_UNROLL
    for (int part = 0; part < Parts; ++part) {
      const std::uint64_t bytes = (std::llrint(x.part[part] * balance * factor) + top_bits) ^ top_bits;
      GETRF_UNROLL
      for (int word = 0; word < M::words; ++word) words_[part][word] = static_cast<unsigned>(bytes >> 32 * word);
    }
  }

  /// The residue in plane l * Parts + which, after `offset` is added.
  [[nodiscard]] GETRF_HOST_DEVICE int residue(const M& m, int l, int which, int offset = 0) const {
    // The multiple of p keeps the sum positive.
    int sum[2] = {(m.modulus[l].p << 13) + offset, 0};
    GETRF_UNROLL
    for (int i = 0; i < Parts * M::words; ++i) {
      const int part = i / M::words;
      sum[part] =
          add_byte_products<std::int8_t>(words_[part][i % M::words], m.byte_weights[l][part][i % M::words], sum[part]);
    }
    return reduce_small(which == 0 ? sum[0] + sum[1] : sum[0] - sum[1], m.modulus[l]);
  }

 private:
  unsigned words_[Parts][M::words];  ///< digits in base 256, from -128 to 127
};

/// c minus the product whose residues are `residue(plane)`, by the Chinese remainder theorem.
template <class R, int Parts, class Residue>
GETRF_HOST_DEVICE Entry<R, Parts> subtract(Entry<R, Parts> c, const Moduli<R, Parts>& m, Residue residue, double unit) {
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
    // Unlike rint, this finds the nearest integer in any rounding mode.
    const double wraps =
        std::floor(std::fma(sum[part][M::digits - 1] + sum[part][M::digits - 2], m.inverse_product, 0.5));
    const auto digit = [&](int d) { return sum[part][d] - wraps * m.product[d]; };
    double whole = digit(M::digits - 1) + digit(M::digits - 2);
    // What that sum lost joins the last digit, so that a product which a double can hold comes out exactly.
    if constexpr (M::digits == 3) whole += digit(2) - whole + digit(1) + digit(0);
    c.part[part] = static_cast<R>(c.part[part] - whole * unit);
  }
  return c;
}

}  // namespace getrf::kernels::integer
