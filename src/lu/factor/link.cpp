#include "lu/factor/link.hpp"

namespace getrf::lu {

template <class T>
DeviceLink<T>::DeviceLink(const Factorization<T>& factorization) : factorization_(factorization) {
  for (const Share<T>& to : factorization.shares) {
    for (const Share<T>& from : factorization.shares) {
      if (&to == &from) continue;
      through_host_ =
          through_host_ || !factorization.options.peer_copies || !to.worker->device.reaches(from.worker->device);
    }
  }
  if (!through_host_) return;
  const int64_t width = factorization.widest_panel();
  carve(factorization.team.relay, [&](Arena& arena) {
    for (PanelMessage& slot : relay_)
      slot = {arena.take_matrix<T>(factorization.m, width), {arena.take<int64_t>(width)}};
  });
}

template <class T>
void DeviceLink<T>::broadcast(const Step& step) {
  const std::vector<Share<T>>& shares = factorization_.shares;
  if (shares.size() == 1) return;
  const Share<T>& owner = shares[step.owner];
  const PanelMessage source = through_host_ ? send_to_relay(owner, step) : parcel_of(owner, step);
  const Event* turn = through_host_ ? owner.worker->marker.get() : owner.worker->panel_ready[step.parity].get();
  for (size_t distance = 1; distance < shares.size(); ++distance) {
    const Share<T>& share = shares[(step.owner + distance) % shares.size()];
    const DeviceStreams& worker = *share.worker;
    worker.transfer->wait(*turn);
    worker.transfer->wait(*worker.updated[step.parity]);
    copy(*worker.transfer, source, parcel_of(share, step));
    worker.transfer->record(*worker.panel_ready[step.parity]);
    // The next owner is on the critical path, so it has the link to itself before the others share it.
    if (distance == 1) turn = worker.panel_ready[step.parity].get();
  }
}

template <class T>
auto DeviceLink<T>::parcel_of(const Share<T>& share, const Step& step) const -> PanelMessage {
  return {factorization_.panel(share, step), share.pivots.slice(step.columns)};
}

/// Leaves the owner's marker at the end of the copy.
template <class T>
auto DeviceLink<T>::send_to_relay(const Share<T>& owner, const Step& step) -> PanelMessage {
  const PanelMessage from = parcel_of(owner, step);
  const PanelMessage& slot = relay_[step.parity];
  const PanelMessage to{slot.panel.block({0, from.panel.m}, {0, from.panel.n}),
                        slot.pivots.slice({0, from.pivots.count})};
  Stream& stream = *owner.worker->transfer;
  // For the owner this is the new panel; for the others, their reading of the slot two steps ago.
  for (const Share<T>& share : factorization_.shares) stream.wait(*share.worker->panel_ready[step.parity]);
  copy(stream, from, to);
  stream.record(*owner.worker->marker);
  return to;
}

template <class T>
void DeviceLink<T>::copy(Stream& stream, const PanelMessage& from, const PanelMessage& to) const {
  factorization_.team.trace.stage("send panel", stream, [&] {
    stream.copy(from.panel, to.panel);
    stream.copy(from.pivots.view(), to.pivots.view());
  });
}

#define INSTANTIATE(T) template class DeviceLink<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
