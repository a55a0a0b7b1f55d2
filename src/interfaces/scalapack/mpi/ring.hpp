#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "interfaces/scalapack/mpi/transport.hpp"

namespace getrf::mpi {

class MpiRing final : public ranks::Ring {
 public:
  MpiRing(const MpiTransport& transport, int64_t largest_broadcast, int64_t message_bytes);

  void reclaim(int slot) override;
  void send(int slot, std::span<std::byte> buffer, const Hook& before) override;
  void receive(int slot, std::span<std::byte> buffer, int root, const Hook& after) override;
  bool poll() override;

 private:
  /// A buffer on its way to the next rank.
  struct Sends {
    std::vector<MPI_Request> messages;
    MPI_Request awaited = MPI_REQUEST_NULL;  ///< an empty message, which says that the receiver is waiting
  };

  [[nodiscard]] std::span<std::byte> message_at(std::span<std::byte> buffer, size_t offset) const;
  void pass_on(Sends& sends, std::span<std::byte> message);

  const MpiTransport& transport_;
  size_t message_bytes_;
  std::array<Sends, 2> sends_;  ///< by slot
  std::vector<MPI_Request> receives_;
};

}  // namespace getrf::mpi
