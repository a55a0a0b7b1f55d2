// The moduli of an integer product in each precision, and the constants that follow from them.
#pragma once

#include <array>
#include <cstdint>

namespace getrf::kernels::integer {

inline constexpr int digit_bits = 40;  ///< a result is summed in digits, so that every sum is exact in a double

struct Modulus {
  int p = 0;
  float inverse = 0;          ///< a little above 1 / p
  unsigned byte_weights = 0;  ///< byte i is the residue of 256^i
};

/// For entries of `Parts` reals of type R. The product P of the moduli has twice the bits of R, and 11 to 15 more.
///
/// A complex entry has two residues for each modulus, of re + r im and of re - r im, where r^2 = -1. They multiply
/// separately, so that a complex product costs two real ones.
template <class R, int Parts>
struct Moduli {
  static constexpr bool single = sizeof(R) == sizeof(float);
  static constexpr int count = single ? 8 : Parts == 1 ? 15 : 16;
  static constexpr int planes = count * Parts;  ///< the residues of an entry
  static constexpr int words = single ? 1 : 2;  ///< of 32 bits, in a part of a rounded entry
  static constexpr int digits = single ? 2 : 3;

  Modulus modulus[count]{};
  unsigned byte_weights[count][Parts][words]{};  ///< as a Modulus has, but signed, and times r in the imaginary part
  double basis[count][Parts][digits]{};          ///< what a residue of 1 adds to each part of a result
  double product[digits]{};                      ///< P
  double inverse_product = 0;

  constexpr Moduli() {
    constexpr std::array<int, 16> coprime{256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199, 197};
    constexpr std::array<int, 16> with_root{241, 233, 229, 221, 205, 197, 193, 181,
                                            173, 157, 149, 137, 113, 109, 101, 97};
    const auto& values = Parts == 1 ? coprime : with_root;
    Wide all = 1;
    for (int l = 0; l < count; ++l) all *= values[l];
    split(all, product);
    inverse_product = 1 / static_cast<double>(all);
    for (int l = 0; l < count; ++l) {
      const int p = values[l];
      modulus[l] = {p, static_cast<float>((1 + 0x1p-23) / p), powers_of_256(1, p, 0)};
      int root = 1;
      while (Parts == 2 && (root * root + 1) % p != 0) ++root;
      for (int part = 0; part < Parts; ++part) {
        const int unit = part == 0 ? 1 : root;
        for (int word = 0; word < words; ++word)
          byte_weights[l][part][word] = powers_of_256(Wide(unit) << 32 * word, p, p / 2);
        // The sum of a complex entry's two residues is 2 re, and their difference is 2 r im.
        Wide multiple = all / p;
        while (multiple % p * Parts * unit % p != 1) multiple += all / p;
        split(multiple, basis[l][part]);
      }
    }
  }

 private:
  __extension__ typedef unsigned __int128 Wide;

  /// Byte i is the residue of 256^i x, from -below on.
  static constexpr unsigned powers_of_256(Wide x, int p, int below) {
    unsigned bytes = 0;
    for (int i = 0; i < 4; ++i) bytes |= (static_cast<unsigned>(((x << 8 * i) + below) % p - below) & 0xFF) << 8 * i;
    return bytes;
  }

  static constexpr void split(Wide x, double (&to)[digits]) {
    constexpr Wide mask = (Wide{1} << digit_bits) - 1;
    for (int d = 0; d < digits; ++d) to[d] = static_cast<double>(x & mask << d * digit_bits);
  }
};

template <class R, int Parts>
inline constexpr Moduli<R, Parts> moduli{};

}  // namespace getrf::kernels::integer
