#pragma once

#include <gtest/gtest.h>

#include "backend/kernels.hpp"
#include "testing/support/matrix.hpp"
#include "testing/testers/measures.hpp"

// Whether results are right. A NaN fails every check of numbers.
namespace getrf::testing {

using ::testing::AssertionResult;

/// The largest abs(re) + abs(im), or NaN if there is one.
template <class T>
double max_magnitude(Input<T> a);

/// Whether each entry lies within `absolute` plus `relative` times its expected magnitude.
template <class T>
AssertionResult matches(Input<T> actual, Input<T> expected, double absolute = 0, double relative = 0);

/// Whether they differ by no more than another path's rounding would, in double precision.
bool are_close(std::span<const Scalar> actual, std::span<const Scalar> expected);

AssertionResult same_bits(const Factors& first, const Factors& second);

/// Whether each pivot names its own row or one below it, among `rows` rows.
AssertionResult are_in_range(Pivots pivots, int64_t rows);
AssertionResult pivots_in_range(const Factors& factors);

/// Whether P A v = L (U v) to rounding, for a few random v.
AssertionResult has_small_residual(const Precision& precision, const Matrix& a, const Factors& factors);

/// Whether info is as given, that residual small, and each pivot the largest of its column.
AssertionResult is_lu(const Precision& precision, const Matrix& a, const Factors& factors, Int info = 0);

/// The same for every entry of P A - L U, which costs a product. Without pivoting, each pivot must be the diagonal.
template <class T>
AssertionResult is_lu_of(Input<T> factors, Pivots pivots, Input<T> a, Pivoting pivoting = Pivoting::partial);
/// For factors in double precision.
AssertionResult is_lu_of(const Factors& factors, const Matrix& a, Pivoting pivoting);

/// Whether each column of X solves op(A) X = B with the backward error of substitution.
AssertionResult solves(const Precision& precision, char trans, const Matrix& a, const Matrix& x, const Matrix& b);

/// Of one column, summed in extended precision.
testers::BackwardErrors backward_errors(char trans, const Matrix& a, const Matrix& x, const Matrix& b, Int column = 0);

}  // namespace getrf::testing
