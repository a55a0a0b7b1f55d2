#pragma once

#include "lu/factor/link.hpp"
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
           int first_rank, int64_t message_bytes);

  /// Runs the driver, and returns or throws with every message through. A rank that fails goes on passing panels until
  /// it is an owner, and then sends word to stop. On that word the others return false.
  bool run_driver();

  void broadcast(const lu::Step& step) override;
  [[nodiscard]] bool goes_first(const lu::Step& step) const override;
  Range poll(Range columns) override;

 private:
  struct Stopped {};

  [[nodiscard]] PanelMessage<T> message_of(const lu::Step& step) const;
  int64_t reserve_slots(lu::Arena& pinned);
  void send_panel(const lu::Step& step);
  void receive_panel(const lu::Step& step);
  void exchange(const lu::Step& step, bool stop, const Ring::Hook& hook);
  void stop_others();

  const lu::Factorization<T>& f_;
  const lu::Part<T>& part_;
  int first_rank_;
  int64_t message_bytes_;
  bool runs_at_once_;
  MessageCopier<T> copier_;
  std::array<lu::Arena, 2> slots_{};
  std::unique_ptr<Ring> ring_;
  size_t steps_exchanged_ = 0;
};

}  // namespace getrf::ranks
