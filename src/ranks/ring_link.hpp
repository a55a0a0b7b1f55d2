#pragma once

#include <exception>

#include "lu/factor/driver.hpp"
#include "ranks/communicator.hpp"
#include "ranks/panel_message.hpp"

namespace getrf::ranks {

/// Takes panels between ranks with one part each, through pinned memory. The calling thread does all the MPI: beside
/// a GPU it is free while the update runs, and on the host back end it polls its sends between pieces of that.
template <class T>
class RingLink final : public lu::PanelLink {
 public:
  /// `first_rank` is owner 0. Does not communicate.
  RingLink(const lu::Factorization<T>& factorization, lu::Workspace& workspace, const Communicator& communicator,
           int first_rank, int64_t message_bytes)
      : f_(factorization),
        part_(factorization.parts.front()),
        first_rank_(first_rank),
        message_bytes_(message_bytes),
        runs_at_once_(part_.streams->device.properties().is_cpu()),
        steps_(lu::owned_steps(factorization.steps)),
        copier_(factorization),
        ring_(communicator.transport.make_ring(reserve_slots(workspace.pinned), message_bytes)) {}

  /// Runs the driver, and returns or throws with every message through. A rank that fails goes on passing panels until
  /// it is an owner, and then sends word to stop. On that word the others return, and a checkpoint must follow.
  void run_driver() {
    try {
      lu::Feed none;
      lu::enqueue_factorization(f_, *this, none);
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch)
    } catch (const TransportError&) {
      throw;
    } catch (const std::exception&) {
      stop_others();
      throw;
    }
    for (const int slot : {0, 1}) ring_->reclaim(slot);
  }

  void broadcast(const lu::Step& step) override {
    if (f_.layout.owners == 1) return;
    ring_->reclaim(step.parity);
    step.owner == part_.owner ? send_panel(step) : receive_panel(step);
  }

  [[nodiscard]] bool goes_first(const lu::Step& step) const override {
    return runs_at_once_ && step.owner == part_.owner;
  }

  Range poll(Range columns) override {
    // The receivers come for the panel near the end of this update, so the pieces start large and halve.
    const bool in_pieces =
        runs_at_once_ && ring_->poll() && columns.size() >= 2 * tuning::mpi_narrowest_update * f_.layout.owners;
    // Where the pieces end depends on timing, and the bits of an integer product depend on that.
    return in_pieces && f_.options.math != lu::Math::integer ? Range{columns.begin, columns.begin + columns.size() / 2}
                                                             : columns;
  }

 private:
  struct Stopped {};

  [[nodiscard]] PanelMessage<T> message_of(const lu::Step& step) const {
    return {slots_[step.parity], f_.m - step.columns.begin, step.columns.size(), message_bytes_};
  }

  /// Returns the size of a slot.
  int64_t reserve_slots(lu::Arena& pinned) {
    if (f_.layout.owners == 1) return 0;
    const int64_t bytes = PanelMessage<T>::largest(f_.m, f_.widest_panel);
    for (lu::Arena& slot : slots_) slot = {pinned.take<std::byte>(bytes), bytes};
    return bytes;
  }

  void send_panel(const lu::Step& step) {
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

  void receive_panel(const lu::Step& step) {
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
  void exchange(const lu::Step& step, bool stop, const Ring::Hook& hook) {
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
    steps_exchanged_ = *message.stop != 0 ? steps_.size() : steps_exchanged_ + 1;
    if (failure) std::rethrow_exception(failure);
  }

  void stop_others() {
    if (f_.layout.owners == 1) return;
    try {
      f_.group.synchronize();  // no copy may touch a slot from here on
    } catch (const Error&) {   // NOLINT(bugprone-empty-catch): the first failure is the one to report
    }
    while (steps_exchanged_ < steps_.size()) {
      const lu::Step& step = steps_[steps_exchanged_];
      ring_->reclaim(step.parity);
      exchange(step, true, [](const std::byte*) {});
    }
    for (const int slot : {0, 1}) ring_->reclaim(slot);
  }

  const lu::Factorization<T>& f_;
  const lu::Part<T>& part_;
  int first_rank_;
  int64_t message_bytes_;
  bool runs_at_once_;
  std::vector<lu::Step> steps_;  ///< each with one owner, and so one broadcast
  MessageCopier<T> copier_;
  std::array<lu::Arena, 2> slots_{};
  std::unique_ptr<Ring> ring_;
  size_t steps_exchanged_ = 0;
};

}  // namespace getrf::ranks
