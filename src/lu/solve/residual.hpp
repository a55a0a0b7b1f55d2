#pragma once

#include "lu/solve/system.hpp"

// The two halves of a step of refinement. X, R and W lie on the first device.
namespace getrf::lu {

/// Enqueues R -= op(A) X, and unless W is empty, W += |op(A)| |X|.
template <class T>
void subtract_product(DeviceGroup& group, Workspace& workspace, Op op, const DistributedMatrix<T>& a, View<T> x,
                      View<T> r, View<Real<T>> w, const Options& options);

/// Enqueues X += inv(op(L U)) R with the system's factors. sizes[j] is about the largest entry of R's column j, which
/// keeps it within single precision; 0 leaves that column of X alone.
template <class T>
void add_correction(DeviceGroup& group, Workspace& workspace, Op op, const System<T>& system, View<T> r,
                    const std::vector<Real<T>>& sizes, View<T> x, const Options& options);

}  // namespace getrf::lu
