#pragma once

#include <mpi.h>

#include "ranks/interface.hpp"

namespace getrf::mpi {

/// Throws a TransportError unless MPI's `call` has succeeded.
void check(int code, const char* call);

/// A private copy of a communicator, with the error handler that the program gave the original.
class MpiTransport final : public ranks::Transport {
 public:
  explicit MpiTransport(MPI_Comm original);
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  /// Not a destructor, which could not report a failure and must not communicate after a TransportError.
  void close();

  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  /// The rank that is `distance` further round the ring, or 1 back.
  [[nodiscard]] int neighbour(int distance) const { return (rank_ + distance + size_) % size_; }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int world_rank() const override;
  [[nodiscard]] std::unique_ptr<ranks::Ring> make_ring(int64_t largest_broadcast, int64_t message_bytes) const override;
  [[nodiscard]] int rank_on_node() const override;
  void minima(std::span<int64_t> values) const override;
  void broadcast(std::span<std::byte> bytes, int root) const override;
  void shift(bool forward, std::span<const std::byte> out, std::span<std::byte> in,
             int64_t message_bytes) const override;

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace getrf::mpi
