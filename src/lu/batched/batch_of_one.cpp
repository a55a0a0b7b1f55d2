#include "lu/batched/batch_of_one.hpp"

#include <algorithm>

namespace getrf::lu {

int64_t run_batch_of_one(DeviceGroup& group, Workspace& workspace, Batch batch, bool ipiv_on_host) {
  Stream& stream = *group[0].update;
  // The kernel reads and writes pinned memory itself, since a copy would take as long as it does.
  batch.info.data = workspace.pinned.take<std::byte>(batch.info.width);
  const int width = batch.pivot_bytes();
  auto* const ipiv = static_cast<std::byte*>(batch.ipiv.data);
  const int64_t staged_bytes = ipiv_on_host && batch.pivoting ? width * std::min(batch.m.value, batch.n.value) : 0;
  auto* const staged = workspace.pinned.take<std::byte>(staged_bytes);
  const bool inverts = batch.routine == Batch::Routine::getri;
  const int64_t element = batch.element_bytes();
  const View<std::byte> a{static_cast<std::byte*>(batch.a.data), batch.m.value * element, batch.n.value,
                          batch.a.ld.value * element};
  const View<std::byte> factors{workspace.device[0].take<std::byte>(inverts ? a.m * a.n : 0), a.m, a.n, a.m};
  if (workspace.counting) return 0;

  if (staged_bytes > 0) batch.ipiv.data = staged;
  if (staged_bytes > 0 && !batch.factors()) {
    stream.synchronize();  // the caller's earlier work may still be writing them
    std::copy_n(ipiv, staged_bytes, staged);
  }
  if (inverts) {
    stream.copy(a, factors);
    batch.a.data = factors.data;
    batch.a.ld.value = batch.m.value;
  }
  group.stage("batch of one", stream, [&] { stream.run_batch(batch); });
  stream.synchronize();
  if (batch.factors()) std::copy_n(staged, staged_bytes, ipiv);
  return batch.info[0];
}

}  // namespace getrf::lu
