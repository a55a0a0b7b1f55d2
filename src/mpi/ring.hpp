#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "mpi/communicator.hpp"

namespace getrf::mpi {

/// Nonblocking broadcasts of host memory, two at a time, which every rank makes in the same order.
///
/// A buffer goes round the ring of ranks in messages, each passed on as it arrives. So every link carries it once, and
/// the next owner, who is on the critical path, has it first.
class Ring {
 public:
  /// Is given the end of a message, and must not throw.
  using Hook = std::function<void(const std::byte* end)>;

  Ring(const Communicator& communicator, int64_t largest_broadcast, int64_t message_bytes);

  /// Waits until the slot's last buffer has left, and its memory is free. It comes before each broadcast.
  void reclaim(int slot);

  /// Starts a broadcast from this rank. `before` may still be filling the buffer as its first messages leave.
  void send(int slot, std::span<std::byte> buffer, const Hook& before);

  /// Calls `after` as each message arrives. On return the buffer may still be on its way to the next rank.
  void receive(int slot, std::span<std::byte> buffer, int root, const Hook& after);

  /// Most transports move data only while the sender is inside MPI. This finishes the sends that a rank is already
  /// waiting for, and says whether others remain.
  bool poll();

 private:
  /// A buffer on its way to the next rank.
  struct Sends {
    std::vector<MPI_Request> messages;
    MPI_Request awaited = MPI_REQUEST_NULL;  ///< an empty message, which says that the receiver is waiting
  };

  [[nodiscard]] int neighbour(int distance) const;
  [[nodiscard]] std::span<std::byte> message_at(std::span<std::byte> buffer, size_t offset) const;
  void pass_on(Sends& sends, std::span<std::byte> message);

  const Communicator& communicator_;
  size_t message_bytes_;
  std::array<Sends, 2> sends_;  ///< by slot
  std::vector<MPI_Request> receives_;
};

}  // namespace getrf::mpi
