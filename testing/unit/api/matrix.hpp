#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <vector>

#include "backend/view.hpp"
#include "precisions.hpp"

namespace getrf::testing {

struct Matrix {
  Int m = 0;
  Int n = 0;
  std::vector<Scalar> elements = std::vector<Scalar>(static_cast<size_t>(m) * n);

  Scalar& operator()(int64_t i, int64_t j) { return elements[i + j * m]; }
  Scalar operator()(int64_t i, int64_t j) const { return elements[i + j * m]; }
  [[nodiscard]] Input<Scalar> view() const { return {elements.data(), m, n, m > 0 ? m : 1}; }
};

Matrix from_rows(std::initializer_list<std::initializer_list<Scalar>> rows);
Matrix filled(Int m, Int n, Scalar value);
Matrix identity(Int n);
/// Parts uniform in [-1, 1), exact in single precision.
Matrix random_matrix(const Precision& precision, Int m, Int n, uint64_t seed);

/// What a call returned.
struct Factors {
  Matrix lu;
  std::vector<Int> ipiv;
  Int info = 0;
};

::testing::AssertionResult pivots_in_range(const Factors& factors);

/// Whether P A v = L (U v) to rounding, for a few random v. NaN fails.
::testing::AssertionResult has_small_residual(const Precision& precision, const Matrix& a, const Factors& factors);

/// Whether info is as given, the residual small, and no multiplier larger than partial pivoting allows.
::testing::AssertionResult is_lu(const Precision& precision, const Matrix& a, const Factors& factors, Int info = 0);

::testing::AssertionResult same_bits(const Factors& first, const Factors& second);

}  // namespace getrf::testing
