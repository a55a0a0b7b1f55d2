// dsgesv and zcgesv, on the host and on a device.
#include "testing/support/scaled_matrix.hpp"
#include "testing/unit/systems/systems.hpp"

namespace getrf::testing {
namespace {

class Mixed : public Systems {
 protected:
  /// Sets info, iter and `after`, and checks what must be unchanged.
  Matrix mixed(const Matrix& a, const Matrix& b, Place place = Place::device, const Storage& storage = {}) {
    const StoredMatrix sa = store(a, place, storage);
    const StoredMatrix sb = store(b, place, storage);
    const Matrix b_before = sb.fetch();
    const StoredMatrix sx = store(filled(b.m, b.n, not_a_number), place, storage);
    std::vector<Int> ipiv(a.n);
    const auto call = [&](auto routine) {
      routine(a.n, b.n, sa.data(), sa.ld, ipiv.data(), sb.data(), sb.ld, sx.data(), sx.ld, &iter, &info);
    };
    if (precision().complex) {
      call(place == Place::host ? getrf_zcgesv : getrf_zcgesv_gpu);
    } else {
      call(place == Place::host ? getrf_dsgesv : getrf_dsgesv_gpu);
    }
    route = last_path().route;
    after = {sa.fetch(), ipiv, info};
    EXPECT_TRUE(same_bits(without_exchanges(sb.fetch()), without_exchanges(b_before)));
    if (iter >= 0) {
      EXPECT_EQ(after.lu, a);
    }
    if (info >= 0) {
      EXPECT_TRUE(pivots_in_range(after));
    }
    return sx.fetch();
  }

  /// LAPACK's test is far looser.
  static void expect_double_accuracy(const Matrix& a, const Matrix& x, const Matrix& b) {
    for (Int j = 0; j < b.n; ++j) EXPECT_LE(backward_errors('N', a, x, b, j).normwise, 4 * precision().roundoff) << j;
  }

  Int iter = 99;
  Factors after;
  Route route = Route::none;
};

TEST_P(Mixed, RefinesARandomMatrixToDoubleAccuracy) {
  const Matrix a = with_singular_values(precision(), geometric(60, 100));
  for (const Place place : {Place::host, Place::device}) {
    for (const Int nrhs : {1, 7}) {
      const Matrix b = random(60, nrhs, 2);
      expect_double_accuracy(a, mixed(a, b, place, nrhs == 1 ? Storage{} : awkward()), b);
      EXPECT_EQ(info, 0) << getrf_last_error();
      EXPECT_TRUE(iter >= 1 && iter <= 4) << iter;
      EXPECT_EQ(route, place == Place::host ? Route::offload : Route::device);
    }
  }
  settings().offload_min = 61;
  const Matrix b = random(60, 1, 2);
  expect_double_accuracy(a, mixed(a, b, Place::host), b);
  EXPECT_EQ(route, Route::cpu);
}

TEST_P(Mixed, SaysWhyItFellBack) {
  for (const Place place : {Place::host, Place::device}) {
    EXPECT_DOUBLE_EQ(mixed(from_rows({{1e39}}), from_rows({{1e39}}), place)(0, 0).real(), 1);
    EXPECT_EQ(iter, -2);
    const Matrix a = from_rows({{1, 1}, {1, 1 + 0x1p-30}});
    EXPECT_EQ(mixed(a, from_rows({{2}, {2 + 0x1p-30}}), place), filled(2, 1, 1));
    EXPECT_EQ(iter, -3);
    EXPECT_TRUE(is_lu(precision(), a, after));
    mixed(filled(3, 3, 1), filled(3, 1, 1), place);
    EXPECT_EQ(std::pair(iter, info), (std::pair<Int, Int>(-3, 2)));
    EXPECT_TRUE(std::isnan(mixed(identity(2), from_rows({{1}, {not_a_number}}), place)(1, 0).real()));
    EXPECT_EQ(std::pair(iter, info), (std::pair<Int, Int>(-31, 0)));
  }
}

TEST_P(Mixed, TakesNoInfinityForConvergence) {
  EXPECT_NEAR(mixed(from_rows({{1e-40}}), from_rows({{1}}))(0, 0).real() / 1e40, 1, 1e-15);
  EXPECT_EQ(info, 0);
}

// Single precision misses the zero pivot, and a huge x has a tiny backward error.
TEST_P(Mixed, TakesNoHugeSolutionOfASingularSystem) {
  const Matrix x = mixed(from_rows({{7, -10, 11}, {-13, 7, -5}, {19, -4, -1}}), filled(3, 1, -3));
  EXPECT_LT(iter, 0) << x(0, 0);
}

TEST_P(Mixed, RefinesColumnsOfAnyScale) {
  const Matrix a = random(30, 30);
  Matrix b = random(30, 4, 2);
  for (Int i = 0; i < 30; ++i) b(i, 1) *= 1e-50, b(i, 2) *= 1e200, b(i, 3) = 0;
  expect_double_accuracy(a, mixed(a, b), b);
  EXPECT_GT(iter, 0);
}

// Rounding to single precision changes the sign of the second pivot, so a plain step makes the error larger.
TEST_P(Mixed, GmresConvergesWherePlainRefinementDiverges) {
  const double below_half = 0x1p-24 - 0x1p-31;
  const Matrix block = from_rows({{1, 1 + 0x1p-24 + 0x1p-31}, {1 - 0x1p-26, 1 + below_half}});
  const Matrix a = inside_identity(block, 50, 20);
  for (const Int nrhs : {1, 2}) {
    const Matrix b = random(50, nrhs, 2);
    expect_double_accuracy(a, mixed(a, b), b);
    EXPECT_GT(iter, 1);
  }
  // It would take too long for many columns.
  mixed(a, random(50, 9, 2));
  EXPECT_EQ(iter, -31);
}

TEST_P(Mixed, EveryConditionNumberEndsInDoubleAccuracy) {
  const Matrix b = random(50, 1, 2);
  for (const double condition : {1e2, 1e6, 1e7, 1e8, 1e12, 1e16}) {
    const Matrix a = with_singular_values(precision(), geometric(50, condition));
    EXPECT_LE(backward_errors('N', a, mixed(a, b), b).normwise, std::sqrt(50) * precision().roundoff) << condition;
    EXPECT_TRUE(condition > 1e7 || iter > 0) << condition;
    if (condition < 1e16) continue;
    EXPECT_EQ(iter, -31);
    EXPECT_TRUE(is_lu(precision(), a, after));
  }
}

// In single precision the rows are nearly parallel, and the light one adds nothing to a norm of the residual.
TEST_P(Mixed, ALightRowCounts) {
  const Matrix a = from_rows({{6, 9}, {6e-12, 9.00000003e-12}});
  for (const Place place : {Place::host, Place::device})
    EXPECT_TRUE(
        matches<Scalar>(mixed(a, product('N', a, filled(2, 1, 1)), place).view(), filled(2, 1, 1).view(), 3e-7));
}

TEST_P(Mixed, IsAsAccurateHoweverRowsOrColumnsAreScaled) {
  constexpr Int n = 20;
  const std::vector<int> none(n);
  std::vector<int> graded;
  for (int i = 0; i < n; ++i) graded.push_back(-40 * (7 * i % 20) / 19);
  for (const auto& [condition, nrhs] : {std::pair<double, Int>{1e2, 1}, {1e4, 6}, {1e7, 2}, {1e8, 1}, {1e10, 1}}) {
    const Matrix plain = with_singular_values(precision(), geometric(n, condition));
    const Matrix exact = random(n, nrhs, 2);
    const std::vector<int> each(nrhs);
    for (const auto& [rows, columns] : {std::pair(graded, none), {none, graded}, {graded, graded}}) {
      const Matrix x = mixed(scaled(plain, rows, columns), scaled(product('N', plain, exact), rows, each));
      EXPECT_TRUE(matches<Scalar>(scaled(x, columns, each).view(), exact.view(), 20 * condition * precision().roundoff))
          << condition;
      EXPECT_TRUE(condition > 1e7 || iter > 0) << condition;
    }
  }
}

TEST_P(Mixed, ASolutionThatDecaysPastSinglePrecisionNeedsNoFallback) {
  constexpr Int n = 40;
  Matrix a = identity(n);
  for (Int i = 1; i < n; ++i) a(i, i - 1) = a(i - 1, i) = 0.003;
  Matrix b{n, 1};
  b(0, 0) = 1;
  expect_double_accuracy(a, mixed(a, b), b);
  EXPECT_TRUE(iter >= 1 && iter <= 4) << iter;
}

TEST_P(Mixed, AHostMatrixWithoutRoomForTheCopyIsSolvedInDouble) {
  const Matrix a = random(200, 200);
  const Matrix b = random(200, 2, 2);
  settings().max_device_memory = int64_t{200} * 100 * static_cast<int64_t>(precision().size);
  EXPECT_TRUE(solves(precision(), 'N', a, mixed(a, b, Place::host), b)) << getrf_last_error();
  EXPECT_EQ(iter, -1);
  EXPECT_EQ(route, Route::out_of_core);
}

TEST_P(Mixed, ServesEmptySizesAndNamesBadArguments) {
  mixed({}, {0, 2});
  EXPECT_EQ(std::pair(iter, info), (std::pair<Int, Int>(0, 0)));
  mixed(random(3, 3), {3, 0});
  EXPECT_EQ(std::pair(iter, info), (std::pair<Int, Int>(0, 0)));
  double entry = 1;
  Int pivot = 0;
  EXPECT_EQ(getrf_dsgesv(1, 1, &entry, 1, &pivot, &entry, 1, nullptr, 1, &iter, &info), -8);
  EXPECT_EQ(getrf_dsgesv(1, 1, &entry, 1, &pivot, &entry, 1, &entry, 0, &iter, &info), -9);
  EXPECT_EQ(getrf_dsgesv(1, 1, &entry, 1, &pivot, &entry, 1, &entry, 1, nullptr, &info), -10);
}

TEST_P(Mixed, ProgressNeverFallsAcrossAFallback) {
  std::vector<double> fractions;
  settings().progress = [&](double fraction) { fractions.push_back(fraction); };
  set_nb(8);
  mixed(with_singular_values(precision(), geometric(40, 1e16)), random(40, 1));
  EXPECT_EQ(iter, -31);
  EXPECT_TRUE(std::ranges::is_sorted(fractions) && fractions.size() > 2 && fractions.back() == 1);
}

RUN_ACROSS(modes, Mixed, one_of_each_kind, [](const Variant& v) { return !v.precision->single; });

class SharedMemory : public Mixed {
 protected:
  void SetUp() override {
    ShuffledSettings integrated;
    integrated.properties.shares_host_memory = integrated.properties.reads_pageable = true;
    context = std::make_unique<Context>(shuffled_machine, 1, integrated);
    GetParam().apply(settings());
  }
};

TEST_P(SharedMemory, HoldsNoCopyOfAHostMatrix) {
  const Matrix a = with_singular_values(precision(), geometric(128, 100));
  const Matrix b = random(a.n, 1, 2);
  expect_double_accuracy(a, mixed(a, b, Place::host), b);
  EXPECT_GT(iter, 0);
  EXPECT_EQ(route, Route::offload);
  // A and its copy in single precision would take this much.
  EXPECT_LT(context->shuffled().peak_bytes(0), static_cast<int64_t>(a.elements.size() * precision().size * 3 / 2));
}

TEST_P(SharedMemory, ServesTheFallbackAndTheFactorsObject) {
  const Matrix a = with_singular_values(precision(), geometric(12, 1e16));
  const Matrix b = random(a.n, 3, 2);
  EXPECT_TRUE(solves(precision(), 'N', a, mixed(a, b, Place::host), b));
  EXPECT_EQ(iter, -31);
  EXPECT_TRUE(is_lu(precision(), a, after));
  for (const Int layout : {GETRF_COLUMN_MAJOR, GETRF_ROW_MAJOR}) {
    const Form form{Place::host, layout};
    ASSERT_EQ(create(a, GETRF_EQUILIBRATE, form), 0) << getrf_last_error();
    EXPECT_TRUE(solves(precision(), 'C', a, solve(b, 'C', form), b));
  }
}

RUN_ACROSS(precisions, SharedMemory, {shuffled_machine}, [](const Variant& v) { return !v.precision->single; });

class SmallParts : public Mixed {
 protected:
  /// The real parts of `a`, and `step` times its imaginary parts.
  static Matrix stepped(Matrix a, double step, Scalar phase = 1) {
    for (Scalar& entry : a.elements) entry = phase * Scalar(entry.real(), step * entry.imag());
    return a;
  }

  /// With these singular values, and random imaginary parts.
  Matrix conditioned(Int n, double condition) {
    Matrix a = random(n, n);
    const Matrix real = with_singular_values(precision_named('d'), geometric(n, condition));
    for (size_t i = 0; i < a.elements.size(); ++i) a.elements[i].real(real.elements[i].real());
    return a;
  }

  /// The backward error of each part of each row, against that part's own terms.
  static double error_of_parts(char trans, const Matrix& a, const Matrix& x, const Matrix& b) {
    double error = 0;
    for (Int k = 0; k < b.n; ++k) error = testers::worse(error, backward_errors(trans, a, x, b, k).of_parts);
    return error;
  }

  static constexpr std::array steps{1e-5, 1e-10, 1e-20, 1e-30, 1e-40, 1e-50, 1e-300};
  static constexpr Scalar i{0, 1};
  static constexpr double tolerance = 16 * 0x1p-53;
};

// The real parts are exact at once, so that the moduli ask for no step.
TEST_P(SmallParts, SurviveBesideAnExactLargePart) {
  for (const double step : {1e-10, 1e-20, 1e-60, 1e-300}) {
    for (const bool in_a : {true, false}) {
      Matrix a = from_rows({{2, 1}, {1, 3}});
      Matrix b = from_rows({{3}, {4}});
      (in_a ? a : b)(0, 0) += (in_a ? step : -step) * i;
      const Matrix x = mixed(a, b, in_a ? Place::host : Place::device);
      EXPECT_NEAR(x(0, 0).imag() / step, -0.6, 1e-15) << step;
      EXPECT_NEAR(x(1, 0).imag() / step, 0.2, 1e-15) << step;
    }
  }
}

TEST_P(SmallParts, AreAccurateInAOrBWhicheverPartIsSmall) {
  constexpr Int n = 12;
  // The second needs GMRES.
  for (const auto& [condition, nrhs] : {std::pair<double, Int>{1e2, 5}, {1e8, 1}}) {
    const Matrix full = conditioned(n, condition);
    for (const double step : steps) {
      for (const auto& [of_a, of_b] : {std::pair<Scalar, Scalar>{1, 1}, {i, 1}, {1, i}, {i, i}}) {
        for (const bool in_a : {true, false}) {
          const Matrix a = stepped(full, in_a ? step : 0, of_a);
          const Matrix b = stepped(random(n, nrhs, 2), in_a ? 0 : step, of_b);
          EXPECT_LE(error_of_parts('N', a, mixed(a, b), b), tolerance) << condition << ' ' << step << of_a << of_b;
          EXPECT_TRUE(iter > 0 || step < 1e-20 || condition > 1e2) << step;
        }
      }
    }
  }
}

TEST_P(SmallParts, SurviveBesideOrdinaryEntriesAndColumns) {
  const Matrix a = inside_identity(stepped(conditioned(6, 10), 1e-60), 12, 3);
  Matrix b = random(12, 7, 2);
  for (Int j = 0; j < b.n; ++j) {
    for (Int k = 3; k < 9; ++k) b(k, j) = j == 0 ? b(k, j) : j < 6 ? 0 : b(k, j).real();
  }
  EXPECT_LE(error_of_parts('N', a, mixed(a, b), b), tolerance);
}

TEST_P(SmallParts, SurviveInTheFactorsObject) {
  constexpr Int n = 12;
  set_nb(4);
  const Matrix full = conditioned(n, 100);
  for (const double step : steps) {
    const Matrix a = stepped(full, step);
    for (const Int options : std::vector<Int>{GETRF_LOWER_PRECISION, GETRF_REFINE | GETRF_EQUILIBRATE}) {
      for (const auto& [trans, nrhs, ngpu] :
           {std::tuple<char, Int, Int>{'N', 1, 1}, {'N', 3, 2}, {'T', 3, 1}, {'C', 1, 2}}) {
        const Matrix b = stepped(random(n, nrhs, 2), 0);
        ASSERT_EQ(create(a, options, {}, ngpu), 0) << getrf_last_error();
        EXPECT_LE(error_of_parts(trans, a, solve(b, trans), b), tolerance) << step << trans << options;
        if (options == GETRF_LOWER_PRECISION && step >= 1e-20) {
          EXPECT_EQ(getrf_factors_in_lower_precision(factors), 1) << step << trans;
        }
      }
    }
  }
}

TEST_P(SmallParts, CostOrdinarySystemsNoStep) {
  constexpr Int n = 40;
  const Matrix real = stepped(conditioned(n, 10), 0);
  const Matrix complex = with_singular_values(precision(), geometric(n, 10));
  const Matrix b = random(n, 1, 2);
  Matrix banded = identity(n);
  for (Int k = 1; k < n; ++k) banded(k, k - 1) = banded(k - 1, k) = {0.003, 0.002};
  Matrix unit{n, 1};
  unit(0, 0) = 1;
  for (const auto& [a, side] :
       {std::pair(real, b), {real, stepped(b, 0)}, {real, stepped(b, 0, i)}, {complex, unit}, {banded, unit}}) {
    expect_double_accuracy(a, mixed(a, side), side);
    EXPECT_EQ(iter, 2) << a(0, 0) << side(0, 0);
  }
  // The imaginary part of this x is only rounding, from any factors.
  mixed(complex, product('N', complex, filled(n, 1, 1)));
  EXPECT_TRUE(iter == 2 || iter == 3) << iter;
}

RUN_ACROSS(modes, SmallParts, one_of_each_kind, [](const Variant& v) { return v.precision->letter == 'z'; });

}  // namespace
}  // namespace getrf::testing
