#include "mpi/ring.hpp"

#include <algorithm>

#include "backend/view.hpp"

namespace getrf::scalapack {
namespace {

// Messages of one tag between two ranks keep their order, so the steps need no tags of their own.
constexpr int parcel_tag = 1;
constexpr int waiting_tag = 2;

void wait_for(MPI_Request& request) { check(MPI_Wait(&request, MPI_STATUS_IGNORE), "MPI_Wait"); }

}  // namespace

Ring::Ring(const Communicator& communicator, int64_t largest_parcel, int64_t message_bytes)
    : communicator_(communicator), message_bytes_(message_bytes) {
  // An allocation that failed in the middle of a broadcast would leave other ranks waiting.
  const int64_t most_messages = ceil_div(largest_parcel, message_bytes);
  arrivals_.reserve(most_messages);
  for (Delivery& delivery : deliveries_) delivery.messages.reserve(most_messages);
}

void Ring::reclaim(int slot) {
  Delivery& delivery = deliveries_[slot];
  for (MPI_Request& message : delivery.messages) wait_for(message);
  wait_for(delivery.awaited);
  delivery.messages.clear();
}

void Ring::send(int slot, std::span<std::byte> parcel, const Hook& before) {
  for (size_t offset = 0; offset < parcel.size(); offset += message_bytes_) {
    const auto message = message_at(parcel, offset);
    before(message.data() + message.size());
    pass_on(deliveries_[slot], message);
  }
}

void Ring::receive(int slot, std::span<std::byte> parcel, int root, const Hook& after) {
  const int from = neighbour(communicator_.size() - 1);
  arrivals_.clear();
  for (size_t offset = 0; offset < parcel.size(); offset += message_bytes_) {
    const auto message = message_at(parcel, offset);
    check(MPI_Irecv(message.data(), static_cast<int>(message.size()), MPI_BYTE, from, parcel_tag,
                    communicator_.handle(), &arrivals_.emplace_back()),
          "MPI_Irecv");
  }
  MPI_Request waiting = MPI_REQUEST_NULL;
  check(MPI_Isend(nullptr, 0, MPI_BYTE, from, waiting_tag, communicator_.handle(), &waiting), "MPI_Isend");
  for (size_t i = 0; i < arrivals_.size(); ++i) {
    wait_for(arrivals_[i]);
    const auto message = message_at(parcel, i * message_bytes_);
    if (neighbour(1) != root) pass_on(deliveries_[slot], message);
    after(message.data() + message.size());
  }
  wait_for(waiting);
}

bool Ring::attend() {
  bool remaining = false;
  for (const int slot : {0, 1}) {
    if (deliveries_[slot].messages.empty()) continue;
    int awaited = 0;
    check(MPI_Test(&deliveries_[slot].awaited, &awaited, MPI_STATUS_IGNORE), "MPI_Test");
    if (awaited != 0) reclaim(slot);
    remaining = remaining || awaited == 0;
  }
  return remaining;
}

int Ring::neighbour(int distance) const { return (communicator_.rank() + distance) % communicator_.size(); }

std::span<std::byte> Ring::message_at(std::span<std::byte> parcel, size_t offset) const {
  return parcel.subspan(offset, std::min(message_bytes_, parcel.size() - offset));
}

void Ring::pass_on(Delivery& delivery, std::span<std::byte> message) {
  const int to = neighbour(1);
  if (delivery.messages.empty()) {
    check(MPI_Irecv(nullptr, 0, MPI_BYTE, to, waiting_tag, communicator_.handle(), &delivery.awaited), "MPI_Irecv");
  }
  check(MPI_Isend(message.data(), static_cast<int>(message.size()), MPI_BYTE, to, parcel_tag, communicator_.handle(),
                  &delivery.messages.emplace_back()),
        "MPI_Isend");
}

}  // namespace getrf::scalapack
