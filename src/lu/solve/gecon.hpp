#pragma once

#include "lu/factors.hpp"

namespace getrf::lu {

enum class Norm { one, infinity };

/// Estimates 1 / (|A| |inv(A)|) from the factors on the group's only device, and `a_norm`, which is positive and
/// finite. Gives 0 if a solve overflows or divides by zero, and NaN if the factors hold one. It waits for each solve.
template <class T>
double estimate_condition(DeviceGroup& group, Workspace& workspace, Norm norm, const Factors<T>& factors,
                          double a_norm);

}  // namespace getrf::lu
