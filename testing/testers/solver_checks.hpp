#pragma once

#include "testing/testers/check.hpp"

// The checks of gesvx and of mixed precision. Their sums are in extended precision, and in a fixed order.
namespace getrf::testers {

/// A X: the right-hand sides whose solution is X, but for their own rounding.
template <class T>
Source<T> right_sides_for(const Source<T>& a, const Source<T>& x);

/// max|x - exact x| / max|x|, for each column.
template <class T>
std::vector<double> forward_errors(const Solution<T>& solution);

/// Whether the factors are those of the scaled matrix, each column's componentwise backward error is below `tolerance`
/// times the unit roundoff and agrees with berr, and ferr covers its forward error.
template <class T>
Verdict check_gesvx(const Source<T>& a, const Factors<T>& factors, Check check, double tolerance);

/// After refinement, whether A is unchanged and X passes LAPACK's stopping test. After a fallback, as check_factors.
template <class T>
Verdict check_mixed(const Source<T>& a, const Factors<T>& factors, Check check, double tolerance);

}  // namespace getrf::testers
