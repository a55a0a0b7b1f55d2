#include "ranks/device_transport.hpp"

#include <random>

#include "runtime/log.hpp"

namespace getrf::ranks {
namespace {

constexpr const char* failed_elsewhere = "NCCL does not start on another rank";

/// Runs `step` unless one has failed already, and keeps the cause of an Error.
void try_step(std::string& failure, const auto& step) {
  try {
    if (failure.empty()) step();
  } catch (const Error& error) {
    failure = error.what();
  }
}

}  // namespace

DeviceTransport::DeviceTransport(const Communicator& communicator, runtime::Link link, Backend& backend,
                                 lu::DeviceStreams& streams)
    : communicator_(communicator), streams_(streams) {
  if (communicator.size() == 1) return;
  communicator.checkpoint();
  if (communicator.all(link != runtime::Link::mpi && !streams.device.properties().is_cpu())) take_or_connect(backend);
  if (*this) transferred_ = streams.device.make_event(Timing::off);
  if (*this || link != runtime::Link::nccl) return;
  const std::string cause = kept_.empty() ? "a rank has no GPU, or GETRF_LINK=mpi" : kept_.front().failure;
  throw Error(GETRF_ERROR_SETTING, "GETRF_LINK=nccl, but " + cause);
}

DeviceTransport::~DeviceTransport() { runtime::keep_communicator(std::move(kept_)); }

void DeviceTransport::take_or_connect(Backend& backend) {
  std::vector<int64_t> members(communicator_.size(), tuning::never);
  members[communicator_.rank()] = communicator_.transport.world_rank();
  communicator_.checkpoint();
  communicator_.transport.minima(members);
  kept_ = runtime::take_communicator(streams_.device, members);
  // A rank may have released its own, or have been given that of another thread's call.
  communicator_.checkpoint();
  if (communicator_.all_have(kept_.empty() ? -1 : kept_.front().token) && !kept_.empty()) return;

  const runtime::StartupTimer timer;
  kept_.clear();
  runtime::KeptCommunicator& made = kept_.emplace_back(&backend, &streams_.device, std::move(members));
  std::random_device random;
  const int64_t proposal = std::uniform_int_distribution<int64_t>()(random);
  CollectivesLibrary* library = nullptr;
  try_step(made.failure, [&] {
    library = backend.collectives();
    if (library == nullptr) made.failure = "this back end has no NCCL";
  });
  communicator_.checkpoint();
  made.token = communicator_.minimum(proposal);
  if (communicator_.all(library != nullptr)) connect(*library);
  if (!made.collectives && made.failure.empty()) made.failure = failed_elsewhere;
}

/// NCCL itself refuses ranks that share a card.
void DeviceTransport::connect(CollectivesLibrary& library) {
  std::string& failure = kept_.front().failure;
  CollectivesLibrary::Id id{};
  if (communicator_.rank() == 0) try_step(failure, [&] { id = library.make_id(); });
  communicator_.checkpoint();
  if (!communicator_.all(failure.empty())) return;
  communicator_.transport.broadcast(id, 0);
  std::unique_ptr<Collectives> collectives;
  try_step(failure,
           [&] { collectives = library.join(streams_.device, id, communicator_.rank(), communicator_.size()); });
  for (bool is_ready = false;;) {
    try_step(failure, [&] { is_ready = collectives->is_ready(); });
    communicator_.checkpoint();
    if (!communicator_.all(failure.empty())) return;
    if (communicator_.all(is_ready)) break;
  }
  kept_.front().collectives = std::move(collectives);
}

void DeviceTransport::wait_for_all(const auto& holds) const {
  for (;;) {
    const bool holds_here = holds();
    communicator_.checkpoint();
    if (communicator_.all(holds_here)) return;
  }
}

void DeviceTransport::transfer(const auto& enqueue) {
  Collectives& collectives = *kept_.front().collectives;
  try {
    enqueue(collectives, *streams_.transfer);
    wait_for_all([&] { return collectives.is_ready(); });
    streams_.transfer->record(*transferred_);
    wait_for_all([&] { return collectives.is_ready() && transferred_->reached(); });
  } catch (const std::exception&) {
    kept_.clear();  // before anything waits for the streams
    throw;
  }
}

void DeviceTransport::broadcast(std::span<std::byte> buffer, int root) {
  transfer([&](Collectives& collectives, Stream& stream) { collectives.broadcast(stream, buffer, root); });
}

void DeviceTransport::shift(int distance, std::span<const std::byte> out, std::span<std::byte> in) {
  const int size = communicator_.size();
  const int to = (communicator_.rank() + size + distance) % size;
  const int from = (communicator_.rank() + size - distance) % size;
  transfer([&](Collectives& collectives, Stream& stream) { collectives.exchange(stream, out, to, in, from); });
}

}  // namespace getrf::ranks
