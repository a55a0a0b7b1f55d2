// What a floating-point product keeps, an integer one keeps too. Seeded searches over structured operands.
#include <cmath>

#include "testing/unit/integer/fixture.hpp"

namespace getrf::testing {
namespace {

class IntegerProperties : public IntegerProductTest {
 public:
  static constexpr int trials = 600;

  double uniform() { return static_cast<double>(draw(random, 1, int64_t{1} << 53)) * 0x1p-53; }
  double sign() { return draw(random, 0, 1) == 0 ? 1 : -1; }
  double power_of_two(int64_t least, int64_t most) {
    return std::ldexp(1, static_cast<int>(draw(random, least, most)));
  }

  template <class T>
  Operands<T> small_operands(int64_t largest_side) {
    const int64_t deepest = std::array{3, 20, 700}.at(draw(random, 0, 2));
    return operands<T>(draw(random, 1, largest_side), draw(random, 1, largest_side), draw(random, 1, deepest));
  }

  /// Draws a range of sizes, a pattern of zeros and of signs, and a size for each part, and then the entries.
  template <class T>
  void fill_structured(PaddedMatrix<T>& x, bool with_zeros) {
    const int64_t range = std::array{0, 0, 4, 30}.at(draw(random, 0, 3));
    const int64_t pattern = with_zeros ? draw(random, 0, 5) : 0;
    const bool one_sign = draw(random, 0, 1) == 0;
    std::array<double, 2> parts{1, 1};
    if (is_complex<T>) parts.at(draw(random, 0, 1)) = std::array{1.0, 1.0, 0.0, 1e-2, 1e-9}.at(draw(random, 0, 4));
    for_each_entry(x, [&](T& entry, int64_t i, int64_t j) {
      const bool zero =
          (pattern == 1 && draw(random, 0, 3) > 0) || (pattern == 2 && i > j) || (pattern == 3 && (i + j) % 2 == 0);
      const double size = zero ? 0 : power_of_two(-range, 0);
      const auto part = [&](int which) { return size * parts.at(which) * uniform() * (one_sign ? 1 : sign()); };
      const double real = part(0);
      entry = make_scalar<T>(real, part(1));
    });
  }

  template <class T>
  Operands<T> structured(bool with_zeros) {
    Operands<T> x = small_operands<T>(6);
    for (PaddedMatrix<T>* matrix : {&x.a, &x.b, &x.c}) fill_structured(*matrix, with_zeros);
    return x;
  }

  /// A search says something about integer products only if the guard accepts many of its cases.
  void count_if_accepted() { accepted += stream->take_integer_multiplies() > 0 ? 1 : 0; }

  int accepted = 0;
};

/// The bound of each part implies that its sign is right where all its terms have one, and that zeros stay zeros.
TEST_P(IntegerProperties, EachPartKeepsItsBound) {
  in_precision([&]<class T>(T) {
    for (int trial = 0; trial < trials && !HasFailure(); ++trial) {
      Operands<T> x = structured<T>(true);
      PaddedMatrix<T> result = multiply(x, {.by_column = trial % 2 == 0});
      count_if_accepted();
      const double roundoffs = std::min<double>(2 * x.a.view().n + 2, 32);
      for_each_entry(result, [&](T entry, int64_t i, int64_t j) {
        const ExactEntry exact(x, i, j);
        EXPECT_TRUE(exact.is_near(entry, roundoffs, 700 * std::numeric_limits<Real<T>>::denorm_min()))
            << "trial " << trial << ": " << entry << ", not " << exact.value;
      });
    }
    EXPECT_GT(accepted, trials / 4);
  });
}

TEST_P(IntegerProperties, ResultsThatFloatingPointGetsExactlyAreExact) {
  in_precision([&]<class T>(T) {
    constexpr int digits = std::numeric_limits<Real<T>>::digits;
    for (int trial = 0; trial < 4 * trials && !HasFailure(); ++trial) {
      // Whole numbers whose terms add up to less than 2^digits. A huge entry may meet a zero.
      Operands<T> x = operands<T>(1, 1, draw(random, 1, 4));
      const auto whole = [&](int64_t bits) {
        const auto part = [&] { return sign() * static_cast<double>(draw(random, 0, int64_t{1} << bits)); };
        const double real = part();
        return make_scalar<T>(real, part());
      };
      const int64_t k = x.a.view().n;
      const int64_t product_bits = digits - (k == 1 ? 0 : 3) - (is_complex<T> ? 1 : 0);
      for (int64_t h = 0; h < k; ++h) {
        const int64_t bits = draw(random, 0, product_bits);
        x.a(0, h) = whole(bits);
        x.b(h, 0) = whole(product_bits - bits);
        if (draw(random, 0, 2) > 0) continue;
        x.a(0, h) = make_scalar<T>(power_of_two(0, digits + 12), 0);
        x.b(h, 0) = 0;
        if (draw(random, 0, 1) == 0) std::swap(x.a(0, h), x.b(h, 0));
      }
      x.c(0, 0) = k == 1 ? T(0) : whole(digits - 1);
      const T result = multiply(x)(0, 0);
      count_if_accepted();
      const ExactEntry exact(x, 0, 0);
      EXPECT_TRUE(exact.is_near(result, 0))
          << "trial " << trial << ": off by " << ExactEntry::Long(result) - exact.value;
    }
    EXPECT_GT(accepted, trials);
  });
}

TEST_P(IntegerProperties, PowersOfTwoSignsAndConjugatesChangeNoOtherBit) {
  in_precision([&]<class T>(T) {
    for (int trial = 0; trial < trials && !HasFailure(); ++trial) {
      // With zeros in the operands, a scaling of the inner index may change the balance.
      const bool with_zeros = trial % 2 == 0;
      const IntegerProduct how{.by_column = trial % 3 == 0};
      Operands<T> x = structured<T>(with_zeros);
      PaddedMatrix<T> expected = multiply(x, how);
      if (stream->take_integer_multiplies() < x.c.view().m * x.c.view().n * x.a.view().n) continue;
      const auto factors = [&](int64_t count, int64_t range) {
        std::vector<Real<T>> all(count);
        for (Real<T>& one : all) one = static_cast<Real<T>>(sign() * power_of_two(-range / 2, range));
        return all;
      };
      const auto rows = factors(x.c.view().m, 15);
      const auto columns = factors(x.c.view().n, 15);
      const auto inner = factors(x.a.view().n, with_zeros ? 0 : 15);
      const auto scale = [&](T& entry, Real<T> factor) {
        entry = make_scalar<T>(std::real(entry), trial % 5 == 0 ? -std::imag(entry) : std::imag(entry)) * factor;
      };
      for_each_entry(x.a, [&](T& entry, int64_t i, int64_t h) { scale(entry, rows[i] * inner[h]); });
      for_each_entry(x.b, [&](T& entry, int64_t h, int64_t j) { scale(entry, columns[j] / inner[h]); });
      for (PaddedMatrix<T>* c : {&x.c, &expected})
        for_each_entry(*c, [&](T& entry, int64_t i, int64_t j) { scale(entry, rows[i] * columns[j]); });
      EXPECT_TRUE(matches<T>(multiply(x, how).view(), expected.view())) << "trial " << trial;
      count_if_accepted();
    }
    EXPECT_GT(accepted, trials / 4);
  });
}

GETRF_TEST_ON_EVERY_TARGET(IntegerProperties);

}  // namespace
}  // namespace getrf::testing
