#pragma once

#include "lu/device_group.hpp"
#include "lu/layout.hpp"
#include "lu/options.hpp"
#include "lu/workspace.hpp"

// A caller's matrix in any form, and its copies to and from the form that kernels take.
namespace getrf::lu {

/// In host memory or on the group's first device. A complex one may be aligned only to its real type.
template <class T>
struct Operand {
  View<T> stored;  ///< the transpose, if by rows
  bool on_host = true;
  bool by_rows = false;

  [[nodiscard]] int64_t m() const { return by_rows ? stored.n : stored.m; }
  [[nodiscard]] int64_t n() const { return by_rows ? stored.m : stored.n; }
  [[nodiscard]] Operand columns(Range range) const {
    return {by_rows ? stored.rows(range) : stored.columns(range), on_host, by_rows};
  }
};

template <class T>
DistributedMatrix<T> take_distributed(Workspace& workspace, int64_t n, BlockCyclic layout) {
  DistributedMatrix<T> a{n, n, layout, {}};
  for (int i = 0; i < layout.owners; ++i)
    a.parts.push_back(workspace.device[i].take_matrix<T>(n, layout.count_before(i, n)));
  return a;
}

/// Calls visit(global columns, their view) for each run of the owner's columns.
template <class T, class Visit>
void for_each_block_column(const DistributedMatrix<T>& a, int owner, Visit visit) {
  a.layout.for_each_run({0, a.n}, [&](Range run, int its_owner, Range local) {
    if (its_owner == owner) visit(run, a.parts[owner].columns(local));
  });
}

/// That is so for the CPU, and for an integrated GPU that can read pageable memory.
inline bool works_on_host_memory(const DeviceProperties& device) {
  return device.shares_host_memory && device.reads_pageable;
}

/// Whether the first device's kernels can work on the operand where it lies.
template <class T>
bool is_usable_in_place(const DeviceProperties& device, const Operand<T>& a) {
  const bool aligned = !device.needs_full_alignment || reinterpret_cast<uintptr_t>(a.stored.data) % sizeof(T) == 0;
  return aligned && !a.by_rows && (!a.on_host || works_on_host_memory(device));
}

// These two do nothing where both sides are the same memory, and wait for a copy to or from memory that the device
// cannot work on. A host matrix by columns may also be one of std::byte.
template <class T>
void load(DeviceGroup& group, Workspace& workspace, const Operand<T>& from, const DistributedMatrix<T>& to);
template <class T>
void store(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& from, const Operand<T>& to);

/// Comes before work that overwrites `matrix`, which may be the operand itself.
template <class T>
void will_write(DeviceGroup& group, const Workspace& workspace, const DistributedMatrix<T>& matrix,
                const Operand<T>& a) {
  if (!workspace.counting && a.on_host && matrix.parts.front().data == a.stored.data) group.host_operand_written = true;
}

/// The operand itself if that is usable in place, else room of its size on the first device.
template <class T>
DistributedMatrix<T> room_for(DeviceGroup& group, Workspace& workspace, const Operand<T>& a) {
  if (is_usable_in_place(group.properties(), a)) return DistributedMatrix<T>::whole(a.stored);
  return DistributedMatrix<T>::whole(workspace.device[0].take_matrix<T>(a.m(), a.n()));
}

/// The same with the operand's values.
template <class T>
DistributedMatrix<T> loaded(DeviceGroup& group, Workspace& workspace, const Operand<T>& a) {
  DistributedMatrix<T> matrix = room_for(group, workspace, a);
  load(group, workspace, a, matrix);
  return matrix;
}

}  // namespace getrf::lu
