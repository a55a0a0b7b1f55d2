#include "lu/operand.hpp"

#include "lu/out_of_core/staged_copier.hpp"

namespace getrf::lu {
namespace {

/// Between the operand and a matrix on a device that reaches both.
template <class T>
void copy(Stream& stream, bool loads, const Operand<T>& operand, View<T> a) {
  const View<T> from = loads ? operand.stored : a;
  const View<T> to = loads ? a : operand.stored;
  if constexpr (!std::is_same_v<T, std::byte>) {
    if (operand.by_rows) return stream.kernels<T>().transpose(Op::transpose, from, to);
  }
  stream.copy(from, to);
}

/// In general a run of columns goes to or from its owner, which transposes it if need be. Between devices it goes
/// through the host.
template <class T>
void transfer(DeviceGroup& group, Workspace& workspace, bool loads, const Operand<T>& operand,
              const DistributedMatrix<T>& a) {
  if (operand.stored.empty()) return;
  if (a.layout.owners == 1 && is_usable_in_place(group.properties(), Operand<T>{operand.stored, operand.on_host})) {
    if (workspace.counting) return;
    group.host_operand_written = group.host_operand_written || (operand.on_host && !loads);
    if (operand.stored.data != a.parts.front().data) copy(*group[0].update, loads, operand, a.parts.front());
    return;
  }
  const Scratch scratch(workspace);
  const bool is_staged = operand.by_rows || !operand.on_host;
  const int64_t width =
      is_staged ? std::clamp<int64_t>(tuning::staging_bytes / (a.m * int64_t{sizeof(T)}), 1, a.n) : a.n;
  std::vector<T*> staging;
  for (int i = 0; i < a.layout.owners; ++i)
    staging.push_back(workspace.device[i].take<T>(operand.by_rows ? a.m * width : 0));
  T* const pinned = workspace.pinned.take<T>(!operand.on_host && a.layout.owners > 1 ? a.m * width : 0);
  StagedCopier copier(group, workspace, operand.on_host ? operand.stored.bytes() : View<std::byte>{},
                      tuning::piece_bytes);
  if (workspace.counting) return;

  const auto transfer_run = [&](Range run, int owner, Range local) {
    Stream& stream = *group[owner].update;
    const View<T> outer = operand.columns(run).stored;
    const View<T> inner = a.parts[owner].columns(local);
    const View<T> untransposed = operand.by_rows ? View<T>{staging[owner], outer.m, outer.n, outer.m} : inner;
    if (operand.by_rows && !loads) copy<T>(stream, loads, {untransposed, false, true}, inner);
    if (operand.on_host) {
      const StagedCopier::Place place{owner, untransposed.bytes()};
      if (operand.by_rows) group.synchronize_updates();
      loads ? copier.upload(outer.bytes(), {&place, 1}) : copier.download(place, outer.bytes());
      if (operand.by_rows || run.end == a.n) copier.finish();
    } else if (owner == 0) {
      copy<T>(stream, loads, {outer}, untransposed);
    } else {
      const View<T> between{pinned, outer.m, outer.n, outer.m};
      for (const bool first_device : {loads, !loads}) {
        first_device ? copy<T>(*group[0].update, loads, {outer}, between)
                     : copy<T>(stream, loads, {between}, untransposed);
        group.synchronize_updates();
      }
    }
    if (operand.by_rows && loads) copy<T>(stream, loads, {untransposed, false, true}, inner);
  };
  a.layout.for_each_run({0, a.n}, transfer_run, width);
}

}  // namespace

template <class T>
void load(DeviceGroup& group, Workspace& workspace, const Operand<T>& from, const DistributedMatrix<T>& to) {
  transfer(group, workspace, true, from, to);
}

template <class T>
void store(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& from, const Operand<T>& to) {
  transfer(group, workspace, false, to, from);
}

#define INSTANTIATE(T)                                                                          \
  template void load(DeviceGroup&, Workspace&, const Operand<T>&, const DistributedMatrix<T>&); \
  template void store(DeviceGroup&, Workspace&, const DistributedMatrix<T>&, const Operand<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)
INSTANTIATE(std::byte)

}  // namespace getrf::lu
