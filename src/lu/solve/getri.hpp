#pragma once

#include "lu/factors.hpp"
#include "lu/operand.hpp"

namespace getrf::lu {

/// Enqueues factors.lu = inv(A), on the group's only device. If it `waits` to learn LAPACK's info, it returns that and
/// goes on only for 0. Else info stays with the factors, and unless it is 0 they are overwritten with no inverse.
template <class T>
int64_t invert(DeviceGroup& group, Workspace& workspace, const Factors<T>& factors, const Options& options,
               bool waits = true);

/// Replaces a caller's factors by the inverse. Returns info, or -1 for a pivot that is out of range.
template <class T>
int64_t invert(DeviceGroup& group, Workspace& workspace, const Operand<T>& factors, Ipiv ipiv, const Options& options);

}  // namespace getrf::lu
