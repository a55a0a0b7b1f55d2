#pragma once

#include <initializer_list>
#include <vector>

#include "backend/view.hpp"
#include "testing/support/precision.hpp"

namespace getrf::testing {

/// The values of a matrix of any precision.
struct Matrix {
  Int m = 0;
  Int n = 0;
  std::vector<Scalar> elements = std::vector<Scalar>(static_cast<size_t>(m) * n);

  Scalar& operator()(int64_t i, int64_t j) { return elements[i + j * m]; }
  Scalar operator()(int64_t i, int64_t j) const { return elements[i + j * m]; }
  [[nodiscard]] std::span<Scalar> column(int64_t j) { return std::span(elements).subspan(j * m, m); }
  [[nodiscard]] std::span<const Scalar> column(int64_t j) const { return std::span(elements).subspan(j * m, m); }
  [[nodiscard]] Input<Scalar> view() const { return {elements.data(), m, n, m > 0 ? m : 1}; }
  bool operator==(const Matrix&) const = default;
};

Matrix from_rows(std::initializer_list<std::initializer_list<Scalar>> rows);
Matrix filled(Int m, Int n, Scalar value);
Matrix identity(Int n);
/// The identity with `block` in it, from row and column `corner` on.
Matrix inside_identity(const Matrix& block, Int n, Int corner);
/// Parts uniform in [-1, 1), exact in single precision.
Matrix random_matrix(const Precision& precision, Int m, Int n, uint64_t seed);
/// L U, where L has 64 x 64 blocks with huge inverses on its diagonal, and U is near the identity. Substitution keeps
/// the residual small; a product with the inverse does not.
Matrix with_ill_conditioned_l(const Precision& precision, Int n, std::initializer_list<Int> corners);

/// op(A) X
Matrix product(char trans, const Matrix& a, const Matrix& x);
/// With 'I' the infinity norm, else the 1-norm.
double norm_of(char norm, const Matrix& a);

/// What a factorization returned.
struct Factors {
  Matrix lu;
  std::vector<Int> ipiv;
  Int info = 0;
};

/// Factors that are given, and exchange no rows.
Factors without_exchanges(const Matrix& lu);

}  // namespace getrf::testing
