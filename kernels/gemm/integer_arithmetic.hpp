// The arithmetic of C -= A B by exact integer products, which docs/accuracy.md explains. The kernels and the
// host back end both compile it, with integer_balance.hpp and integer_guard.hpp, and get the same bits: an operation
// in these files is exact, or is an explicit fma, or cannot be contracted into one.
//
// A "vector" is a row of A or a column of B.
#pragma once

#include <algorithm>
#include <bit>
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

/// `sum` plus the products of four digits of 16 bits and the bytes of a word.
GETRF_HOST_DEVICE unsigned add_digit_products(std::uint64_t digits, unsigned bytes, unsigned sum) {
#ifdef __CUDA_ARCH__
  return __dp2a_hi(static_cast<unsigned>(digits >> 32), bytes, __dp2a_lo(static_cast<unsigned>(digits), bytes, sum));
#else
  for (int i = 0; i < 4; ++i) sum += static_cast<unsigned>(digits >> 16 * i & 0xFFFF) * (bytes >> 8 * i & 0xFF);
  return sum;
#endif
}

/// The low bytes of four integers.
GETRF_HOST_DEVICE unsigned pack(unsigned a, unsigned b, unsigned c, unsigned d) {
#ifdef __CUDA_ARCH__
  return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
#else
  return (a & 0xFF) | (b & 0xFF) << 8 | (c & 0xFF) << 16 | d << 24;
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

GETRF_HOST_DEVICE int leading_zeros(std::uint64_t x) {
#ifdef __CUDA_ARCH__
  return __clzll(x);
#else
  return std::countl_zero(x);
#endif
}

/// The double nearest to -x 2^exponent, for x in two's complement. That must be zero or a normal number.
template <class Whole>
GETRF_HOST_DEVICE double negated_double(Whole x, int exponent) {
  constexpr int low_bits = 8 * sizeof(Whole) - 64;
  const bool negative = static_cast<int64_t>(x >> low_bits) < 0;
  const Whole size = negative ? -x : x;
  const bool is_long = low_bits > 0 && size >> low_bits != 0;
  const auto high = static_cast<std::uint64_t>(is_long ? size >> low_bits : size);
  const auto low = static_cast<std::uint64_t>(is_long ? size : 0);
  const int shift = leading_zeros(high | 1);
  const std::uint64_t leading = high << shift | low >> 1 >> (63 - shift);
  // The significand's first bit, and any carry from its rounding, add to the exponent.
  const auto biased = static_cast<std::uint64_t>(exponent + (is_long ? low_bits : 0) + 63 - shift + 1022);
  const std::uint64_t bits = high == 0 ? 0 : (biased << 52) + (((leading >> 10) + 1) >> 1);
  return std::bit_cast<double>(bits | std::uint64_t{!negative} << 63);
}

/// What an entry of C gains: minus the product whose residues are `residue(plane)`, by the Chinese remainder theorem,
/// times two powers of two. It takes no FP64 instruction, since those wait for as long as the tensor cores are busy.
template <class R, int Parts, class Residue>
GETRF_HOST_DEVICE Entry<double, Parts> increment(Residue residue, double row_unit, double column_unit) {
  using M = Moduli<R, Parts>;
  static constexpr M m = moduli<R, Parts>;
  const auto exponent_of = [](double unit) { return static_cast<int>(std::bit_cast<int64_t>(unit) >> 52) - 1023; };
  Entry<double, Parts> result{};
  GETRF_UNROLL
  for (int part = 0; part < Parts; ++part) {
    const auto byte = [&](int l) -> unsigned {
      if (Parts == 1 || l == M::count) return l < M::count ? residue(l) : 0;
      const unsigned p = m.modulus[l].p;
      const unsigned x = residue(2 * l) + (part == 0 ? residue(2 * l + 1) : p - residue(2 * l + 1));
      return std::min(x, x - p);
    };
    unsigned sums[M::digits] = {};
    GETRF_UNROLL
    for (int l = 0; l < M::count; l += 4) {
      const unsigned four = pack(byte(l), byte(l + 1), byte(l + 2), byte(l + 3));
      GETRF_UNROLL
      for (int d = 0; d < M::digits; ++d) sums[d] = add_digit_products(m.basis[l / 4][part][d], four, sums[d]);
    }
    const unsigned* const last = sums + M::digits - 1;
    // The product is at most 0.499 P, so a rough quotient finds the nearest multiple of P.
    const unsigned leading = (last[0] << (16 - m.leading_shift)) + ((last[-1] + (last[-2] >> 16)) >> m.leading_shift);
    const unsigned wraps = (static_cast<unsigned>(std::uint64_t{leading} * m.reciprocal >> 32) + 0x8000) >> 16;
    // Digits that are two apart do not overlap.
    typename M::Whole alternate[2] = {};
    GETRF_UNROLL
    for (int d = 0; d < M::digits; ++d)
      alternate[d % 2] |= typename M::Whole{sums[d] + wraps * m.negated_product[d]} << 32 * (d / 2);
    const typename M::Whole whole = alternate[0] + (alternate[1] << 16);
    result.part[part] = negated_double(whole, exponent_of(row_unit) + exponent_of(column_unit));
  }
  return result;
}

template <class R, int Parts>
GETRF_HOST_DEVICE Entry<R, Parts> incremented(Entry<R, Parts> c, Entry<double, Parts> by) {
  GETRF_UNROLL
  for (int part = 0; part < Parts; ++part) c.part[part] = static_cast<R>(c.part[part] + by.part[part]);
  return c;
}

}  // namespace getrf::kernels::integer
