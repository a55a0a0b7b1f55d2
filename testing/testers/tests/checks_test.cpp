// The checks pass right results and fail wrong ones, and the test matrices are what their names say.
#include <gmock/gmock.h>

#include <numeric>

#include "testing/testers/check.hpp"
#include "testing/testers/generate.hpp"
#include "testing/testers/host_blas.hpp"
#include "testing/testers/measures.hpp"
#include "testing/testers/solver_checks.hpp"

namespace getrf::testers {
namespace {

using ::testing::HasSubstr;
using Complex = std::complex<double>;

/// A matrix with its factors and a solution, all from LAPACK.
template <class T>
struct Solved {
  Solved(const char* kind, Size size, int64_t nrhs = 0)
      : source(generate<T>(parse_matrix_kind(kind), size)), storage(size.m * (size.n + nrhs)) {
    factors.lu = {storage.data(), size.m, size.n, size.m};
    factors.pivots.resize(std::min(size.m, size.n));
    fill(source, factors.lu);
    factors.info = HostBlas<T>::getrf(factors.lu, factors.pivots);
    if (nrhs == 0) return;
    factors.solution = {generate<T>({}, {size.m, nrhs}, Seed::right_side), factors.lu.block(0, size.n, size.m, nrhs)};
    fill(factors.solution->b, factors.x());
    HostBlas<T>::getrs(factors.lu, factors.pivots, factors.x());
  }

  [[nodiscard]] Verdict check(Check kind, double tolerance = 30) const {
    return check_factors(source, factors, kind, tolerance);
  }
  [[nodiscard]] int checks_passed() const { return check(Check::factorization).ok + check(Check::solve).ok; }

  Source<T> source;
  std::vector<T> storage;
  Factors<T> factors;
};

TEST(Checks, PassRightFactorsOfEveryShapeAndScale) {
  for (const char* kind : {"rand", "randn_ufl", "rands_ofl", "svd_geo", "zero", "ones", "jordan"}) {
    for (const Size size : {Size{1, 1}, {70, 70}, {90, 7}, {7, 600}}) {
      SCOPED_TRACE(::testing::Message() << kind << ' ' << size.m << ' ' << size.n);
      EXPECT_EQ(Solved<float>(kind, size).checks_passed(), 2);
      EXPECT_EQ(Solved<Complex>(kind, size).checks_passed(), 2);
    }
  }
}

TEST(Checks, OfGesvxSeeAWrongSolutionBoundOrScale) {
  Solved<Complex> solved("rands", {40, 40}, 2);
  Factors<Complex>& factors = solved.factors;
  factors.solution->exact = factors.solution->b;
  factors.solution->b = right_sides_for(solved.source, factors.solution->exact);
  fill(factors.solution->exact, factors.x());
  factors.x()(3, 1) += 1e-15;
  const Report<Complex> right{0, 1e-3, 1, {0, 1e-13}, {0, 0}, std::vector(40, 1.0), std::vector(40, 1.0)};
  const auto note = [&] {
    const Verdict verdict = check_gesvx(solved.source, factors, Check::solve, 30);
    factors.report = right;
    return verdict.ok ? "ok" : verdict.note;
  };
  factors.report = right;
  EXPECT_EQ(note(), "ok");
  factors.report.ferr[1] = 1e-16;
  EXPECT_THAT(note(), HasSubstr("column 1: ferr"));
  factors.report.berr[0] = 1e-13;
  EXPECT_THAT(note(), HasSubstr("column 0: berr"));
  factors.report.row_scales[7] = 2;
  EXPECT_THAT(note(), HasSubstr("factors are wrong"));
  factors.x()(3, 1) += 1e-12;
  EXPECT_THAT(note(), HasSubstr("backward error is too large"));
}

TEST(Checks, OfMixedPrecisionSeeAChangedMatrixAndAnUnrefinedSolution) {
  Solved<double> solved("rands", {100, 100}, 2);
  const auto passes = [&](int64_t iter) {
    solved.factors.report.iter = iter;
    return check_mixed(solved.source, solved.factors, Check::solve, 30).ok;
  };
  EXPECT_TRUE(passes(-31));
  EXPECT_FALSE(passes(2));
  fill(solved.source, solved.factors.lu);
  EXPECT_FALSE(passes(-31));
  EXPECT_TRUE(passes(2));
  solved.factors.x()(5, 1) += 1e-11;
  EXPECT_FALSE(passes(2));
}

TEST(Checks, OnlyTheComponentwiseOneSeesThatASmallEntryIsWrong) {
  for (const char* kind : {"rand_ufl", "zero", "lognormal", "helmholtz2", "gaussnarrow", "chebyshev"}) {
    EXPECT_TRUE(Solved<float>(kind, {90, 70}).check(Check::componentwise).ok) << kind;
    EXPECT_TRUE(Solved<Complex>(kind, {70, 90}).check(Check::componentwise).ok) << kind;
  }
  Solved<double> solved("gaussnarrow", {200, 200});
  double& entry = solved.factors.lu(30, 0);
  ASSERT_GT(entry, 0);
  entry *= 2;
  EXPECT_EQ(solved.checks_passed(), 2);
  EXPECT_FALSE(solved.check(Check::componentwise).ok);
}

/// Swaps the real and the imaginary parts, up to a sign.
template <class T>
void multiply_by_i(Solved<T>& solved) {
  const Matrix<T> lu = solved.factors.lu;
  for (int64_t j = 0; j < lu.n; ++j) {
    for (int64_t i = 0; i <= j; ++i) lu(i, j) *= T(0, 1);
  }
  solved.source.write_column = [plain = solved.source.write_column](int64_t j, std::span<Complex> column) {
    plain(j, column);
    for (Complex& entry : column) entry *= Complex(0, 1);
  };
}

template <class T>
void expect_a_wrong_small_part_is_seen(const char* kind) {
  for (const bool real_is_small : {false, true}) {
    for (const Size at : {Size{3, 30}, {30, 3}, {20, 20}}) {
      SCOPED_TRACE(::testing::Message() << kind << ' ' << sizeof(T) << ' ' << real_is_small << ' ' << at.m);
      Solved<T> solved(kind, {40, 40});
      if (real_is_small) multiply_by_i(solved);
      EXPECT_TRUE(solved.check(Check::componentwise).ok);
      T& entry = solved.factors.lu(at.m, at.n);
      entry = real_is_small && at.m <= at.n ? T(0, entry.imag()) : T(entry.real(), 0);
      EXPECT_EQ(solved.checks_passed(), 2);
      EXPECT_FALSE(solved.check(Check::componentwise).ok);
    }
  }
}

TEST(Checks, TheComponentwiseOneSeesThatASmallPartIsWrong) {
  for (const char* kind : {"complexstep", "damped"}) {
    expect_a_wrong_small_part_is_seen<std::complex<float>>(kind);
    expect_a_wrong_small_part_is_seen<Complex>(kind);
  }
}

TEST(Checks, TheComponentwiseOneAllowsForASmallPartThatUnderflows) {
  for (const char* kind : {"complexstep_ufl", "complexstep_ofl", "damped_ufl", "damped_ofl"}) {
    EXPECT_TRUE(Solved<std::complex<float>>(kind, {60, 40}).check(Check::componentwise).ok) << kind;
    EXPECT_TRUE(Solved<Complex>(kind, {60, 40}).check(Check::componentwise).ok) << kind;
  }
}

TEST(Checks, OneDroppedSwapFails) {
  constexpr int64_t n = 1600;
  Solved<float> solved("rand", {n, n});
  ASSERT_EQ(solved.checks_passed(), 2);
  for (int64_t i : {int64_t{0}, n / 2, n - 10}) {
    while (solved.factors.pivots.at(i) == i + 1) ++i;
    const int64_t right = std::exchange(solved.factors.pivots[i], i + 1);
    const Verdict verdict = solved.check(Check::solve);
    EXPECT_LT(verdict.error, 30 * unit_roundoff<float>) << "the residual alone would have passed";
    EXPECT_FALSE(verdict.ok);
    EXPECT_THAT(verdict.note, HasSubstr("PAv"));
    if (i == 0) {
      EXPECT_FALSE(solved.check(Check::factorization).ok);
    }
    solved.factors.pivots[i] = right;
  }
}

TEST(Checks, TheErrorIsTheFormula) {
  Solved<double> solved("identity", {100, 100});
  solved.factors.lu(3, 50) = 0.5;
  EXPECT_DOUBLE_EQ(solved.check(Check::factorization).error, 0.5 / (100 * 10));
}

TEST(Checks, OneWrongEntryFailsAtAnyScale) {
  for (const char* kind : {"rands", "rands_ufl", "rands_ofl"}) {
    for (const double factor :
         {1 + 1e-7, std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::infinity()}) {
      for (const Size entry : {Size{0, 39}, {39, 0}, {39, 39}}) {
        Solved<Complex> solved(kind, {40, 40});
        solved.factors.lu(entry.m, entry.n) *= factor;
        EXPECT_EQ(solved.checks_passed(), 0) << kind << ' ' << factor << ' ' << entry.m << ' ' << entry.n;
      }
    }
  }
}

TEST(Checks, WrongPivotsAndInfoFail) {
  Solved<double> solved("ones", {5, 5});
  ASSERT_EQ(solved.factors.info, 2);
  solved.factors.info = 0;
  EXPECT_THAT(solved.check(Check::solve).note, HasSubstr("info is 0"));
  solved.factors.info = 2;
  for (const int64_t pivot : {0, 2, 6}) {
    solved.factors.pivots[2] = pivot;
    EXPECT_EQ(solved.check(Check::solve).note, "a pivot is out of range");
  }
}

TEST(Checks, ExactFactorsWithAPoorPivotFail) {
  const Source<double> column{2, 1,
                              [](int64_t, std::span<double> entries) { std::iota(entries.begin(), entries.end(), 1); }};
  std::array<double, 2> lu = {1, 2};
  const Verdict verdict = check_factors<double>(column, {{lu.data(), 2, 1, 2}, {1}, 0, {}}, Check::factorization, 30);
  EXPECT_EQ(verdict.error, 0);
  EXPECT_FALSE(verdict.ok);
}

TEST(Checks, OneWrongColumnOfASolutionFails) {
  for (const int64_t nrhs : {1, 9}) {
    Solved<float> solved("rands", {1100, 1100}, nrhs);
    ASSERT_TRUE(solved.check(Check::solve).ok);
    solved.factors.x()(2, nrhs - 1) = 0;
    EXPECT_LT(solved.check(Check::solve).error, 30 * unit_roundoff<float>) << "the residual alone would have passed";
    EXPECT_FALSE(solved.check(Check::solve).ok);
    for (const float entry : {0.0F, std::numeric_limits<float>::quiet_NaN()}) {
      std::fill_n(solved.factors.x().column(nrhs - 1), 1100, entry);
      EXPECT_FALSE(solved.check(Check::solve).ok);
    }
  }
}

TEST(Checks, ARightSolutionWithWrongFactorsFails) {
  Solved<Complex> solved("rand", {30, 30}, 5);
  ASSERT_EQ(solved.checks_passed(), 2);
  solved.factors.lu(20, 10) += 1e-6;
  EXPECT_EQ(solved.checks_passed(), 0);
}

TEST(Measures, NothingThatIsNotFinitePassesALimit) {
  using Vector = std::vector<double>;
  const Vector ones{1, 1};
  const std::vector<int64_t> order{0, 1};
  for (const double bad : {std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::infinity()}) {
    for (const Vector& spoiled : {Vector{bad, 1}, Vector{1, bad}}) {
      EXPECT_FALSE(probe_error(order, spoiled, ones) < 1);
      EXPECT_FALSE(probe_error(order, ones, spoiled) < 1);
      for (const Norm kind : {Norm::one, Norm::two, Norm::infinity}) {
        EXPECT_FALSE(normwise_error(kind, bad, ones, Vector(ones), ones) < 1);
        EXPECT_FALSE(normwise_error(kind, 1, spoiled, Vector(ones), ones) < 1);
        EXPECT_FALSE(normwise_error(kind, 1, ones, Vector(spoiled), ones) < 1);
      }
      std::vector<ProductEntry> ax(2);
      for (const int i : {0, 1}) ax[i].add(1.0, spoiled[i]);
      const auto [normwise, componentwise, of_parts] = backward_errors<double>(1, spoiled, ax, ones);
      EXPECT_FALSE(normwise < 1 || componentwise < 1 || of_parts < 1);
    }
  }
}

TEST(Measures, OfASolutionAreTheFormulas) {
  const std::vector<Complex> x{{3, 4}};
  const std::vector<Complex> b{{2, 11}};
  std::vector<ProductEntry> ax(1);
  ax[0].add(Complex(2, 1), x[0]);
  ax[0].value += 1;
  const auto [normwise, componentwise, of_parts] = backward_errors<Complex>(3, x, ax, b);
  EXPECT_DOUBLE_EQ(normwise, 1.0 / (3 * 7));
  EXPECT_DOUBLE_EQ(componentwise, 1.0 / (3 * 7 + 13));
  EXPECT_DOUBLE_EQ(of_parts, 1.0 / (6 + 4 + 2));
}

TEST(Matrices, HaveTheirSpectra) {
  // The determinant is the product of the singular values. The default condition number is 2^26.
  const double decades = 26 * std::log10(2);
  const std::pair<const char*, double> cases[] = {{"svd_geo", -10.5 * decades},
                                                  {"diag_geo", -10.5 * decades},
                                                  {"heev_rgeo", -10.5 * decades},
                                                  {"svd_cluster0", -20 * decades},
                                                  {"svd_cluster1", -decades},
                                                  {"jordan", 0},
                                                  {"identity_ufl", -21 * 970 * std::log10(2)}};
  for (const auto& [kind, expected] : cases)
    EXPECT_NEAR(log10_determinant(Solved<Complex>(kind, {21, 21}).factors.lu), expected, 1e-6) << kind;
}

TEST(Matrices, AComplexStepAndDampingAreFarBelowTheRoundoff) {
  const auto entry = []<class T>(T, const char* kind, Size at) {
    std::array<Complex, 9> column;
    generate<T>(parse_matrix_kind(kind), {9, 9}).write_column(at.n, column);
    return column.at(at.m);
  };
  const auto expect_step = [&](auto precision, double step) {
    const Complex normal = entry(precision, "randn", {2, 5});
    EXPECT_EQ(entry(precision, "complexstep", {2, 5}), Complex(normal.real(), step * normal.imag()));
    EXPECT_EQ(entry(precision, "damped", {2, 5}), entry(precision, "damped", {5, 2}).real());
    EXPECT_EQ(entry(precision, "damped", {4, 4}).imag(), step);
  };
  expect_step(std::complex<float>(), 1e-10);
  expect_step(Complex(), 1e-20);
}

TEST(Matrices, DominantOnesNeedNoPivoting) {
  EXPECT_THAT(Solved<Complex>("randn_dominant", {6, 6}).factors.pivots, ::testing::ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Matrices, TheRightSideIsNotTheFirstColumn) {
  EXPECT_NE(gaussian_columns<double>(5, 1, Seed::right_side), gaussian_columns<double>(5, 1, Seed::matrix));
}

TEST(Flops, FollowTheFormula) {
  const double k = 30;
  EXPECT_DOUBLE_EQ(getrf_flops<double>(30, 100), 100 * k * k - k * k * k / 3 - k * k / 2 + 5 * k / 6);
  EXPECT_DOUBLE_EQ(getrf_flops<float>(100, 30), getrf_flops<double>(30, 100));
  EXPECT_DOUBLE_EQ(getrf_flops<Complex>(2, 2), 6 * 4 + 2 * 1);
  EXPECT_DOUBLE_EQ(getrs_flops<Complex>(10, 3), 6 * 300 + 2 * 270);
}

}  // namespace
}  // namespace getrf::testers
