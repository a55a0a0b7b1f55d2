#pragma once

#include "lu/device_group.hpp"
#include "lu/options.hpp"
#include "lu/workspace.hpp"

namespace getrf::lu {

/// Enqueues the algorithms of the single calls for one member, on the group's only device. Every member takes the same
/// workspace.
void enqueue_member(DeviceGroup& group, Workspace& workspace, const Batch& batch, int64_t index,
                    const Options& options);

}  // namespace getrf::lu
