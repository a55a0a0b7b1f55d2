#pragma once

#include "lu/factors.hpp"
#include "lu/options.hpp"

// A solve with host factors that the device cannot hold. X stays there, and the factors pass it a panel at a time.
namespace getrf::lu {

struct StreamedSolve {
  int64_t panel_width = 0;
  int64_t batch_width = 0;  ///< columns of B. The factors travel once for each batch
  int64_t bytes = 0;        ///< that it takes on the device
};

/// The widest batches that take at most `bytes`; or if none does, those that take least.
template <class T>
StreamedSolve plan_streamed_solve(DeviceGroup& group, Op op, View<T> lu, View<T> b, int64_t bytes,
                                  const Options& options);

/// B = inv(op(A)) B on one device, for a B that is not empty and pivots that are in range. All are on the host.
template <class T>
void solve_streamed(DeviceGroup& group, Workspace& workspace, Op op, View<T> lu, Ipiv ipiv, View<T> b,
                    const StreamedSolve& plan, const Options& options);

}  // namespace getrf::lu
