// Each call of the factors object, for every form of matrix.
#include <numbers>

#include "testing/unit/systems/systems.hpp"

namespace getrf::testing {
namespace {

using Object = Systems;
constexpr Int all_options = GETRF_EQUILIBRATE | GETRF_REFINE | GETRF_LOWER_PRECISION;

TEST_P(Object, TakesAndSolvesEveryForm) {
  const Matrix a = random(21, 21);
  const Matrix b = random(21, 2, 2);
  set_nb(4);
  for (const Int ngpu : {1, 3, 8}) {
    for (const Form& form : every_form()) {
      ASSERT_EQ(create(a, 0, form, ngpu), 0) << getrf_last_error();
      EXPECT_EQ(last_path().backend, &context->backend());
      EXPECT_EQ(last_path().device_count, ngpu);
      EXPECT_TRUE(solves(precision(), 'N', a, solve(b, 'N', form), b));
    }
  }
}

TEST_P(Object, SolvesWithEveryOptionAndTransposition) {
  const Matrix a = transposed(with_graded_rows(transposed(with_graded_rows(random(37, 37), 1)), 1));
  set_nb(8);
  for (const Int ngpu : {1, 3}) {
    for (const Int options :
         std::initializer_list<Int>{GETRF_EQUILIBRATE, GETRF_REFINE, GETRF_LOWER_PRECISION, all_options}) {
      ASSERT_EQ(create(a, options, {}, ngpu), 0) << getrf_last_error();
      for (const auto& [trans, nrhs] : {std::pair<char, Int>{'N', 1}, {'T', 2}, {'C', 1}, {'N', 6}, {'C', 5}}) {
        const Matrix b = product(trans, a, random(37, nrhs, 2));
        const Matrix given = store(b, Place::host).fetch();
        const Matrix x = solve(given, trans);
        ASSERT_EQ(info, 0) << getrf_last_error();
        EXPECT_TRUE(solves(precision(), trans, a, x, given)) << options << trans << nrhs;
        if (options == GETRF_EQUILIBRATE) continue;
        EXPECT_LT(backward_errors(trans, a, x, given, nrhs - 1).componentwise, 8 * precision().roundoff)
            << options << trans << nrhs;
      }
    }
  }
}

TEST_P(Object, KeepsASmallHostMatrixOnTheCpuAndStillServesTheDevice) {
  settings().offload_min = 100;
  const Matrix a = random(9, 9);
  const Matrix b = random(9, 2, 2);
  ASSERT_EQ(create(a, all_options, {Place::host}), 0) << getrf_last_error();
  EXPECT_EQ(last_path().route, Route::cpu);
  for (const Form& form : every_form()) {
    EXPECT_TRUE(solves(precision(), 'T', a, solve(b, 'T', form), b)) << getrf_last_error();
    EXPECT_TRUE(solves(precision(), 'N', a, inverse(9, form), identity(9)));
  }
  const Matrix next = random(9, 9, 3);
  const StoredMatrix stored = put(next, {});
  ASSERT_EQ(CALL(factors_refill, factors, GETRF_COLUMN_MAJOR, stored.data(), stored.ld), 0);
  EXPECT_TRUE(solves(precision(), 'N', next, solve(b), b));
}

TEST_P(Object, SolvesInSeveralBatchesUnderACap) {
  const Matrix a = random(20, 20);
  const Matrix b = random(20, 11, 2);
  settings().max_device_memory = 16 * 20 * 20 * static_cast<int64_t>(precision().size);
  ASSERT_EQ(create(a, all_options), 0);
  EXPECT_TRUE(solves(precision(), 'N', a, solve(b, 'N', {Place::host, GETRF_ROW_MAJOR}, true), b));
  for (Int j = 0; j < b.n; ++j) EXPECT_TRUE(ferr[j] > 0 && ferr[j] < 1e5 * precision().roundoff && berr[j] >= 0) << j;
}

TEST_P(Object, InvertsIntoEveryForm) {
  const Matrix a = with_graded_rows(random(19, 19), 1);
  set_nb(4);
  for (const auto& [options, ngpu] : {std::pair<Int, Int>{0, 1}, {all_options, 1}, {GETRF_EQUILIBRATE, 3}}) {
    ASSERT_EQ(create(a, options, {}, ngpu), 0);
    for (const Form& form : every_form())
      EXPECT_TRUE(solves(precision(), 'N', a, inverse(19, form), identity(19))) << getrf_last_error();
  }
}

TEST_P(Object, AReproducibleInverseDependsOnNeitherDevicesNorStorage) {
  must_succeed(getrf_set_reproducible(handle(), 1));
  const Matrix a = random(70, 70);
  ASSERT_EQ(create(a), 0);
  const Matrix expected = inverse(70);
  EXPECT_TRUE(solves(precision(), 'N', a, expected, identity(70)));
  for (const Int ngpu : {1, 3}) {
    ASSERT_EQ(create(a, 0, {}, ngpu), 0);
    for (const Form& form : every_form()) EXPECT_TRUE(inverse(70, form) == expected) << ngpu;
  }
}

TEST_P(Object, GivesTheFactorsOfTheScaledMatrix) {
  const Matrix a = transposed(with_graded_rows(with_graded_rows(random(19, 19), 1), 1));
  const Precision& real = precision_named(precision().single ? 's' : 'd');
  set_nb(4);
  for (const auto& [options, ngpu] : {std::pair<Int, Int>{0, 3}, {all_options, 1}}) {
    ASSERT_EQ(create(a, options, {}, ngpu), 0);
    for (const Form& form : every_form()) {
      const StoredMatrix lu = put(filled(19, 19, 7), form);
      const StoredMatrix r(*context, real, filled(19, 1, 7), Place::host);
      const StoredMatrix c(*context, real, filled(19, 1, 7), Place::host);
      std::vector<Int> ipiv(19);
      ASSERT_EQ(CALL(factors_get, factors, form.layout, lu.data(), lu.ld, ipiv.data(), r.data(), c.data()), 0);
      Matrix scaled = a;
      const Matrix scales = product('N', r.fetch(), transposed(c.fetch()));
      for (size_t k = 0; k < scaled.elements.size(); ++k) scaled.elements[k] *= scales.elements[k];
      EXPECT_EQ(scaled == a, options == 0);
      EXPECT_TRUE(is_lu(precision(), scaled, {take(lu, form), ipiv}));
    }
  }
  EXPECT_EQ(CALL(factors_get, factors, GETRF_ROW_MAJOR, nullptr, 0, nullptr, nullptr, nullptr), 0);
}

TEST_P(Object, GivesADeterminantBeyondTheRange) {
  // A cyclic shift of 40 rows is odd.
  Matrix a = filled(40, 40, 0);
  const Scalar phase = precision().complex ? Scalar(0, 1) : Scalar(-1);
  for (Int j = 0; j < 40; ++j) a((j + 1) % 40, j) = std::ldexp(1, 100 - static_cast<int>(j)) * (j < 3 ? phase : 1);
  set_nb(8);
  for (const auto& [options, ngpu] : {std::pair<Int, Int>{0, 1}, {all_options, 3}}) {
    ASSERT_EQ(create(a, options, {}, ngpu), 0);
    const auto [sign, logarithm] = slogdet();
    EXPECT_EQ(sign, -phase * phase * phase);
    EXPECT_NEAR(logarithm, (4000 - 780) * std::numbers::ln2, 1e-12);
  }
}

TEST_P(Object, FormsTheSchurComplement) {
  const Matrix a = random(15, 15);
  const Matrix y = random(15, 6, 2);
  const Matrix b = product('N', a, y);
  const Matrix c = random(4, 15, 3);
  const Matrix d = random(4, 6, 4);
  Matrix expected = product('N', c, y);
  for (size_t k = 0; k < d.elements.size(); ++k) expected.elements[k] = d.elements[k] - expected.elements[k];
  set_nb(4);
  for (const auto& [options, ngpu] : {std::pair<Int, Int>{0, 1}, {all_options, 2}}) {
    ASSERT_EQ(create(a, options, {}, ngpu), 0);
    for (const Form& form : every_form()) {
      const StoredMatrix sb = put(b, form);
      const StoredMatrix sc = put(c, {form.place == Place::host ? Place::device : Place::host, form.layout});
      const StoredMatrix sd = put(d, form);
      ASSERT_EQ(CALL(factors_schur, factors, form.layout, 4, 6, sb.data(), sb.ld, sc.data(), sc.ld, sd.data(), sd.ld),
                0);
      EXPECT_TRUE(matches<Scalar>(take(sd, form).view(), expected.view(), 3000 * precision().roundoff));
    }
  }
}

TEST_P(Object, OverwritesOnlyWhenToldAndRefillsFromThatMemory) {
  const Matrix a = random(12, 12);
  const Matrix b = random(12, 1, 2);
  const StoredMatrix stored = put(a, {});
  ASSERT_EQ(CALL(factors_create, 1, GETRF_COLUMN_MAJOR, 12, stored.data(), stored.ld, GETRF_OVERWRITE, &factors), 0);
  EXPECT_NE(stored.fetch(), a);
  EXPECT_TRUE(solves(precision(), 'N', a, solve(b), b));
  EXPECT_EQ(CALL(factors_inverse, factors, GETRF_COLUMN_MAJOR, stored.data(), stored.ld), -3);
  EXPECT_EQ(CALL(factors_refill, factors, GETRF_ROW_MAJOR, stored.data(), stored.ld), -3);
  const Address last_column{stored.bytes().data + precision().size * stored.ld * 11};
  EXPECT_EQ(CALL(factors_solve, factors, GETRF_COLUMN_MAJOR, 'N', 1, last_column, 12, nullptr, nullptr), -5);

  const Matrix own = stored.fetch();
  ASSERT_EQ(CALL(factors_refill, factors, GETRF_COLUMN_MAJOR, stored.data(), stored.ld), 0);
  EXPECT_TRUE(solves(precision(), 'N', own, solve(b), b));
  const StoredMatrix other = put(a, {Place::host, GETRF_ROW_MAJOR});
  ASSERT_EQ(CALL(factors_refill, factors, GETRF_ROW_MAJOR, other.data(), other.ld), 0);
  EXPECT_EQ(other.fetch(), transposed(a));
  EXPECT_TRUE(solves(precision(), 'N', a, solve(b), b));
}

TEST_P(Object, ASingularMatrixAnswersWhatItCan) {
  Matrix a = random(14, 14);
  std::ranges::fill(a.column(9), 0);
  const Matrix b = random(14, 1, 2);
  set_nb(4);
  for (const auto& [options, ngpu] : {std::pair<Int, Int>{0, 3}, {all_options, 1}}) {
    ASSERT_EQ(create(a, options, {}, ngpu), 10);
    EXPECT_EQ(solve(b), b);
    EXPECT_EQ(info, 10);
    EXPECT_EQ(inverse(14), filled(14, 14, 7));
    EXPECT_EQ(info, 10);
    EXPECT_EQ(rcond(), 0);
    EXPECT_GT(growth(), 0.1);
    EXPECT_EQ(slogdet(), std::pair(Scalar(0), -std::numeric_limits<double>::infinity()));
    const Matrix regular = random(14, 14);
    const StoredMatrix stored = put(regular, {});
    ASSERT_EQ(CALL(factors_refill, factors, GETRF_COLUMN_MAJOR, stored.data(), stored.ld), 0);
    EXPECT_TRUE(solves(precision(), 'N', regular, solve(b), b));
  }
}

TEST_P(Object, ANanReachesEveryResult) {
  Matrix a = random(6, 6);
  a(4, 1) = not_a_number;
  ASSERT_EQ(create(a, all_options), 0);
  EXPECT_TRUE(std::isnan(solve(random(6, 1), 'N', {}, true)(5, 0).real()));
  EXPECT_EQ(info, 0);
  EXPECT_FALSE(ferr[0] < 1 || berr[0] < 1);
  EXPECT_TRUE(std::isnan(rcond()) && std::isnan(growth()) && std::isnan(slogdet().second));
}

TEST_P(Object, ServesEmptySizes) {
  ASSERT_EQ(create({}, all_options), 0);
  solve({0, 2}, 'N', {}, true);
  EXPECT_EQ(info, 0);
  EXPECT_EQ(ferr, std::vector<double>(2));
  EXPECT_EQ(rcond(), 1);
  EXPECT_EQ(growth(), 1);
  EXPECT_EQ(slogdet(), std::pair(Scalar(1), 0.0));
  ASSERT_EQ(create(identity(3), all_options), 0);
  solve({3, 0}, 'N', {}, true);
  EXPECT_EQ(info, 0);
}

TEST_P(Object, NamesEachBadArgument) {
  const StoredMatrix a = put(identity(3), {});
  constexpr Int columns = GETRF_COLUMN_MAJOR;
  ASSERT_EQ(create(identity(3)), 0);
  getrf_factors_t none = factors;
  EXPECT_EQ(CALL(factors_create, 0, columns, 3, a.data(), 3, 0, &none), -1);
  EXPECT_EQ(none, nullptr);
  EXPECT_EQ(CALL(factors_create, 1, 0, 3, a.data(), 3, 0, &none), -2);
  EXPECT_EQ(CALL(factors_create, 1, columns, -1, a.data(), 3, 0, &none), -3);
  EXPECT_EQ(CALL(factors_create, 1, columns, 3, nullptr, 3, 0, &none), -4);
  EXPECT_EQ(CALL(factors_create, 1, columns, 3, a.data(), 2, 0, &none), -5);
  EXPECT_EQ(CALL(factors_create, 1, columns, 3, a.data(), 3, 16, &none), -6);
  EXPECT_EQ(CALL(factors_create, 1, columns, 3, a.data(), 3, 0, nullptr), -7);

  double number = 0;
  EXPECT_EQ(CALL(factors_solve, nullptr, columns, 'N', 1, a.data(), 3, nullptr, nullptr), -1);
  EXPECT_EQ(CALL_IN(precision_named(precision().single ? 'z' : 's'), factors_solve, factors, columns, 'N', 1, a.data(),
                    3, nullptr, nullptr),
            -1);
  EXPECT_EQ(CALL(factors_solve, factors, columns, 'X', 1, a.data(), 3, nullptr, nullptr), -3);
  EXPECT_EQ(CALL(factors_solve, factors, GETRF_ROW_MAJOR, 'N', 2, a.data(), 1, nullptr, nullptr), -6);
  EXPECT_EQ(CALL(factors_solve, factors, columns, 'N', 1, a.data(), 3, nullptr, &number), -8);
  EXPECT_NE(std::string(getrf_last_error()).find("GETRF_REFINE"), std::string::npos);
  EXPECT_EQ(CALL(factors_schur, factors, columns, 1, 1, a.data(), 3, a.data(), 1, nullptr, 1), -9);
  EXPECT_EQ(getrf_factors_rcond(factors, 'F', &number), -2);
  EXPECT_EQ(getrf_factors_reciprocal_pivot_growth(factors, nullptr), -2);
  EXPECT_EQ(a.fetch(), identity(3));
}

RUN_ACROSS(precisions, Object, one_of_each_kind);

}  // namespace
}  // namespace getrf::testing
