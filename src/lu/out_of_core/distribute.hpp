#pragma once

#include <span>

#include "lu/layout.hpp"
#include "lu/out_of_core/staged_copier.hpp"

// Copies between a host matrix and its block-cyclic parts, part i on the group's device i.
namespace getrf::lu {

/// Calls visit(global columns, their place on a device) for each run of `columns` with one owner.
template <class Visit>
void for_each_run(const BlockCyclic& layout, std::span<const View<std::byte>> parts, Range columns, Visit visit) {
  for (int64_t k = columns.begin, width = 0; k < columns.end; k += width) {
    width = layout.run_length(k, columns.end - k);
    const Range run{k, k + width};
    const int owner = layout.owner(k);
    visit(run, StagedCopier::Place{owner, parts[owner].columns(layout.local(owner, run))});
  }
}

// These two start after the group's earlier work, and block.
void scatter(DeviceGroup& group, Workspace& workspace, Input<std::byte> a, const BlockCyclic& layout,
             std::span<const View<std::byte>> parts);
void gather(DeviceGroup& group, Workspace& workspace, std::span<const View<std::byte>> parts, const BlockCyclic& layout,
            View<std::byte> a);

}  // namespace getrf::lu
