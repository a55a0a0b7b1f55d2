#pragma once

#include "lu/out_of_core/host_matrix.hpp"

namespace getrf::lu {

/// factor_host_matrix, where the devices work on a copy.
template <class T>
HostFactors<T> factor_in_slabs(DeviceGroup& group, Workspace& workspace, View<T> a, Ipiv ipiv, int64_t width,
                               const Options& options);

}  // namespace getrf::lu
