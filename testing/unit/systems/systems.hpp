#pragma once

#include <cmath>
#include <limits>

#include "testing/support/fixture.hpp"

// What the tests of the factors object and of mixed precision share.
namespace getrf::testing {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

inline Matrix transposed(const Matrix& a) {
  Matrix t{a.n, a.m};
  for (Int j = 0; j < a.n; ++j) {
    for (Int i = 0; i < a.m; ++i) t(j, i) = a(i, j);
  }
  return t;
}

/// diag(2^(step (i mod 16))) A: exact, and as far apart as the step says.
inline Matrix with_graded_rows(Matrix a, int step) {
  for (Int j = 0; j < a.n; ++j) {
    for (Int i = 0; i < a.m; ++i) a(i, j) *= std::ldexp(1, step * static_cast<int>(i % 16 - 8));
  }
  return a;
}

/// Small integers, so that products of such matrices are exact.
inline Matrix integers(const Precision& precision, Int m, Int n, uint64_t seed) {
  Matrix a = random_matrix(precision, m, n, seed);
  for (Scalar& entry : a.elements) entry = {std::round(8 * entry.real()), std::round(8 * entry.imag())};
  return a;
}

/// A dense matrix with these singular values, by reflections from both sides.
inline Matrix with_singular_values(const Precision& precision, const std::vector<double>& values) {
  const auto n = static_cast<Int>(values.size());
  Matrix a = identity(n);
  for (Int i = 0; i < n; ++i) a(i, i) = values[i];
  for (int seed = 0; seed < 8; ++seed) {
    const Matrix v = random_matrix(precision, n, 1, seed);
    const Matrix w = product('C', a, v);
    const double square = product('C', v, v)(0, 0).real();
    for (Int j = 0; j < n; ++j) {
      for (Int i = 0; i < n; ++i) a(i, j) -= 2 / square * v(i, 0) * std::conj(w(j, 0));
    }
    a = transposed(a);
  }
  return a;
}

/// From 1 down to 1 / condition.
inline std::vector<double> geometric(Int n, double condition) {
  std::vector<double> values;
  for (Int i = 0; i < n; ++i)
    values.push_back(std::pow(condition, -static_cast<double>(i) / static_cast<double>(n - 1)));
  return values;
}

/// How a matrix is given to a call.
struct Form {
  Place place = Place::device;
  Int layout = GETRF_COLUMN_MAJOR;
  Storage storage{};
};

class Systems : public Fixture {
 protected:
  void TearDown() override { getrf_factors_destroy(factors); }

  static std::vector<Form> every_form() {
    std::vector<Form> forms;
    for (const Place place : {Place::host, Place::device}) {
      for (const Int layout : {GETRF_COLUMN_MAJOR, GETRF_ROW_MAJOR}) {
        for (const Storage& storage : {Storage{}, awkward()}) forms.push_back({place, layout, storage});
      }
    }
    return forms;
  }

  StoredMatrix put(const Matrix& a, const Form& form) {
    return store(form.layout == GETRF_ROW_MAJOR ? transposed(a) : a, form.place, form.storage);
  }
  static Matrix take(const StoredMatrix& stored, const Form& form) {
    return form.layout == GETRF_ROW_MAJOR ? transposed(stored.fetch()) : stored.fetch();
  }

  /// Replaces `factors`, and checks that A is only read.
  Int create(const Matrix& a, Int options = 0, const Form& form = {}, Int ngpu = 1) {
    getrf_factors_destroy(factors);
    const StoredMatrix stored = put(a, form);
    const Matrix before = stored.fetch();
    const Int result = CALL(factors_create, ngpu, form.layout, a.n, stored.data(), stored.ld, options, &factors);
    EXPECT_TRUE(same_bits(without_exchanges(stored.fetch()), without_exchanges(before)));
    return result;
  }

  /// Sets `info`, and with `bounds` ferr and berr.
  Matrix solve(const Matrix& b, char trans = 'N', const Form& form = {}, bool bounds = false) {
    const StoredMatrix stored = put(b, form);
    ferr = berr = std::vector<double>(b.n, -1);
    info = CALL(factors_solve, factors, form.layout, trans, b.n, stored.data(), stored.ld,
                bounds ? ferr.data() : nullptr, bounds ? berr.data() : nullptr);
    return take(stored, form);
  }

  double rcond(char norm = '1') {
    double estimate = -1;
    must_succeed(getrf_factors_rcond(factors, norm, &estimate));
    return estimate;
  }

  double growth() {
    double reciprocal = -1;
    must_succeed(getrf_factors_reciprocal_pivot_growth(factors, &reciprocal));
    return reciprocal;
  }

  std::pair<Scalar, double> slogdet() {
    const StoredMatrix sign = store(filled(1, 1, 7), Place::host);
    double logarithm = not_a_number;
    must_succeed(CALL(factors_slogdet, factors, sign.data(), &logarithm));
    return {sign.fetch()(0, 0), logarithm};
  }

  Matrix inverse(Int n, const Form& form = {}) {
    const StoredMatrix x = put(filled(n, n, 7), form);
    info = CALL(factors_inverse, factors, form.layout, x.data(), x.ld);
    return take(x, form);
  }

  getrf_factors_t factors = nullptr;
  std::vector<double> ferr;
  std::vector<double> berr;
};

}  // namespace getrf::testing
