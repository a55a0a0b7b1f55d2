#pragma once

#include "lu/factors.hpp"
#include "lu/options.hpp"

namespace getrf::lu {

class Feed;

/// Enqueues P A = L U in place, for a matrix that is not empty and has a part on each of the group's devices. The
/// result lives in `a` and the workspace. Without a feed all of `a` is on the devices already.
template <class T>
Factors<T> factor(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& a, const Options& options,
                  Feed* feed = nullptr);

}  // namespace getrf::lu
