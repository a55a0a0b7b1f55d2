#pragma once

#include "lu/factors.hpp"
#include "lu/operand.hpp"

namespace getrf::lu {

/// Waits to learn LAPACK's info, and returns it. If it is 0, enqueues factors.lu = inv(A), on the group's only device.
template <class T>
int64_t invert(DeviceGroup& group, Workspace& workspace, const Factors<T>& factors, const Options& options);

/// The same without the wait. Info stays with the factors, and unless it is 0 they are overwritten with no inverse.
template <class T>
void enqueue_inverse(DeviceGroup& group, Workspace& workspace, const Factors<T>& factors, const Options& options);

/// Replaces a caller's factors by the inverse. Returns info, or -1 for a pivot that is out of range.
template <class T>
int64_t invert(DeviceGroup& group, Workspace& workspace, const Operand<T>& factors, Ipiv ipiv, const Options& options);

}  // namespace getrf::lu
