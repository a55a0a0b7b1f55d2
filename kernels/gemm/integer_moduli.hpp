// The moduli of an integer product in each precision, and the constants that follow from them.
#pragma once

#include <array>
#include <cstdint>

namespace getrf::kernels::integer {

inline constexpr int limb_bits = 19;   ///< an operand is cut into limbs, so that its residue takes 32-bit arithmetic
inline constexpr int digit_bits = 40;  ///< a result is summed in digits, so that every sum is exact in a double
inline constexpr int reciprocal_bits = 37;

struct Modulus {
  int negated = 0;     ///< -p
  int reciprocal = 0;  ///< 2^reciprocal_bits / p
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
  static constexpr int limbs = single ? 2 : 3;
  static constexpr int digits = single ? 2 : 3;

  Modulus modulus[count]{};
  int limb_weight[count][Parts][limbs]{};  ///< the residue of a limb's unit, times r in the imaginary part
  double basis[count][Parts][digits]{};    ///< what a residue of 1 adds to each part of a result
  double product[digits]{};                ///< P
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
      modulus[l] = {-p, static_cast<int>(((std::int64_t{1} << reciprocal_bits) + p / 2) / p)};
      int root = 1;
      while (Parts == 2 && (root * root + 1) % p != 0) ++root;
      for (int part = 0; part < Parts; ++part) {
        const int unit = part == 0 ? 1 : root;
        for (int limb = 0; limb < limbs; ++limb) {
          limb_weight[l][part][limb] = static_cast<int>(((Wide(unit) << limb * limb_bits) + p / 2) % p) - p / 2;
        }
        // The sum of a complex entry's two residues is 2 re, and their difference is 2 r im.
        Wide multiple = all / p;
        while (multiple % p * Parts * unit % p != 1) multiple += all / p;
        split(multiple, basis[l][part]);
      }
    }
  }

 private:
  __extension__ typedef unsigned __int128 Wide;

  static constexpr void split(Wide x, double (&to)[digits]) {
    constexpr Wide mask = (Wide{1} << digit_bits) - 1;
    for (int d = 0; d < digits; ++d) to[d] = static_cast<double>(x & mask << d * digit_bits);
  }
};

template <class R, int Parts>
inline constexpr Moduli<R, Parts> moduli{};

}  // namespace getrf::kernels::integer
