#pragma once

#include <complex>
#include <functional>

#include "testing/testers/matrix_kind.hpp"

namespace getrf::testers {

/// Entry (i, j) of a matrix from an application. A real matrix takes the real part.
using EntryOf = std::function<std::complex<double>(int64_t i, int64_t j)>;

/// The matrix of order n, for a family from `rowgraded` to `damped`. `step` scales the imaginary part of
/// `complexstep` and `damped`.
EntryOf application_matrix(Family family, int64_t n, double step);

}  // namespace getrf::testers
