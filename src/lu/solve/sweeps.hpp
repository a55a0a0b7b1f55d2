#pragma once

#include <vector>

#include "lu/device_group.hpp"
#include "lu/layout.hpp"

namespace getrf::lu {

/// Enqueues X = inv(op(L U)) X on the workers' update streams. The factors stay where they are, and X visits the owner
/// of each block column in turn: x[i] is its room on worker i, and it starts and ends in x[0]. It travels by peer copy
/// if `relay` is empty, else through that pinned matrix of its own size.
template <class T>
void enqueue_sweeps(DeviceGroup& team, Op op, const DistributedMatrix<T>& factors, const std::vector<View<T>>& x,
                    View<T> relay);

}  // namespace getrf::lu
