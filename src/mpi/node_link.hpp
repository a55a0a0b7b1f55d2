#pragma once

#include "lu/factor/link.hpp"
#include "mpi/communicator.hpp"
#include "mpi/panel_message.hpp"

namespace getrf::scalapack {

/// Takes panels between the GPUs of one node: the owner's writes to shared memory, all others read there, and MPI only
/// says when. Its signal is the checkpoint, so a rank that fails stops the others. The GPUs compute meanwhile.
template <class T>
class NodeLink final : public lu::PanelLink {
 public:
  static int64_t memory_bytes(const lu::Factorization<T>& f) { return 2 * PanelMessage<T>::largest(f); }

  NodeLink(const lu::Factorization<T>& f, const Communicator& communicator, std::byte* memory, int64_t slice_bytes)
      : f_(f), communicator_(communicator), memory_(memory), slice_bytes_(slice_bytes), copier_(f) {}

  void broadcast(const lu::Step& step) override {
    const PanelMessage<T> parcel(memory_ + step.parity * PanelMessage<T>::largest(f_), f_.m - step.columns.begin,
                                 step.columns.size(), slice_bytes_);
    // The owner's own reads of the slot come earlier in the stream that writes to it.
    const bool owns = f_.share_of(step.owner) != nullptr;
    if (!owns) copier_.wait_until_read(step);
    communicator_.checkpoint();
    if (owns) copier_.pack(step, parcel);
    for (int64_t slice = 0; slice < parcel.slices; ++slice) {
      f_.team.trace.host_stage("wait for shared panel", [&] {
        if (owns) copier_.wait_until_packed(slice);
        communicator_.checkpoint();
      });
      if (!owns) copier_.unpack(step, parcel, slice);
    }
  }

 private:
  const lu::Factorization<T>& f_;
  const Communicator& communicator_;
  std::byte* memory_;
  int64_t slice_bytes_;
  MessageCopier<T> copier_;
};

}  // namespace getrf::scalapack
