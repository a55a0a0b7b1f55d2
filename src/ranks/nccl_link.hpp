#pragma once

#include "lu/factor/driver.hpp"
#include "ranks/device_transport.hpp"
#include "ranks/panel_message.hpp"

namespace getrf::ranks {

/// Takes panels from device to device, on the transfer streams. The host waits for each while the devices update.
template <class T>
class NcclLink final : public lu::PanelLink {
 public:
  /// `first_rank` is owner 0. Does not communicate.
  NcclLink(const lu::Factorization<T>& f, lu::Workspace& workspace, DeviceTransport& transport, int first_rank)
      : f_(f), transport_(transport), first_rank_(first_rank), copier_(f) {
    // One stream fills, sends and empties it, so one message is enough.
    const int64_t bytes = PanelMessage<T>::largest(f.m, f.widest_panel);
    memory_ = {workspace.device[0].take<std::byte>(bytes), bytes};
  }

  void run_driver() {
    lu::Feed none;
    lu::enqueue_factorization(f_, *this, none);
  }

  void broadcast(const lu::Step& step) override {
    const PanelMessage<T> message(memory_, f_.m - step.columns.begin, step.columns.size(), tuning::never / 2);
    const bool owns = f_.part_of(step.owner) != nullptr;
    if (owns) copier_.pack(step, message);
    const int root = (first_rank_ + step.owner) % f_.layout.owners;
    f_.group.host_stage("wait for panel", [&] { transport_.broadcast(message.bytes(), root); });
    if (!owns) copier_.unpack(step, message, 0);
  }

 private:
  const lu::Factorization<T>& f_;
  DeviceTransport& transport_;
  int first_rank_;
  MessageCopier<T> copier_;
  lu::Arena memory_;
};

}  // namespace getrf::ranks
