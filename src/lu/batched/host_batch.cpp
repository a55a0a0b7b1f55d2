#include "lu/batched/host_batch.hpp"

#include <algorithm>

#include "backend/tuning.hpp"

namespace getrf::lu {
namespace {

/// The bytes of one member's operands.
struct MemberBytes {
  explicit MemberBytes(const Batch& batch)
      : a(batch.m.value * batch.n.value * batch.element_bytes()),
        b(batch.n.value * batch.nrhs.value * batch.element_bytes()),
        ipiv(std::min(batch.m.value, batch.n.value) * batch.pivot_bytes()),
        info(batch.info.width) {}

  int64_t a, b, ipiv, info;
};

Batch take_packed(Arena& arena, Batch batch, int64_t count) {
  const MemberBytes bytes(batch);
  const int64_t m = batch.m.value;
  const int64_t n = batch.n.value;
  batch.a = {arena.take<std::byte>(count * bytes.a), m * n, false, 0, {m, {}}};
  batch.b = {arena.take<std::byte>(count * bytes.b), n * batch.nrhs.value, false, 0, {n, {}}};
  batch.ipiv = {arena.take<std::byte>(count * bytes.ipiv), std::min(m, n), false, batch.ipiv.argument, {}};
  batch.info.data = arena.take<std::byte>(count * bytes.info);
  return batch;
}

/// Some members on their way. A stream of its own orders their copies and kernels.
struct Slot {
  void enqueue(const HostBatch& host) const {
    const MemberBytes bytes(staged);
    const auto copy = [&](void* from, void* to, int64_t each) {
      const int64_t all = each * staged.count;
      if (all == 0) return;
      stream->copy_bytes({static_cast<std::byte*>(from), all, 1, all}, {static_cast<std::byte*>(to), all, 1, all});
    };
    copy(staged.a.data, on_device.a.data, bytes.a);
    if (staged.routine != Batch::Routine::getri) copy(staged.b.data, on_device.b.data, bytes.b);
    if (host.factors_first) {
      Batch factoring = on_device;
      factoring.routine = Batch::Routine::getrf;
      factoring.nrhs.value = 0;
      stream->run_batch(factoring);
    } else if (!staged.factors()) {
      copy(staged.ipiv.data, on_device.ipiv.data, bytes.ipiv);
    }
    stream->run_batch(on_device);
    if (host.returns_factors) {
      copy(on_device.a.data, staged.a.data, bytes.a);
      copy(on_device.ipiv.data, staged.ipiv.data, bytes.ipiv);
    }
    copy(on_device.b.data, staged.b.data, bytes.b);
    copy(on_device.info.data, staged.info.data, bytes.info);
  }

  Stream* stream;
  Batch staged;
  Batch on_device;
};

int64_t members_per_slot(const Batch& batch, int64_t piece_bytes) {
  const MemberBytes bytes(batch);
  const int64_t each = bytes.a + bytes.b + bytes.ipiv + bytes.info;
  // A small batch is cut too, so that its copies overlap.
  const int64_t most = piece_bytes / each;
  const int64_t members = std::clamp(batch.count / tuning::host_batch_pieces, most / tuning::host_batch_pieces, most);
  return std::clamp<int64_t>(members, 1, batch.count);
}

}  // namespace

void run_host_batch(DeviceGroup& group, Workspace& workspace, const HostBatch& host, int64_t piece_bytes) {
  const int64_t count = host.batch.count;
  const int64_t step = members_per_slot(host.batch, piece_bytes);
  std::vector<Slot> slots;
  for (Stream* stream : group[0].streams()) {
    if (std::ssize(slots) * step >= count) break;
    slots.push_back(
        {stream, take_packed(workspace.pinned, host.batch, step), take_packed(workspace.device[0], host.batch, step)});
  }
  if (workspace.counting) return;

  group.synchronize();  // the caller's earlier work may still be writing pinned operands
  const int64_t in_flight = std::ssize(slots) * step;
  for (int64_t first = 0; first < count + in_flight; first += step) {
    Slot& slot = slots[first / step % slots.size()];
    if (first >= in_flight) {
      slot.stream->synchronize();
      group.host_operand_written = true;
      group.host_stage("store members", [&] { host.store(slot.staged, first - in_flight); });
    }
    if (first >= count) continue;
    slot.staged.count = slot.on_device.count = std::min(step, count - first);
    group.host_stage("load members", [&] { host.load(slot.staged, first); });
    group.stage("members", *slot.stream, [&] { slot.enqueue(host); });
  }
}

}  // namespace getrf::lu
