#include "ranks/ring_link.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "lu/factor/driver.hpp"

namespace getrf::ranks {

template <class T>
RingLink<T>::RingLink(const lu::Factorization<T>& factorization, lu::Workspace& workspace,
                      const Communicator& communicator, int first_rank, int64_t message_bytes)
    : f_(factorization),
      part_(factorization.parts.front()),
      first_rank_(first_rank),
      message_bytes_(message_bytes),
      runs_at_once_(part_.streams->device.properties().is_cpu()),
      copier_(factorization),
      ring_(communicator.transport.make_ring(reserve_slots(workspace.pinned), message_bytes)) {}

template <class T>
void RingLink<T>::broadcast(const lu::Step& step) {
  if (f_.layout.owners == 1) return;
  ring_->reclaim(step.parity);
  step.owner == part_.owner ? send_panel(step) : receive_panel(step);
}

template <class T>
bool RingLink<T>::goes_first(const lu::Step& step) const {
  return runs_at_once_ && step.owner == part_.owner;
}

template <class T>
Range RingLink<T>::poll(Range columns) {
  // The receivers come for the panel near the end of this update, so the pieces start large and halve.
  const bool in_pieces =
      runs_at_once_ && ring_->poll() && columns.size() >= 2 * tuning::mpi_narrowest_update * f_.layout.owners;
  // Where the pieces end depends on timing, and the bits of an integer product depend on that.
  return in_pieces && f_.options.math != lu::Math::integer ? Range{columns.begin, columns.begin + columns.size() / 2}
                                                           : columns;
}

template <class T>
PanelMessage<T> RingLink<T>::message_of(const lu::Step& step) const {
  return {slots_[step.parity], f_.m - step.columns.begin, step.columns.size(), message_bytes_};
}

/// Returns the size of a slot.
template <class T>
int64_t RingLink<T>::reserve_slots(lu::Arena& pinned) {
  if (f_.layout.owners == 1) return 0;
  const int64_t bytes = PanelMessage<T>::largest(f_.m, f_.widest_panel);
  for (lu::Arena& slot : slots_) slot = {pinned.take<std::byte>(bytes), bytes};
  return bytes;
}

template <class T>
void RingLink<T>::send_panel(const lu::Step& step) {
  const PanelMessage<T> message = message_of(step);
  copier_.pack(step, message);
  // The last panel would stand still while this thread waits for the device.
  if (!runs_at_once_) ring_->reclaim(1 - step.parity);
  int64_t here = 0;
  exchange(step, false, [&](const std::byte* end) {
    while (here == 0 || (here < message.slices && message.start_of_slice(here) < end))
      copier_.wait_until_packed(here++);
  });
}

template <class T>
void RingLink<T>::receive_panel(const lu::Step& step) {
  const PanelMessage<T> message = message_of(step);
  copier_.wait_until_read(step);
  int64_t copied = 0;
  const auto copy_whole_slices = [&](const std::byte* end) {
    while (copied < message.slices && message.start_of_slice(copied + 1) <= end)
      copier_.unpack(step, message, copied++);
  };
  f_.group.host_stage("wait for panel", [&] { exchange(step, false, copy_whole_slices); });
  if (*message.stop != 0) throw Stopped{};
}

/// This rank's part in the step's broadcast, which it finishes even if the hook throws. The slot is free.
template <class T>
void RingLink<T>::exchange(const lu::Step& step, bool stop, const Ring::Hook& hook) {
  const PanelMessage<T> message = message_of(step);
  const bool sends = step.owner == part_.owner;
  std::exception_ptr failure;
  const auto guarded = [&](const std::byte* end) {
    try {
      if (!failure) hook(end);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    // Until the first slice is here the device may be reading the slot's last panel. The word leaves after the last.
    if (sends) *message.stop = stop || failure ? 1 : 0;
  };
  // A reference makes a std::function without allocating.
  if (sends) {
    ring_->send(step.parity, message.bytes(), std::ref(guarded));
  } else {
    ring_->receive(step.parity, message.bytes(), (first_rank_ + step.owner) % f_.layout.owners, std::ref(guarded));
  }
  steps_exchanged_ = *message.stop != 0 ? f_.steps.size() : steps_exchanged_ + 1;
  if (failure) std::rethrow_exception(failure);
}

template <class T>
bool RingLink<T>::run_driver() {
  bool complete = true;
  try {
    lu::Feed none;
    lu::enqueue_factorization(f_, *this, none);
  } catch (const Stopped&) {
    complete = false;
  } catch (const TransportError&) {
    throw;
  } catch (const std::exception&) {
    stop_others();
    throw;
  }
  for (const int slot : {0, 1}) ring_->reclaim(slot);
  return complete;
}

template <class T>
void RingLink<T>::stop_others() {
  if (f_.layout.owners == 1) return;
  try {
    f_.group.synchronize();  // no copy may touch a slot from here on
  } catch (const Error&) {   // NOLINT(bugprone-empty-catch): the first failure is the one to report
  }
  while (steps_exchanged_ < f_.steps.size()) {
    const lu::Step& step = f_.steps[steps_exchanged_];
    ring_->reclaim(step.parity);
    exchange(step, true, [](const std::byte*) {});
  }
  for (const int slot : {0, 1}) ring_->reclaim(slot);
}

#define INSTANTIATE(T) template class RingLink<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::ranks
