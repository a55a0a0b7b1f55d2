#include "lu/factor/link.hpp"

namespace getrf::lu {

template <class T>
DeviceLink<T>::DeviceLink(const Factorization<T>& f, Workspace& workspace)
    : f_(f), through_host_(f.parts.size() > 1 && !(f.options.peer_copies && f.group.has_peer_access())) {
  if (!through_host_) return;
  for (Panel& slot : on_host_) {
    slot = {workspace.pinned.take_matrix<T>(f.m, f.widest_panel), workspace.pinned.take_pivots(f.widest_panel)};
  }
}

template <class T>
void DeviceLink<T>::broadcast(const Step& step) {
  if (f_.parts.size() == 1) return;
  const Part<T>& owner = f_.parts[step.owner];
  const Panel source = through_host_ ? send_to_host(owner, step) : panel_of(owner, step);
  const Event* turn = through_host_ ? owner.streams->marker.get() : owner.streams->panel_ready[step.parity].get();
  for (size_t distance = 1; distance < f_.parts.size(); ++distance) {
    const Part<T>& part = f_.parts[(step.owner + distance) % f_.parts.size()];
    const DeviceStreams& streams = *part.streams;
    streams.transfer->wait(*turn);
    streams.transfer->wait(*streams.updated[step.parity]);
    copy(*streams.transfer, source, panel_of(part, step));
    streams.transfer->record(*streams.panel_ready[step.parity]);
    // The next owner is on the critical path, so it has the link to itself before the others share it.
    if (distance == 1) turn = streams.panel_ready[step.parity].get();
  }
}

template <class T>
auto DeviceLink<T>::panel_of(const Part<T>& part, const Step& step) const -> Panel {
  return {f_.panel(part, step), part.pivots.slice(step.columns)};
}

/// Leaves the owner's marker at the end of the copy.
template <class T>
auto DeviceLink<T>::send_to_host(const Part<T>& owner, const Step& step) -> Panel {
  const Panel from = panel_of(owner, step);
  const Panel& slot = on_host_[step.parity];
  const Panel to{slot.l.block({0, from.l.m}, {0, from.l.n}), slot.pivots.slice({0, from.pivots.count})};
  Stream& stream = *owner.streams->transfer;
  // For the owner this is the new panel; for the others, their reading of the slot two steps ago.
  for (const Part<T>& part : f_.parts) stream.wait(*part.streams->panel_ready[step.parity]);
  copy(stream, from, to);
  stream.record(*owner.streams->marker);
  return to;
}

template <class T>
void DeviceLink<T>::copy(Stream& stream, const Panel& from, const Panel& to) const {
  f_.group.stage("send panel", stream, [&] {
    stream.copy(from.l, to.l);
    stream.copy(from.pivots.view(), to.pivots.view());
  });
}

#define INSTANTIATE(T) template class DeviceLink<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
