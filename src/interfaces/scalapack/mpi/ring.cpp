// Broadcasts round the ring of ranks.
#include <algorithm>
#include <array>

#include "interfaces/scalapack/mpi/transport.hpp"

namespace getrf::mpi {
namespace {

// Messages of one tag between two ranks keep their order, so the steps need no tags of their own.
constexpr int data_tag = 1;
constexpr int waiting_tag = 2;

void wait_for(MPI_Request& request) { check(MPI_Wait(&request, MPI_STATUS_IGNORE), "MPI_Wait"); }

class MpiRing final : public ranks::Ring {
 public:
  MpiRing(const MpiTransport& transport, int64_t largest_broadcast, int64_t message_bytes)
      : transport_(transport), message_bytes_(message_bytes) {
    // An allocation that failed in the middle of a broadcast would leave other ranks waiting.
    const int64_t most_messages = ceil_div(largest_broadcast, message_bytes);
    receives_.reserve(most_messages);
    for (Sends& sends : sends_) sends.messages.reserve(most_messages);
  }

  void reclaim(int slot) override {
    Sends& sends = sends_[slot];
    for (MPI_Request& message : sends.messages) wait_for(message);
    wait_for(sends.awaited);
    sends.messages.clear();
  }

  void send(int slot, std::span<std::byte> buffer, const Hook& before) override {
    for (size_t offset = 0; offset < buffer.size(); offset += message_bytes_) {
      const auto message = message_at(buffer, offset);
      before(message.data() + message.size());
      pass_on(sends_[slot], message);
    }
  }

  void receive(int slot, std::span<std::byte> buffer, int root, const Hook& after) override {
    const int from = transport_.neighbour(-1);
    receives_.clear();
    for (size_t offset = 0; offset < buffer.size(); offset += message_bytes_) {
      const auto message = message_at(buffer, offset);
      check(MPI_Irecv(message.data(), static_cast<int>(message.size()), MPI_BYTE, from, data_tag, transport_.handle(),
                      &receives_.emplace_back()),
            "MPI_Irecv");
    }
    MPI_Request waiting = MPI_REQUEST_NULL;
    check(MPI_Isend(nullptr, 0, MPI_BYTE, from, waiting_tag, transport_.handle(), &waiting), "MPI_Isend");
    for (size_t i = 0; i < receives_.size(); ++i) {
      wait_for(receives_[i]);
      const auto message = message_at(buffer, i * message_bytes_);
      if (transport_.neighbour(1) != root) pass_on(sends_[slot], message);
      after(message.data() + message.size());
    }
    wait_for(waiting);
  }

  bool poll() override {
    bool remaining = false;
    for (const int slot : {0, 1}) {
      if (sends_[slot].messages.empty()) continue;
      int awaited = 0;
      check(MPI_Test(&sends_[slot].awaited, &awaited, MPI_STATUS_IGNORE), "MPI_Test");
      if (awaited != 0) reclaim(slot);
      remaining = remaining || awaited == 0;
    }
    return remaining;
  }

 private:
  /// A buffer on its way to the next rank.
  struct Sends {
    std::vector<MPI_Request> messages;
    MPI_Request awaited = MPI_REQUEST_NULL;  ///< an empty message, which says that the receiver is waiting
  };

  [[nodiscard]] std::span<std::byte> message_at(std::span<std::byte> buffer, size_t offset) const {
    return buffer.subspan(offset, std::min(message_bytes_, buffer.size() - offset));
  }

  void pass_on(Sends& sends, std::span<std::byte> message) {
    const int to = transport_.neighbour(1);
    if (sends.messages.empty()) {
      check(MPI_Irecv(nullptr, 0, MPI_BYTE, to, waiting_tag, transport_.handle(), &sends.awaited), "MPI_Irecv");
    }
    check(MPI_Isend(message.data(), static_cast<int>(message.size()), MPI_BYTE, to, data_tag, transport_.handle(),
                    &sends.messages.emplace_back()),
          "MPI_Isend");
  }

  const MpiTransport& transport_;
  size_t message_bytes_;
  std::array<Sends, 2> sends_;  ///< by slot
  std::vector<MPI_Request> receives_;
};

}  // namespace

std::unique_ptr<ranks::Ring> MpiTransport::make_ring(int64_t largest_broadcast, int64_t message_bytes) const {
  return std::make_unique<MpiRing>(*this, largest_broadcast, message_bytes);
}

}  // namespace getrf::mpi
