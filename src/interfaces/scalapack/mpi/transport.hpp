#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>

#include "ranks/interface.hpp"

namespace getrf::mpi {

/// Throws a TransportError unless MPI's `call` has succeeded.
inline void check(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  const bool known = MPI_Error_string(code, text.data(), &length) == MPI_SUCCESS;
  throw ranks::TransportError(std::string(call) + ": " + (known ? text.data() : "error " + std::to_string(code)));
}

/// A private copy of a communicator, with the error handler that the program gave the original.
class MpiTransport final : public ranks::Transport {
 public:
  explicit MpiTransport(MPI_Comm original) {
    check(MPI_Comm_dup(original, &handle_), "MPI_Comm_dup");
    check(MPI_Comm_rank(handle_, &rank_), "MPI_Comm_rank");
    check(MPI_Comm_size(handle_, &size_), "MPI_Comm_size");
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  /// Not a destructor, which could not report a failure and must not communicate after a TransportError.
  void close() { check(MPI_Comm_free(&handle_), "MPI_Comm_free"); }

  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  /// The rank that is `distance` further round the ring, or back.
  [[nodiscard]] int neighbour(int distance) const { return (rank_ + distance + size_) % size_; }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] std::unique_ptr<ranks::Ring> make_ring(int64_t largest_broadcast, int64_t message_bytes) const override;

  [[nodiscard]] int world_rank() const override {
    int rank = 0;
    check(MPI_Comm_rank(MPI_COMM_WORLD, &rank), "MPI_Comm_rank");
    return rank;
  }

  [[nodiscard]] int rank_on_node() const override {
    MPI_Comm node = MPI_COMM_NULL;
    int rank = 0;
    check(MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node), "MPI_Comm_split_type");
    check(MPI_Comm_rank(node, &rank), "MPI_Comm_rank");
    check(MPI_Comm_free(&node), "MPI_Comm_free");
    return rank;
  }

  void minima(std::span<int64_t> values) const override {
    check(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_MIN, handle_),
          "MPI_Allreduce");
  }

  void broadcast(std::span<std::byte> bytes, int root) const override {
    check(MPI_Bcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, root, handle_), "MPI_Bcast");
  }

  void shift(int distance, std::span<const std::byte> out, std::span<std::byte> in,
             int64_t message_bytes) const override {
    constexpr int tag = 0;
    while (!out.empty() || !in.empty()) {
      const auto sent = static_cast<int>(std::min(std::ssize(out), message_bytes));
      const auto received = static_cast<int>(std::min(std::ssize(in), message_bytes));
      const int to = sent > 0 ? neighbour(distance) : MPI_PROC_NULL;
      const int from = received > 0 ? neighbour(-distance) : MPI_PROC_NULL;
      check(MPI_Sendrecv(out.data(), sent, MPI_BYTE, to, tag, in.data(), received, MPI_BYTE, from, tag, handle_,
                         MPI_STATUS_IGNORE),
            "MPI_Sendrecv");
      out = out.subspan(sent);
      in = in.subspan(received);
    }
  }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace getrf::mpi
