// A blocking call on one band: its copies to and from the device, and the wait for its info.
#include <algorithm>

#include "lu/band/band.hpp"
#include "lu/operand.hpp"

namespace getrf::lu {

template <class T>
int64_t run_single_band(DeviceGroup& group, Workspace& workspace, const SingleBand& call, BandPanels panels,
                        const Options& options) {
  Stream& stream = *group[0].update;
  Batch batch = call.batch;
  const kernels::BandShape shape(batch);
  const bool factors = batch.factors();
  const Operand<T> callers_ab{
      {static_cast<T*>(batch.a.data) - call.diagonal, call.diagonal + shape.kl + 1, shape.n, batch.a.ld.value + 1},
      call.on_host};
  const Operand<T> callers_b{{static_cast<T*>(batch.b.data), shape.n, batch.nrhs.value, batch.b.ld.value},
                             call.on_host && batch.nrhs.value > 0};
  const auto on_device = [&](const Operand<T>& callers) {
    return callers.on_host ? loaded(group, workspace, callers) : DistributedMatrix<T>::whole(callers.stored);
  };
  const DistributedMatrix<T> ab = on_device(callers_ab), b = on_device(callers_b);
  const View<T> ab_view = ab.parts.front(), b_view = b.parts.front();
  batch.a = {.data = ab_view.data == nullptr ? nullptr : ab_view.data + call.diagonal, .ld = {ab_view.ld - 1, {}}};
  batch.b = {.data = b_view.data, .ld = {b_view.ld, {}}};
  if (!is_usable_in_place(group.properties(), Operand<T>{b_view, false})) panels.solve = 0;

  const int64_t bytes = shape.pivots() * batch.info.width;
  const View<std::byte> callers_pivots{static_cast<std::byte*>(batch.ipiv.data), bytes, 1, bytes};
  const bool copies_pivots = call.ipiv_on_host && !works_on_host_memory(group.properties());
  const bool pins_pivots = shape.pivots() <= tuning::band_pinned_pivots;
  if (copies_pivots) batch.ipiv.data = (pins_pivots ? workspace.pinned : workspace.device[0]).take<std::byte>(bytes);
  const View<std::byte> pivots{static_cast<std::byte*>(batch.ipiv.data), bytes, 1, bytes};
  const auto copy_pivots = [&](View<std::byte> from, View<std::byte> to) {
    if (!copies_pivots || workspace.counting) return;
    if (!factors) stream.synchronize();  // the caller's earlier work may still be writing them
    pins_pivots ? void(std::copy_n(from.data, bytes, to.data)) : stream.copy(from, to);
  };
  batch.info.data = workspace.pinned.take<std::byte>(batch.info.width);

  if (!factors) copy_pivots(callers_pivots, pivots);
  if (factors) will_write(group, workspace, ab, callers_ab);
  will_write(group, workspace, b, callers_b);
  if (panels.factor > 0) gbtrf<T>(group, workspace, batch, 0, panels.factor, options);
  Batch rest = batch;
  rest.is_factored = panels.factor > 0;
  // The blocked solve cannot see info, and B must stay as it is unless that is 0.
  if (panels.solve > 0) rest.nrhs.value = 0;
  if (!workspace.counting) {
    group.stage("band", stream, [&] { stream.run_batch(rest); });
    stream.synchronize();
  }
  const int64_t info = workspace.counting ? 0 : batch.info[0];
  if (info == 0 && panels.solve > 0) gbtrs<T>(group, workspace, batch, panels.solve);

  if (factors && callers_ab.on_host) store(group, workspace, ab, callers_ab);
  if (factors) copy_pivots(pivots, callers_pivots);
  if (info == 0 && callers_b.on_host) store(group, workspace, b, callers_b);
  return info;
}

#define INSTANTIATE(T) \
  template int64_t run_single_band<T>(DeviceGroup&, Workspace&, const SingleBand&, BandPanels, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
