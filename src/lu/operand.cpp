#include "lu/operand.hpp"

#include "lu/out_of_core/distribute.hpp"

namespace getrf::lu {
namespace {

enum class Direction { load, store };

/// Copies between the operand's memory and a device's, and waits.
void copy_and_wait(DeviceGroup& group, StagedCopier& copier, Direction direction, View<std::byte> operand,
                   const StagedCopier::Place& place) {
  group.synchronize_updates();
  direction == Direction::load ? copier.upload(operand, {&place, 1}) : copier.download(place, operand);
  copier.finish();
}

/// The general case: a few columns at a time, transposed on their owner. Between devices they go through the host.
template <class T>
void transfer_in_pieces(DeviceGroup& group, Workspace& workspace, Direction direction, const Operand<T>& operand,
                        const DistributedMatrix<T>& a) {
  const Scratch scratch(workspace);
  const int64_t width = std::clamp<int64_t>(tuning::staging_bytes / (a.m * int64_t{sizeof(T)}), 1, a.n);
  std::vector<T*> staging;
  for (int i = 0; i < a.layout.owners; ++i)
    staging.push_back(workspace.device[i].take<T>(operand.by_rows ? a.m * width : 0));
  T* const pinned = workspace.pinned.take<T>(!operand.on_host && a.layout.owners > 1 ? a.m * width : 0);
  StagedCopier copier(group, workspace, operand.on_host ? operand.stored.bytes() : View<std::byte>{},
                      tuning::piece_bytes);
  if (workspace.counting) return;

  const bool loads = direction == Direction::load;
  for (Range run; run.end < a.n;) {
    run = {run.end, run.end + a.layout.run_length(run.end, std::min(width, a.n - run.end))};
    const int owner = a.layout.owner(run.begin);
    Stream& stream = *group[owner].update;
    const View<T> outer = operand.columns(run).stored;
    const View<T> inner = a.parts[owner].columns(a.layout.local(owner, run));
    const View<T> untransposed = operand.by_rows ? View<T>{staging[owner], outer.m, outer.n, outer.m} : inner;
    const auto copy = [&](Stream& on, View<T> out, View<T> in) { loads ? on.copy(out, in) : on.copy(in, out); };
    if (operand.by_rows && !loads) stream.kernels<T>().transpose(Op::transpose, inner, untransposed);
    if (operand.on_host) {
      copy_and_wait(group, copier, direction, outer.bytes(), {owner, untransposed.bytes()});
    } else if (owner == 0) {
      copy(stream, outer, untransposed);
    } else {
      const View<T> between{pinned, outer.m, outer.n, outer.m};
      for (const bool first_device : {loads, !loads}) {
        first_device ? copy(*group[0].update, outer, between) : copy(stream, between, untransposed);
        group.synchronize_updates();
      }
    }
    if (operand.by_rows && loads) stream.kernels<T>().transpose(Op::transpose, untransposed, inner);
  }
}

template <class T>
void transfer(DeviceGroup& group, Workspace& workspace, Direction direction, const Operand<T>& operand,
              const DistributedMatrix<T>& a) {
  if (operand.stored.empty()) return;
  const bool loads = direction == Direction::load;
  if (a.layout.owners == 1 && is_usable_in_place(group.properties(), Operand<T>{operand.stored, operand.on_host})) {
    if (workspace.counting) return;
    group.host_operand_written = group.host_operand_written || (operand.on_host && !loads);
    const View<T> from = loads ? operand.stored : a.parts.front();
    const View<T> to = loads ? a.parts.front() : operand.stored;
    if (from.data == to.data) return;
    Stream& stream = *group[0].update;
    return operand.by_rows ? stream.kernels<T>().transpose(Op::transpose, from, to) : stream.copy(from, to);
  }
  if (!operand.on_host || operand.by_rows) return transfer_in_pieces(group, workspace, direction, operand, a);
  std::vector<View<std::byte>> parts;
  for (const View<T>& part : a.parts) parts.push_back(part.bytes());
  loads ? scatter(group, workspace, operand.stored.bytes(), a.layout, parts)
        : gather(group, workspace, parts, a.layout, operand.stored.bytes());
}

}  // namespace

template <class T>
void load(DeviceGroup& group, Workspace& workspace, const Operand<T>& from, const DistributedMatrix<T>& to) {
  transfer(group, workspace, Direction::load, from, to);
}

template <class T>
void store(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& from, const Operand<T>& to) {
  transfer(group, workspace, Direction::store, to, from);
}

#define INSTANTIATE(T)                                                                          \
  template void load(DeviceGroup&, Workspace&, const Operand<T>&, const DistributedMatrix<T>&); \
  template void store(DeviceGroup&, Workspace&, const DistributedMatrix<T>&, const Operand<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
