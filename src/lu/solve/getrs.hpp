#pragma once

#include "lu/factors.hpp"
#include "lu/options.hpp"

namespace getrf::lu {

/// Enqueues B = inv(op(A)) B, for a B on the first device that is not empty. The factors are only read. If their info
/// on that device is not 0, B stays as it is.
template <class T>
void solve(DeviceGroup& group, Workspace& workspace, Op op, const Factors<T>& factors, View<T> b,
           const Options& options);

/// How many columns of B a solve takes at a time.
int64_t solve_batch_width(int64_t column_bytes, int64_t nrhs, const Options& options);

}  // namespace getrf::lu
