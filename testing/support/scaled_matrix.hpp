#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "testing/support/checks.hpp"

namespace getrf::testing {

/// diag(2^rows) A diag(2^columns)
inline Matrix scaled(Matrix a, const std::vector<int>& rows, const std::vector<int>& columns) {
  for (Int j = 0; j < a.n; ++j) {
    for (Int i = 0; i < a.m; ++i) a(i, j) *= std::ldexp(1, rows[i] + columns[j]);
  }
  return a;
}

/// A well-conditioned matrix, and exponents for its rows and columns.
struct ScaledMatrix {
  Matrix plain;
  std::vector<int> rows;
  std::vector<int> columns;
  std::string name;

  [[nodiscard]] Matrix matrix() const { return scaled(plain, rows, columns); }

  /// Whether X, with the scaling taken out, is as good an inverse as that of the plain matrix would be.
  [[nodiscard]] ::testing::AssertionResult has_inverse(const Precision& precision, const Matrix& x) const {
    return solves(precision, 'N', plain, scaled(x, columns, rows), identity(plain.n)) << " (" << name << ")";
  }
};

/// Rows or columns whose ratios exceed the precision's range, in several orders. The factorization is exact, and has no
/// multiplier between rows of different scales.
inline std::vector<ScaledMatrix> widely_scaled_matrices(const Precision& precision, Int n) {
  const int most = precision.single ? 100 : 850;
  const auto exponent = [&](const std::string& order, Int i) -> int {
    if (order == "graded") return most - static_cast<int>(i * 2 * most / (n - 1));
    return (order == "alternating" ? i % 2 == 0 : (2 * i < n) == (order == "falling")) ? most : -most;
  };
  const Matrix random = random_matrix(precision, n, n, 5);
  std::vector<ScaledMatrix> all;
  for (const std::string order : {"falling", "rising", "alternating", "graded"}) {
    std::vector<int> exponents;
    for (Int i = 0; i < n; ++i) exponents.push_back(exponent(order, i));
    Matrix l = identity(n);
    Matrix u = identity(n);
    for (Int j = 0; j < n; ++j) {
      for (Int i = 0; i < n; ++i) {
        const Scalar entry = Scalar(std::floor(2 * random(i, j).real()) + 0.5, std::round(random(i, j).imag())) / 32.0;
        if (i < j) u(i, j) = entry;
        if (i > j && exponents[i] == exponents[j]) l(i, j) = entry;
      }
    }
    // With the first row last, every step exchanges rows.
    Matrix a = product('N', l, u);
    for (Int j = 0; j < n; ++j) std::rotate(&a(0, j), &a(1, j), &a(0, j) + n);
    all.push_back({a, std::vector<int>(n), exponents, order + " columns"});
    std::rotate(exponents.begin(), exponents.begin() + 1, exponents.end());
    all.push_back({a, exponents, std::vector<int>(n), order + " rows"});
  }
  return all;
}

}  // namespace getrf::testing
