#include "lu/factors.hpp"

namespace getrf::lu {
namespace {

/// The pivots of a square matrix, its info and its row order, side by side so that one copy moves them.
struct PackedPivots {
  PackedPivots(Arena& arena, int64_t n) : all{arena.take<int64_t>(2 * n + 1), 2 * n + 1, 1, 2 * n + 1} {
    found = {{all.data, 0, n}, all.data + n};
    order = found.info + 1;
  }

  void import(Stream& stream, const void* ipiv, int width, int64_t bad_pivots) const {
    stream.import_pivots(ipiv, width, found.pivots, found.info, bad_pivots);
    stream.order_rows(found.pivots, found.info, order);
  }

  View<int64_t> all;
  PivotsAndInfo found;
  int64_t* order;
};

/// Pivots that are not on the first device anyway are ordered by the CPU, which is the faster at that.
void import_through_host(DeviceGroup& group, Workspace& workspace, Ipiv ipiv, int64_t bad_pivots,
                         const PackedPivots& to) {
  const int64_t bytes = to.found.pivots.count * ipiv.width;
  const auto column = [&](void* data) { return View<std::byte>{static_cast<std::byte*>(data), bytes, 1, bytes}; };
  const PackedPivots packed(workspace.pinned, to.found.pivots.count);
  void* const on_host = ipiv.device > 0 ? workspace.pinned.take<std::byte>(bytes) : ipiv.data;
  if (workspace.counting) return;

  Stream& stream = *group[std::max(ipiv.device, 0)].update;
  if (ipiv.device > 0) stream.copy(column(ipiv.data), column(on_host));
  stream.synchronize();
  packed.import(*host_backend().device(0).make_stream(Priority::normal), on_host, ipiv.width, bad_pivots);
  group[0].update->copy(packed.all, to.all);
}

}  // namespace

template <class T>
DistributedMatrix<T> aligned_copy(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& a) {
  DistributedMatrix<T> copy = a;
  for (int i = 0; i < std::ssize(a.parts) && group.properties().needs_full_alignment; ++i) {
    const bool aligned = reinterpret_cast<uintptr_t>(a.parts[i].data) % sizeof(T) == 0;
    if (!aligned) copy.parts[i] = workspace.device[i].take_matrix<T>(a.m, a.parts[i].n);
  }
  copy_back(group, workspace, a, copy);
  return copy;
}

template <class T>
void copy_back(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& from,
               const DistributedMatrix<T>& to) {
  for (int i = 0; i < std::ssize(from.parts) && !workspace.counting; ++i) {
    if (from.parts[i].data != to.parts[i].data) group[i].update->copy(from.parts[i], to.parts[i]);
  }
}

template <class T>
Factors<T> import_factors(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& lu, Ipiv ipiv,
                          int64_t bad_pivots) {
  const PackedPivots packed(workspace.device[0], lu.n);
  if (ipiv.device != 0) import_through_host(group, workspace, ipiv, bad_pivots, packed);
  if (ipiv.device == 0 && !workspace.counting) packed.import(*group[0].update, ipiv.data, ipiv.width, bad_pivots);
  return {aligned_copy(group, workspace, lu), {packed.found}, packed.order};
}

template <class T>
const int64_t* row_order(DeviceGroup& group, Workspace& workspace, const Factors<T>& factors) {
  if (factors.order != nullptr) return factors.order;
  const auto [pivots, info] = factors.on_device.front();
  int64_t* const order = workspace.device[0].take<int64_t>(pivots.count);
  if (!workspace.counting) group[0].update->order_rows(pivots, info, order);
  return order;
}

#define INSTANTIATE(T)                                                                                         \
  template DistributedMatrix<T> aligned_copy(DeviceGroup&, Workspace&, const DistributedMatrix<T>&);           \
  template void copy_back(DeviceGroup&, Workspace&, const DistributedMatrix<T>&, const DistributedMatrix<T>&); \
  template const int64_t* row_order(DeviceGroup&, Workspace&, const Factors<T>&);                              \
  template Factors<T> import_factors(DeviceGroup&, Workspace&, const DistributedMatrix<T>&, Ipiv, int64_t);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
