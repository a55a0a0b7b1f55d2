// Whether the answers are as good as they say: equilibration, refinement, the condition number and the error bounds.
#include "testing/support/scaled_matrix.hpp"
#include "testing/unit/systems/systems.hpp"

namespace getrf::testing {
namespace {

double relative_error(const Matrix& x, const Matrix& exact, Int j) {
  double error = 0;
  double size = 0;
  for (Int i = 0; i < x.m; ++i) {
    error = std::max(error, std::abs(x(i, j) - exact(i, j)));
    size = std::max(size, std::abs(x(i, j)));
  }
  return error / size;
}

using Quality = Systems;
using LowerPrecision = Systems;

TEST_P(Quality, EquilibrationMendsTheConditionOfADiagonal) {
  const double tiny = std::ldexp(1, -70);
  for (const Int options : std::vector<int>{GETRF_EQUILIBRATE | GETRF_REFINE, GETRF_REFINE}) {
    ASSERT_EQ(create(from_rows({{1, 0}, {0, tiny}}), options), 0);
    EXPECT_EQ(solve(from_rows({{1}, {tiny}}), 'N', {}, true), filled(2, 1, 1));
    EXPECT_DOUBLE_EQ(rcond(), options == GETRF_REFINE ? tiny : 1);
    EXPECT_EQ(berr[0], 0);
    EXPECT_LT(ferr[0], 10 * precision().roundoff);
  }
}

TEST_P(Quality, EquilibrationKeepsTheInverseFromOverflowing) {
  const double huge = precision().single ? 0x1p70 : 0x1p520;
  ASSERT_EQ(create(from_rows({{huge, huge}, {0, 1 / huge}}), GETRF_EQUILIBRATE), 0);
  for (const Place place : {Place::host, Place::device})
    EXPECT_EQ(inverse(2, {place}), from_rows({{1 / huge, -huge}, {0, huge}}));
}

// A host matrix and several devices take solves with the identity, in place of getri.
TEST_P(Quality, TheInverseStaysInRangeHoweverRowsOrColumnsAreScaled) {
  set_nb(4);
  for (const ScaledMatrix& a : widely_scaled_matrices(precision(), 10)) {
    for (const auto& [place, ngpu] : {std::pair<Place, Int>{Place::device, 1}, {Place::host, 1}, {Place::device, 2}}) {
      ASSERT_EQ(create(a.matrix(), 0, {}, ngpu), 0);
      EXPECT_TRUE(a.has_inverse(precision(), inverse(10, {place}))) << ngpu;
    }
  }
}

TEST_P(Quality, TheBoundCoversTheErrorOfASolutionThatUnderflows) {
  const int least = precision().single ? -149 : -1074;
  const int lift = precision().single ? 110 : 990;
  const Matrix plain = from_rows({{3, 1}, {1, 4}});
  const std::array exact{2.0 / 11, 5.0 / 11};  // for b = (1, 2)
  for (const Int options : std::vector<int>{GETRF_REFINE, GETRF_REFINE | GETRF_EQUILIBRATE, GETRF_LOWER_PRECISION}) {
    for (const auto& [first_row, second_row] : {std::pair(lift, lift), {lift, lift - 30}, {60, 30}}) {
      ASSERT_EQ(create(scaled(plain, {first_row, second_row}, {0, 0}), options), 0);
      for (const int bits : {-10, 0, 2, 4, 12, 70}) {
        const int exponent = least + bits;
        const Matrix x = solve(scaled(from_rows({{1}, {2}}), {first_row, second_row}, {exponent}), 'N', {}, true);
        const auto entry = [&](Int i) { return std::ldexp(x(i, 0).real(), -exponent); };
        const double error =
            std::max(std::abs(entry(0) - exact[0]), std::abs(entry(1) - exact[1])) / std::max(entry(0), entry(1));
        EXPECT_GE(ferr[0], error) << options << ", rows " << second_row << ", bits " << bits;
        if (bits < 12) continue;
        EXPECT_LT(ferr[0], std::ldexp(32, -bits) + 100 * precision().roundoff) << options << ", bits " << bits;
      }
      solve(filled(2, 1, 0), 'N', {}, true);
      EXPECT_EQ(ferr[0], 0);
    }
  }
}

// Row scaling alone would make the second column subnormal, and the smaller b zero.
TEST_P(Quality, EquilibrationLosesNoDigitNearUnderflow) {
  const int half = precision().single ? 68 : 520;
  const double tiny = std::ldexp(1 + 0x1p-20, -half);
  ASSERT_EQ(
      create(from_rows({{std::ldexp(1, half), tiny}, {std::ldexp(1, half), -tiny}}), GETRF_EQUILIBRATE | GETRF_REFINE),
      0);
  for (const double x : {std::ldexp(1, half), 0x1p-30}) {
    EXPECT_TRUE(matches<Scalar>(solve(from_rows({{tiny * x}, {-tiny * x}})).view(), from_rows({{0}, {x}}).view(), 0,
                                4 * precision().roundoff))
        << x;
  }
}

// A small diagonal entry in a heavy row wins the search for a pivot, and wipes out the light rows.
TEST_P(Quality, ASparseJacobianWithRowsOverTwentyDecadesIsSolvedAndBounded) {
  constexpr Int n = 48;
  const double small = precision().single ? 0x1p-14 : 0x1p-40;
  Matrix a = filled(n, n, 0);
  for (Int i = 0; i < n; i += 2) {
    const double heavy = std::ldexp(1, 33 - static_cast<int>(i % 8));
    a(i, i) = small * heavy;
    a(i, i + 1) = 3 * heavy;
    a(i + 1, i) = 5 / heavy;
    a(i + 1, i + 1) = 7 / heavy;
    a(i + 1, (i + 7) % n) = 1 / heavy;
  }
  Matrix exact = integers(precision(), n, 1, 2);
  const Matrix b = product('N', a, exact);
  ASSERT_EQ(store(b, Place::host).fetch(), b);
  ASSERT_EQ(create(a, GETRF_EQUILIBRATE | GETRF_REFINE), 0);
  const Matrix x = solve(b, 'N', {}, true);
  EXPECT_LE(relative_error(x, exact, 0), ferr[0]);
  EXPECT_LT(ferr[0], 20 * n * precision().roundoff);
  EXPECT_GT(rcond(), 0.01);
  ASSERT_EQ(create(a), 0);
  EXPECT_LT(rcond(), precision().roundoff);
}

TEST_P(Quality, TheBoundsCoverTheErrorsAndAreNotFarAbove) {
  constexpr Int n = 30;
  const Matrix a = with_graded_rows(integers(precision(), n, n, 1), 2);
  set_nb(8);
  for (const auto& [options, ngpu] : {std::pair<Int, Int>{GETRF_REFINE, 1},
                                      {GETRF_REFINE | GETRF_EQUILIBRATE, 3},
                                      {GETRF_LOWER_PRECISION | GETRF_EQUILIBRATE, 1}}) {
    ASSERT_EQ(create(a, options, {}, ngpu), 0);
    for (const auto& [trans, nrhs] : {std::pair<char, Int>{'N', 1}, {'N', 5}, {'T', 2}, {'C', 5}}) {
      const Matrix exact = with_graded_rows(integers(precision(), n, nrhs, 2), trans == 'N' ? 0 : -2);
      const Matrix b = product(trans, a, exact);
      const Matrix inverse_of_a = solve(identity(n), trans);
      const Matrix x = solve(b, trans, {Place::host}, true);
      // What is estimated is near |inv(op(A))| (n + 1) eps |op(A)| |x|.
      const auto absolute = [](Matrix m) {
        for (Scalar& entry : m.elements) entry = std::abs(entry);
        return m;
      };
      const Matrix spread = product('N', absolute(inverse_of_a), product(trans, absolute(a), absolute(x)));
      for (Int j = 0; j < nrhs; ++j) {
        const double expected = (n + 1) * precision().roundoff *
                                max_magnitude<Scalar>(spread.view().columns({j, j + 1})) /
                                max_magnitude<Scalar>(absolute(x).view().columns({j, j + 1}));
        EXPECT_LE(relative_error(x, exact, j), ferr[j]) << options << trans << j;
        EXPECT_TRUE(ferr[j] > expected / 3 && ferr[j] < 4 * expected) << ferr[j] << " for " << expected;
        EXPECT_NEAR(berr[j], backward_errors(trans, a, x, b, j).componentwise, 3 * precision().roundoff);
        EXPECT_LT(berr[j], 4 * precision().roundoff);
      }
    }
  }
}

TEST_P(Quality, RefinementMendsPivotGrowthWhichIsReported) {
  const Int n = precision().single ? 14 : 40;
  Matrix a = identity(n);
  for (Int j = 0; j < n; ++j) {
    for (Int i = j + 1; i < n; ++i) a(i, j) = -1;
    a(j, n - 1) = 1;
  }
  const Matrix b = store(product('N', a, with_singular_values(precision(), geometric(n, 3))), Place::host).fetch();
  set_nb(4);
  ASSERT_EQ(create(a, 0, {}, 3), 0);
  EXPECT_DOUBLE_EQ(growth(), std::ldexp(1, 1 - static_cast<int>(n)));
  EXPECT_GT(backward_errors('N', a, solve(b), b).componentwise, 30 * precision().roundoff);
  ASSERT_EQ(create(a, GETRF_REFINE), 0);
  EXPECT_LT(backward_errors('N', a, solve(b), b).componentwise, 4 * precision().roundoff);
}

TEST_P(Quality, TheConditionNumberHoldsInBothNormsOnSeveralDevices) {
  Matrix a = random(25, 25);
  for (Int j = 0; j < 25; ++j) a(0, j) /= 64;
  set_nb(4);
  ASSERT_EQ(create(a), 0);
  const Matrix x = inverse(25);
  for (const auto& [options, ngpu] : {std::pair<Int, Int>{0, 1}, {0, 3}, {GETRF_LOWER_PRECISION, 2}}) {
    ASSERT_EQ(create(a, options, {}, ngpu), 0);
    for (const char norm : {'1', 'I'}) {
      const double ratio = rcond(norm) * norm_of(norm, a) * norm_of(norm, x);
      EXPECT_TRUE(ratio > 0.99 && ratio < 2) << ratio << norm;
    }
  }
}

TEST_P(LowerPrecision, ServesAWellConditionedMatrixWithItsBounds) {
  const Matrix a = with_singular_values(precision(), geometric(30, 1e3));
  const Matrix b = random(30, 3);
  ASSERT_EQ(create(a, GETRF_LOWER_PRECISION), 0);
  EXPECT_LT(backward_errors('T', a, solve(b, 'T', {}, true), b, 2).componentwise, 4 * precision().roundoff);
  EXPECT_TRUE(ferr[2] > 1e-15 && ferr[2] < 1e-10 && rcond() > 1e-5) << ferr[2];
  EXPECT_EQ(getrf_factors_in_lower_precision(factors), 1);
}

TEST_P(LowerPrecision, TakesNoOverflowForAccuracy) {
  ASSERT_EQ(create(from_rows({{1, 0.2}, {0.3, 1}}), GETRF_LOWER_PRECISION), 0);
  EXPECT_NEAR(solve(from_rows({{1.2e308}, {1.3e308}}))(0, 0).real() / 1e308, 1, 1e-15);
  ASSERT_EQ(create(from_rows({{3e38, 3e38}, {-3e38, 3e38}}), GETRF_LOWER_PRECISION), 0);
  EXPECT_DOUBLE_EQ(growth(), 0.5);
}

TEST_P(LowerPrecision, GivesWayWhereItWouldMislead) {
  const Matrix a = with_singular_values(precision(), geometric(30, 1e13));
  ASSERT_EQ(create(a), 0);
  const double expected = rcond();
  const auto determinant = slogdet();
  ASSERT_EQ(create(a, GETRF_LOWER_PRECISION), 0);
  EXPECT_EQ(getrf_factors_in_lower_precision(factors), 1);
  EXPECT_EQ(rcond(), expected);
  EXPECT_EQ(getrf_factors_in_lower_precision(factors), 0);
  ASSERT_EQ(create(a, GETRF_LOWER_PRECISION), 0);
  EXPECT_EQ(slogdet(), determinant);
  ASSERT_EQ(create(a, GETRF_LOWER_PRECISION), 0);
  const Matrix b = random(30, 2);
  EXPECT_LT(backward_errors('N', a, solve(b), b, 1).componentwise, 4 * precision().roundoff);
  // Beyond the range of single precision.
  ASSERT_EQ(create(from_rows({{0x1p200}}), GETRF_LOWER_PRECISION), 0);
  EXPECT_EQ(solve(from_rows({{1}}))(0, 0), 0x1p-200);
}

TEST_P(Quality, HostMatricesHaveAnInverseAndAConditionNumber) {
  const Matrix a = random(40, 40);
  const Factors f = factor_on_cpu(a);
  const int64_t bytes = int64_t{40} * 40 * static_cast<int64_t>(precision().size);
  for (const auto& [least, cap, route] :
       {std::tuple<int64_t, int64_t, Route>{0, 0, Route::offload}, {41, 0, Route::cpu}, {0, bytes / 8, Route::cpu}}) {
    if (cap > 0 && is_on(Machine::Kind::host)) continue;  // which works in place, whatever the cap
    settings().offload_min = least;
    settings().max_device_memory = cap;
    const StoredMatrix lu = store(f.lu, Place::host, awkward());
    const StoredMatrix estimate(*context, precision_named(precision().single ? 's' : 'd'), filled(1, 1, -1),
                                Place::host);
    ASSERT_EQ(CALL(gecon, 'I', 40, lu.data(), lu.ld, norm_of('I', a), estimate.data(), &info), 0) << getrf_last_error();
    EXPECT_EQ(last_path().route, route);
    std::vector<Int> bad = f.ipiv;
    bad[3] = 41;
    EXPECT_EQ(CALL(getri, 40, lu.data(), lu.ld, bad.data(), &info), -4);
    ASSERT_EQ(CALL(getri, 40, lu.data(), lu.ld, f.ipiv.data(), &info), 0) << getrf_last_error();
    EXPECT_EQ(last_path().route, route);
    EXPECT_TRUE(solves(precision(), 'N', a, lu.fetch(), identity(40)));
    const double ratio = estimate.fetch()(0, 0).real() * norm_of('I', a) * norm_of('I', lu.fetch());
    EXPECT_TRUE(ratio > 0.99 && ratio < 2) << ratio;
  }
}

RUN_ACROSS(modes, Quality, one_of_each_kind);
RUN_ACROSS(modes, LowerPrecision, one_of_each_kind, [](const Variant& v) { return !v.precision->single; });

using LargeSystems = Systems;

// Past every block of the kernels, and with |A| and the transposition in several pieces.
TEST_P(LargeSystems, AreSolvedAndBounded) {
  const Int n = precision().complex ? 2101 : 2903;
  const Matrix a = with_graded_rows(random(n, n), 1);
  ASSERT_EQ(create(a, GETRF_EQUILIBRATE | GETRF_LOWER_PRECISION, {Place::host, GETRF_ROW_MAJOR}), 0)
      << getrf_last_error();
  for (const auto& [trans, nrhs] : {std::pair<char, Int>{'N', 1}, {'C', 1}, {'T', 70}}) {
    const Matrix b = random(n, nrhs, 2);
    const double error = backward_errors(trans, a, solve(b, trans, {}, true), b, nrhs - 1).componentwise;
    EXPECT_LT(error, 8 * precision().roundoff) << trans;
    EXPECT_NEAR(berr.back(), error, 4 * precision().roundoff);
    EXPECT_TRUE(ferr.back() > precision().roundoff && ferr.back() < 1e10 * precision().roundoff) << ferr.back();
  }
}

RUN_ACROSS(precisions, LargeSystems, {cuda_machine}, [](const Variant& v) { return !v.precision->single; });

}  // namespace
}  // namespace getrf::testing
