// Factors, solutions and inverses with integer products keep the structure that native ones keep.
#include <cmath>

#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

class IntegerStructure : public Fixture {
 protected:
  void SetUp() override {
    Fixture::SetUp();
    if (!context) return;
    // Only a triangle above this order has an integer product within it.
    n = tuning::integer_trsm_grain + (is_on(Machine::Kind::cuda) ? 444 : 14);
    set_nb(is_on(Machine::Kind::cuda) ? 192 : 96);
    settings().math = lu::Math::integer;
  }

  /// Calls check() by default and in reproducible mode.
  void in_both_modes(const std::function<void()>& check) {
    for (const bool reproducible : {false, true}) {
      SCOPED_TRACE(reproducible ? "reproducible" : "default");
      settings().reproducible = reproducible;
      check();
    }
  }

  Factors factors_of(const Matrix& a) {
    return testing::factor(*context, {GetParam().machine, &precision(), &entry_named("gpu"), PanelPlace::gpu}, a);
  }

  Matrix solve(const Factors& factors, const Matrix& b, char trans = 'N') {
    const StoredMatrix lu = store(factors.lu, Place::device);
    const StoredMatrix x = store(b, Place::device);
    EXPECT_EQ(CALL(getrs_gpu, trans, n, b.n, lu.data(), lu.ld, factors.ipiv.data(), x.data(), x.ld, &info), 0);
    return x.fetch();
  }

  Matrix inverse(const Factors& factors) {
    const StoredMatrix lu = store(factors.lu, Place::device);
    EXPECT_EQ(CALL(getri_gpu, n, lu.data(), lu.ld, factors.ipiv.data(), &info), 0);
    return lu.fetch();
  }

  /// The matrix of change(entry, i, j).
  static Matrix mapped(Matrix a, const std::function<Scalar(Scalar, Int, Int)>& change) {
    for (Int j = 0; j < a.n; ++j) {
      for (Int i = 0; i < a.m; ++i) a(i, j) = change(a(i, j), i, j);
    }
    return a;
  }

  static Matrix real_random(Int rows, Int columns, uint64_t seed) {
    return mapped(random(rows, columns, seed), [](Scalar x, Int, Int) { return x.real(); });
  }

  Int n = 0;
};

TEST_P(IntegerStructure, ScalingColumnsByPowersOfTwoChangesNoOtherBit) {
  const auto grade = [](Int j) { return std::ldexp(1, static_cast<int>(j * 7 % 23 - 11)); };
  const Matrix a = random(n, n);
  const Matrix b = random(n, 5, 2);
  in_both_modes([&] {
    const Factors plain = factors_of(a);
    const Factors scaled = factors_of(mapped(a, [&](Scalar x, Int, Int j) { return x * grade(j); }));
    EXPECT_GT(last_path().integer_share, 0.9);
    EXPECT_EQ(scaled.ipiv, plain.ipiv);
    EXPECT_TRUE(scaled.lu == mapped(plain.lu, [&](Scalar x, Int i, Int j) { return i <= j ? x * grade(j) : x; }));
    EXPECT_TRUE(solve(scaled, mapped(b, [&](Scalar x, Int, Int j) { return x * grade(j); })) ==
                mapped(solve(plain, b), [&](Scalar x, Int i, Int j) { return x * grade(j) / grade(i); }));
    EXPECT_TRUE(solve(scaled, mapped(b, [&](Scalar x, Int i, Int) { return x * grade(i); }), 'T') ==
                solve(plain, b, 'T'));
  });
}

TEST_P(IntegerStructure, FactorsOfSmallIntegersComeOutExactly) {
  // The multipliers are 0 or 1/2 in magnitude, so no row is exchanged.
  const Matrix lu = mapped(real_random(n, n, 1), [](Scalar x, Int i, Int j) {
    return i == j ? 8 : i > j ? std::round(x.real()) / 2 : std::round(9 * x.real());
  });
  const Matrix a = product('N', mapped(lu, [](Scalar x, Int i, Int j) { return i == j  ? 1
                                                                               : i > j ? x
                                                                                       : 0; }),
                           mapped(lu, [](Scalar x, Int i, Int j) { return i <= j ? x : 0; }));
  in_both_modes([&] {
    EXPECT_TRUE(factors_of(a).lu == lu);
    EXPECT_GT(last_path().integer_share, 0.9);
  });
}

TEST_P(IntegerStructure, TheInverseOfAnMMatrixKeepsItsSignsAndItsZeros) {
  // The last states never lead to the first ones, and the rates differ by many orders of magnitude.
  const auto unreachable = [&](Int i, Int j) { return i >= n / 3 && j < n / 3; };
  const Matrix a = mapped(real_random(n, n, 1), [&](Scalar x, Int i, Int j) {
    return i == j ? static_cast<double>(n) : unreachable(i, j) ? 0 : -static_cast<float>(std::pow(x.real(), 8));
  });
  in_both_modes([&] {
    int64_t wrong = 0;
    mapped(inverse(factors_of(a)), [&](Scalar x, Int i, Int j) {
      wrong += (unreachable(i, j) ? x == 0.0 : x.real() > 0 && x.imag() == 0) ? 0 : 1;
      return x;
    });
    EXPECT_EQ(wrong, 0);
  });
}

RUN_ACROSS(precisions, IntegerStructure, {host_machine, cuda_machine});

class IntegerSmallParts : public IntegerStructure {
 protected:
  static double step() { return precision().single ? 0x1p-33 : 0x1p-66; }

  /// Of the imaginary parts, relative to the largest.
  static double imaginary_error(const Matrix& x, const Matrix& right) {
    const auto imaginary = [](Scalar entry, Int, Int) { return entry.imag(); };
    const Matrix error = mapped(x, [&](Scalar entry, Int i, Int j) { return (entry - right(i, j)).imag(); });
    return max_magnitude<Scalar>(error.view()) / max_magnitude<Scalar>(mapped(right, imaginary).view());
  }
};

TEST_P(IntegerSmallParts, AComplexStepGivesTheDerivative) {
  const Matrix real = mapped(real_random(n, n, 1), [&](Scalar x, Int i, Int j) { return i == j ? 32 : x; });
  const Matrix direction = real_random(n, n, 2);
  const Matrix a = mapped(real, [&](Scalar x, Int i, Int j) { return x + Scalar(0, step()) * direction(i, j); });
  const Matrix b = real_random(n, 3, 3);
  // inv(A + i h D) = inv(A) - i h inv(A) D inv(A), up to h^2
  settings().math = lu::Math::native;
  const Matrix y = inverse(factors_of(real));
  const Matrix right =
      mapped(product('N', y, product('N', direction, y)), [](Scalar x, Int, Int) { return x * Scalar(0, -step()); });
  const Factors native = factors_of(a);
  const double tolerance = 4 * imaginary_error(inverse(native), right);
  ASSERT_LT(tolerance, 1000 * precision().roundoff);
  settings().math = lu::Math::integer;
  in_both_modes([&] {
    const Factors factors = factors_of(a);
    EXPECT_LE(imaginary_error(inverse(factors), right), tolerance);
    for (const char trans : {'N', 'T', 'C'})
      EXPECT_LE(imaginary_error(solve(factors, b, trans), product(trans, right, b)), tolerance) << trans;
  });

  // Each of the three loses the derivative on its own, unless the guard stops it.
  settings().reproducible = false;
  settings().switches.guard = false;
  const Factors unguarded = factors_of(a);
  EXPECT_TRUE(is_lu(precision(), a, unguarded));
  EXPECT_GT(imaginary_error(inverse(native), right), 0.01);
  EXPECT_GT(imaginary_error(solve(native, b), product('N', right, b)), 0.01);
  settings().math = lu::Math::native;
  EXPECT_GT(imaginary_error(inverse(unguarded), right), 0.01);
}

TEST_P(IntegerSmallParts, AWeaklyDampedGreensFunctionKeepsItsSign) {
  const Matrix half = real_random(n, n, 1);
  const Matrix a =
      mapped(half, [&](Scalar x, Int i, Int j) { return (i < j ? half(j, i) : x) + Scalar(0, i == j ? step() : 0); });
  const Matrix v = real_random(n, 64, 2);
  in_both_modes([&] {
    const Matrix green = product('T', v, solve(factors_of(a), v));
    for (Int j = 0; j < v.n; ++j) EXPECT_LT(green(j, j).imag(), 0) << j;
  });
}

TEST_P(IntegerSmallParts, ARealMatrixStaysRealAndTakesIntegerProducts) {
  in_both_modes([&] {
    const Matrix lu = factors_of(real_random(n, n, 1)).lu;
    EXPECT_GT(last_path().integer_share, 0.9);
    EXPECT_TRUE(lu == mapped(lu, [](Scalar x, Int, Int) { return x.real(); }));
  });
}

RUN_ACROSS(precisions, IntegerSmallParts, {host_machine, cuda_machine},
           [](const Variant& v) { return v.precision->complex; });

}  // namespace
}  // namespace getrf::testing
