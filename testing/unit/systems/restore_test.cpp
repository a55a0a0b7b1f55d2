// Factors objects that are made from saved factors.
#include "testing/unit/systems/systems.hpp"

namespace getrf::testing {
namespace {

class Restored : public Systems {
 protected:
  static constexpr Int n = 19;

  /// Factors `a`, and keeps what getrf_Xfactors_get gives.
  Int save(const Matrix& a, Int options) {
    const Int result = create(a, options);
    const StoredMatrix stored = put(filled(n, n, 7), {});
    const StoredMatrix r = scales(rows), c = scales(columns);
    must_succeed(
        CALL(factors_get, factors, GETRF_COLUMN_MAJOR, stored.data(), stored.ld, ipiv.data(), r.data(), c.data()));
    lu = stored.fetch();
    rows = r.fetch();
    columns = c.fetch();
    return result;
  }

  /// Replaces `factors`.
  Int restore(const Matrix* a, Int options = 0, const Form& form = {}, Int ngpu = 1) {
    getrf_factors_destroy(factors);
    const StoredMatrix stored = put(lu, form), matrix = put(a != nullptr ? *a : lu, form);
    const StoredMatrix r = scales(rows), c = scales(columns);
    const Int result = CALL(factors_restore, ngpu, form.layout, n, stored.data(), stored.ld, ipiv.data(), r.data(),
                            c.data(), a != nullptr ? matrix.data() : Address{nullptr}, matrix.ld, options, &factors);
    EXPECT_EQ(take(stored, form), lu);
    return result;
  }

  StoredMatrix scales(const Matrix& values) {
    return {*context, precision_named(precision().single ? 's' : 'd'), values, Place::host};
  }

  Matrix lu, rows = filled(n, 1, 7), columns = rows;
  std::vector<Int> ipiv = std::vector<Int>(n);
};

TEST_P(Restored, SolvesAsTheOriginalDidInEveryForm) {
  const Matrix a = with_graded_rows(random(n, n), 2);
  const Matrix b = random(n, 2, 2);
  set_nb(4);
  ASSERT_EQ(save(a, GETRF_EQUILIBRATE), 0);
  const auto determinant = slogdet();
  for (const Int ngpu : {1, 3}) {
    for (const Form& form : every_form()) {
      ASSERT_EQ(restore(nullptr, 0, form, ngpu), 0) << getrf_last_error();
      EXPECT_EQ(last_path().device_count, ngpu);
      EXPECT_TRUE(solves(precision(), 'N', a, solve(b), b));
      EXPECT_EQ(slogdet(), determinant);
    }
  }
  const Matrix next = random(n, n, 3);
  const StoredMatrix stored = put(next, {});
  ASSERT_EQ(CALL(factors_refill, factors, GETRF_COLUMN_MAJOR, stored.data(), stored.ld), 0);
  EXPECT_TRUE(solves(precision(), 'N', next, solve(b), b));
  EXPECT_GT(rcond(), 0);
}

TEST_P(Restored, HasItsFiguresAndBoundsOnlyWithTheMatrix) {
  const Matrix a = with_graded_rows(random(n, n), 2);
  const Matrix b = random(n, 2, 2);
  ASSERT_EQ(save(a, GETRF_EQUILIBRATE | GETRF_REFINE), 0);
  const std::array figures{rcond('1'), rcond('I'), growth()};
  const Matrix x = solve(b, 'C', {}, true);
  const std::vector<double> bounds = ferr;
  for (const Int options : std::initializer_list<Int>{0, GETRF_OVERWRITE, GETRF_REFINE}) {
    ASSERT_EQ(restore(&a, options), 0) << getrf_last_error();
    EXPECT_EQ((std::array{rcond('1'), rcond('I'), growth()}), figures);
  }
  EXPECT_EQ(solve(b, 'C', {}, true), x);
  EXPECT_EQ(ferr, bounds);

  ASSERT_EQ(restore(nullptr), 0);
  double figure = 7;
  EXPECT_EQ(getrf_factors_rcond(factors, '1', &figure), -1);
  EXPECT_EQ(getrf_factors_reciprocal_pivot_growth(factors, &figure), -1);
  EXPECT_EQ(figure, 7);
}

TEST_P(Restored, KnowsASingularMatrix) {
  Matrix a = random(n, n);
  for (Int i = 0; i < n; ++i) a(i, 11) = 0;
  set_nb(4);
  ASSERT_EQ(save(a, 0), 12);
  ASSERT_EQ(restore(nullptr, 0, {}, 3), 12);
  const Matrix b = random(n, 1, 2);
  EXPECT_EQ(solve(b), b);
  EXPECT_EQ(info, 12);
}

TEST_P(Restored, RefusesWhatNoFactorizationGives) {
  ASSERT_EQ(save(random(n, n), 0), 0);
  EXPECT_EQ(restore(nullptr, GETRF_REFINE), -9);
  for (const double scale : {0.0, -2.0, 3.0, not_a_number, std::numeric_limits<double>::infinity()}) {
    columns(4, 0) = scale;
    EXPECT_EQ(restore(nullptr), -8) << scale;
  }
  for (const Int pivot : {Int{0}, n + 1}) {
    ipiv[3] = pivot;
    EXPECT_EQ(restore(nullptr), -6);
    EXPECT_EQ(factors, nullptr);
  }
}

RUN_ACROSS(precisions, Restored, one_of_each_kind);

}  // namespace
}  // namespace getrf::testing
