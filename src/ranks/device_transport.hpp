#pragma once

#include "ranks/communicator.hpp"
#include "runtime/cache.hpp"
#include "runtime/settings.hpp"

namespace getrf::ranks {

/// Moves data between the ranks' devices with NCCL. Every call is collective, and part of a run_together.
///
/// A transfer never ends if one rank fails, and an abort may wait for the other ranks' aborts. So the ranks poll a
/// transfer together, and on any failure all abort at once. Only afterwards may they enqueue work that reads the data:
/// an aborted transfer leaves any pivots at all.
class DeviceTransport {
 public:
  /// Takes a kept communicator or makes one, unless MPI is to serve. Throws if `link` does not allow that.
  DeviceTransport(const Communicator& communicator, runtime::Link link, Backend& backend, lu::DeviceStreams& streams);
  DeviceTransport(const DeviceTransport&) = delete;
  DeviceTransport& operator=(const DeviceTransport&) = delete;
  ~DeviceTransport();

  /// The same on every rank.
  explicit operator bool() const { return !kept_.empty() && kept_.front().collectives != nullptr; }

  // These follow the work on the transfer stream, and return once they have ended on every rank.
  void broadcast(std::span<std::byte> buffer, int root);
  /// As Transport::shift.
  void shift(int distance, std::span<const std::byte> out, std::span<std::byte> in);

 private:
  void take_or_connect(Backend& backend);
  void connect(CollectivesLibrary& library);
  bool try_links(Collectives& collectives, std::span<std::byte> memory);
  bool try_transfer(Collectives& collectives, const auto& enqueue);
  void transfer(const auto& enqueue);
  bool wait_for_all(const auto& holds);
  void try_step(const auto& step);
  [[nodiscard]] int rank_at(int distance) const;

  const Communicator& communicator_;
  lu::DeviceStreams& streams_;
  runtime::KeptCommunicators kept_;  ///< none or one
  std::unique_ptr<Event> transferred_;
};

}  // namespace getrf::ranks
