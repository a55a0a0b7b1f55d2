#pragma once

#include "lu/factor/driver.hpp"
#include "ranks/communicator.hpp"
#include "ranks/panel_message.hpp"

namespace getrf::ranks {

/// Takes panels between the GPUs of one node: the owner's writes to shared memory, all others read there, and MPI only
/// says when. Its signal is the checkpoint, so a rank that fails stops the others. The GPUs compute meanwhile.
template <class T>
class NodeLink final : public lu::PanelLink {
 public:
  /// `memory` holds two of the largest messages.
  NodeLink(const lu::Factorization<T>& f, const Communicator& communicator, std::byte* memory, int64_t slice_bytes)
      : f_(f), communicator_(communicator), memory_(memory), slice_bytes_(slice_bytes), copier_(f) {}

  /// As RingLink::run_driver, but a stop is thrown.
  bool run_driver() {
    lu::Feed none;
    lu::enqueue_factorization(f_, *this, none);
    return true;
  }

  void broadcast(const lu::Step& step) override {
    const int64_t slot_bytes = PanelMessage<T>::largest(f_.m, f_.widest_panel);
    const PanelMessage<T> message({memory_ + step.parity * slot_bytes, slot_bytes}, f_.m - step.columns.begin,
                                  step.columns.size(), slice_bytes_);
    // The owner's own reads of the slot come earlier in the stream that writes to it.
    const bool owns = f_.part_of(step.owner) != nullptr;
    if (!owns) copier_.wait_until_read(step);
    communicator_.checkpoint();
    if (owns) copier_.pack(step, message);
    for (int64_t slice = 0; slice < message.slices; ++slice) {
      f_.group.host_stage("wait for shared panel", [&] {
        if (owns) copier_.wait_until_packed(slice);
        communicator_.checkpoint();
      });
      if (!owns) copier_.unpack(step, message, slice);
    }
  }

 private:
  const lu::Factorization<T>& f_;
  const Communicator& communicator_;
  std::byte* memory_;
  int64_t slice_bytes_;
  MessageCopier<T> copier_;
};

}  // namespace getrf::ranks
