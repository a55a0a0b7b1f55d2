// What stands behind the drop-in's gesvx, on every route. LAPACK's own test programs check its whole contract.
#include "api/for_lapack.hpp"
#include "testing/unit/systems/systems.hpp"

namespace getrf::testing {
namespace {

class Gesvx : public Fixture {
 protected:
  /// Factors `a`, unless `fact` is F.
  Int gesvx(char fact, char trans) {
    const Int n = a.n;
    lu.resize(a.elements.size());
    ipiv.resize(n), r.resize(n), c.resize(n);
    x = {n, 1};
    return getrf_private_zgesvx(fact, trans, n, 1, &a(0, 0), n, lu.data(), n, ipiv.data(), &equed, r.data(), c.data(),
                                &b(0, 0), n, &x(0, 0), n, &rcond, &ferr, &berr, &growth, &info);
  }

  Matrix a, b, x;
  std::vector<Scalar> lu;
  std::vector<Int> ipiv;
  std::vector<double> r, c;
  char equed = '?';
  double rcond = -1, ferr = -1, berr = -1, growth = -1;
};

TEST_P(Gesvx, WarnsOfADiagonalThatWasNotEquilibrated) {
  for (const char fact : {'N', 'e'}) {
    a = from_rows({{1, 0}, {0, 0x1p-70}});
    b = from_rows({{1}, {0x1p-70}});
    EXPECT_EQ(gesvx(fact, 'N'), fact == 'N' ? 3 : 0);
    EXPECT_EQ(x, filled(2, 1, 1));
    EXPECT_EQ(equed, fact == 'N' ? 'N' : 'R');
    EXPECT_DOUBLE_EQ(rcond, fact == 'N' ? 0x1p-70 : 1);
  }
}

TEST_P(Gesvx, WarnsOfANan) {
  a = from_rows({{not_a_number, 2}, {3, 4}});
  b = filled(2, 1, 1);
  EXPECT_EQ(gesvx('N', 'N'), 3);
}

TEST_P(Gesvx, BoundsTheErrorOfASolutionThatUnderflows) {
  // x is 4/3 of the least subnormal number, which leaves an error of a third; or it is far below that.
  for (const auto& [right_side, error] : {std::pair(0x1p-72, 0.33), {0x1p-200, 1e300}}) {
    for (const char fact : {'N', 'E'}) {
      a = from_rows({{3 * 0x1p1000}});
      b = from_rows({{right_side}});
      ASSERT_EQ(gesvx(fact, 'N'), 0);
      EXPECT_GE(ferr, error) << fact;
    }
    a = from_rows({{3 * 0x1p1000}});
    b = from_rows({{right_side}});
    ASSERT_EQ(getrf_private_zgerfs('N', 1, 1, &a(0, 0), 1, &a(0, 0), 1, ipiv.data(), &b(0, 0), 1, &x(0, 0), 1, &ferr,
                                   &berr, &info),
              0);
    EXPECT_GE(ferr, error);
  }
}

TEST_P(Gesvx, EquilibrationKeepsTheDigitsOfASubnormalRightSide) {
  constexpr double subnormal = 1e-320;
  const long double determinant = 0.7 * 0.9e-20L - 0.3e-20L * 1.7e-3;
  const auto exact = static_cast<double>(-1.7e-3 / determinant * subnormal);
  a = from_rows({{0.7, 0.3e-20}, {1.7e-3, 0.9e-20}});
  b = from_rows({{subnormal}, {0}});
  ASSERT_EQ(gesvx('E', 'N'), 0);
  EXPECT_NEAR(x(1, 0).real() / exact, 1, 1e-14);
  EXPECT_GE(ferr, std::abs(x(1, 0).real() / exact - 1));
}

TEST_P(Gesvx, KeepsAComplexStep) {
  for (const char fact : {'N', 'E'}) {
    for (const double step : {1e-10, 1e-30, 1e-290}) {
      a = from_rows({{2e-6, 1e-6}, {1, 3}});
      a(1, 0) += Scalar(0, step);
      b = from_rows({{3e-6}, {4}});
      ASSERT_EQ(gesvx(fact, 'N'), 0);
      EXPECT_NEAR(x(0, 0).imag() / step, 0.2, 1e-14) << fact << step;
      EXPECT_NEAR(x(1, 0).imag() / step, -0.4, 1e-14) << fact << step;
    }
  }
}

TEST_P(Gesvx, LeavesTheScaledOperandsOnEveryRoute) {
  constexpr Int n = 120;
  const Matrix original = with_graded_rows(transposed(with_graded_rows(random(n, n), 1)), 2);
  const Matrix right_side = random(n, 1, 2);
  constexpr int64_t one_and_a_half = int64_t{n} * n * 24;
  for (const auto& [least, cap] : {std::pair<int64_t, int64_t>{0, 0}, {n + 1, 0}, {0, one_and_a_half}}) {
    settings().offload_min = least;
    settings().max_device_memory = cap;
    a = original;
    b = right_side;
    ASSERT_EQ(gesvx('E', 'C'), 0) << getrf_last_error();
    if (cap == 0 || !is_on(Machine::Kind::host)) {
      EXPECT_EQ(last_path().route, least == 0 && cap == 0 ? Route::offload : Route::cpu);
    }
    ASSERT_EQ(equed, 'B');
    EXPECT_DOUBLE_EQ(a(n - 1, 7).real(), original(n - 1, 7).real() * r[n - 1] * c[7]);
    EXPECT_EQ(b(7, 0), right_side(7, 0) * c[7]);
    EXPECT_TRUE(is_lu(precision(), a, {{n, n, lu}, ipiv}));
    EXPECT_LT(backward_errors('C', original, x, right_side).componentwise, 8 * precision().roundoff);
    EXPECT_TRUE(rcond > 1e-8 && growth > 0.01 && ferr < 1e-8) << rcond << ' ' << growth << ' ' << ferr;

    b = right_side;
    ASSERT_EQ(gesvx('F', 'N'), 0) << getrf_last_error();
    EXPECT_LT(backward_errors('N', original, x, right_side).componentwise, 8 * precision().roundoff);
  }
  ipiv[5] = 0;
  EXPECT_EQ(gesvx('F', 'N'), -9);
}

RUN_ACROSS(precisions, Gesvx, one_of_each_kind, [](const Variant& v) { return v.precision->letter == 'z'; });

}  // namespace
}  // namespace getrf::testing
