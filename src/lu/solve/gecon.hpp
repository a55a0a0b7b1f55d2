#pragma once

#include "lu/factors.hpp"
#include "lu/solve/norms.hpp"

namespace getrf::lu {

/// Estimates 1 / (|A| |inv(A)|) from the factors and that norm of A. Gives 0 if the norm is 0 or infinite, or if a
/// solve overflows or divides by zero; and NaN if the norm or the factors hold one. It waits for each solve.
template <class T>
double estimate_condition(DeviceGroup& group, Workspace& workspace, Norm norm, const DistributedMatrix<T>& lu,
                          double a_norm, const Options& options);

}  // namespace getrf::lu
