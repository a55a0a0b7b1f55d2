#pragma once

#include "lu/device_group.hpp"

namespace getrf::lu {

enum class Norm { one, infinity };

/// Estimates 1 / (|A| |inv(A)|) from the factors on the team's only device, and `a_norm`, which is positive and finite.
/// Gives 0 if a solve overflows or divides by zero, and NaN if the factors hold one. Returns with the team idle.
template <class T>
double estimate_reciprocal_condition(DeviceGroup& team, Norm norm, View<T> factors, double a_norm);

}  // namespace getrf::lu
