#pragma once

#include "lu/device_group.hpp"
#include "lu/options.hpp"
#include "lu/workspace.hpp"

namespace getrf::lu {

/// Whether the algorithms of the single calls, on one member after another, beat the device's own for batches, or
/// alone keep the bits reproducible.
bool goes_one_by_one(const Batch& batch, const DeviceProperties& device, const Options& options);

/// Enqueues those algorithms for one member, on the group's only device. Every member takes the same workspace.
void enqueue_member(DeviceGroup& group, Workspace& workspace, const Batch& batch, int64_t index,
                    const Options& options);

}  // namespace getrf::lu
