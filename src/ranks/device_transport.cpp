#include "ranks/device_transport.hpp"

#include <random>

#include "backend/tuning.hpp"
#include "runtime/log.hpp"

namespace getrf::ranks {

/// Runs `step` unless one has failed already, and keeps the cause of a failure.
void DeviceTransport::try_step(const auto& step) {
  std::string& failure = kept_.front().failure;
  try {
    if (failure.empty()) step();
  } catch (const std::exception& error) {
    failure = error.what();
  }
}

/// Until `holds` does on every rank. Returns false, on all, once a step has failed on one.
bool DeviceTransport::wait_for_all(const auto& holds) {
  for (bool holds_here = false;;) {
    if (!holds_here) try_step([&] { holds_here = holds(); });
    const int64_t least = communicator_.minimum(!kept_.front().failure.empty() ? -1 : holds_here ? 1 : 0);
    if (least != 0) return least > 0;
  }
}

bool DeviceTransport::try_transfer(Collectives& collectives, const auto& enqueue) {
  Stream& stream = *streams_.transfer;
  const auto drain = [&] {
    try_step([&] { stream.record(*transferred_); });
    return wait_for_all([&] { return collectives.is_ready() && transferred_->reached(); });
  };
  // A kernel of NCCL's that came before the data would spin on multiprocessors that the update needs.
  if (!drain()) return false;
  try_step([&] { enqueue(stream); });
  return wait_for_all([&] { return collectives.is_ready(); }) && drain();
}

DeviceTransport::DeviceTransport(const Communicator& communicator, runtime::Link link, Backend& backend,
                                 lu::DeviceStreams& streams)
    : communicator_(communicator), streams_(streams) {
  if (communicator.size() == 1) return;
  communicator.checkpoint();
  if (communicator.all(link != runtime::Link::mpi && !streams.device.properties().is_cpu())) take_or_connect(backend);
  if (*this || link != runtime::Link::nccl) return;
  const std::string cause = kept_.empty() ? "a rank has no GPU, or GETRF_LINK=mpi" : kept_.front().failure;
  throw Error(GETRF_ERROR_SETTING, "GETRF_LINK=nccl, but " + cause);
}

DeviceTransport::~DeviceTransport() { runtime::keep_communicator(std::move(kept_)); }

void DeviceTransport::take_or_connect(Backend& backend) {
  transferred_ = streams_.device.make_event(Timing::off);
  std::vector<int64_t> members(communicator_.size(), tuning::never);
  members[communicator_.rank()] = communicator_.transport.world_rank();
  communicator_.checkpoint();
  communicator_.transport.minima(members);
  kept_ = runtime::take_communicator(streams_.device, members);
  // A rank may have been given that of another thread's call.
  communicator_.checkpoint();
  if (communicator_.all_have(kept_.empty() ? -1 : kept_.front().token) && !kept_.empty()) return;

  const runtime::StartupTimer timer;
  runtime::keep_communicator(std::exchange(kept_, {}));
  runtime::KeptCommunicator& made = kept_.emplace_back(&backend, &streams_.device, std::move(members));
  std::random_device random;
  const int64_t proposal = std::uniform_int_distribution<int64_t>()(random);
  CollectivesLibrary* library = nullptr;
  try_step([&] {
    library = backend.collectives();
    if (library == nullptr) made.failure = "this back end has no NCCL";
  });
  communicator_.checkpoint();
  made.token = communicator_.minimum(proposal);
  if (communicator_.all(library != nullptr)) connect(*library);
  if (!made.collectives && made.failure.empty()) made.failure = "NCCL does not start on another rank";
}

/// NCCL itself refuses ranks that share a card.
void DeviceTransport::connect(CollectivesLibrary& library) {
  CollectivesLibrary::Id id{};
  runtime::Buffer probe(streams_.device, runtime::Memory::device);
  std::span<std::byte> memory;
  const auto prepare = [&] {
    constexpr int64_t bytes = 512;
    memory = {probe.reserve(bytes), bytes};
    if (communicator_.rank() == 0) id = library.make_id();
    return true;
  };
  if (!wait_for_all(prepare)) return;
  communicator_.transport.broadcast(id, 0);
  std::unique_ptr<Collectives> collectives;
  try_step([&] { collectives = library.join(streams_.device, id, communicator_.rank(), communicator_.size()); });
  const auto deadline = runtime::Clock::now() + std::chrono::seconds(tuning::nccl_start_seconds);
  const auto has_started = [&] {
    if (runtime::Clock::now() > deadline) throw Error(GETRF_ERROR_DEVICE, "NCCL takes too long to start");
    return collectives->is_ready();
  };
  if (wait_for_all(has_started) && try_links(*collectives, memory)) kept_.front().collectives = std::move(collectives);
  collectives.reset();
  streams_.transfer->synchronize();
}

/// NCCL connects two ranks when they first talk, and that must not be the first to fail in the middle of a matrix.
bool DeviceTransport::try_links(Collectives& collectives, std::span<std::byte> memory) {
  const auto shift = [&](int distance) {
    const size_t half = memory.size() / 2;
    return try_transfer(collectives, [&](Stream& stream) {
      collectives.exchange(stream, memory.first(half), rank_at(distance), memory.last(half), rank_at(-distance));
    });
  };
  return try_transfer(collectives, [&](Stream& stream) { collectives.broadcast(stream, memory, 0); }) && shift(1) &&
         shift(-1);
}

void DeviceTransport::transfer(const auto& enqueue) {
  communicator_.checkpoint();
  Collectives& collectives = *kept_.front().collectives;
  if (try_transfer(collectives, [&](Stream& stream) { enqueue(collectives, stream); })) return;
  const std::string failure = std::move(kept_.front().failure);
  kept_.clear();  // before anything waits for the streams
  if (!failure.empty()) throw Error(GETRF_ERROR_DEVICE, failure);
  communicator_.checkpoint();
}

int DeviceTransport::rank_at(int distance) const {
  return (communicator_.rank() + communicator_.size() + distance) % communicator_.size();
}

void DeviceTransport::broadcast(std::span<std::byte> buffer, int root) {
  transfer([&](Collectives& collectives, Stream& stream) { collectives.broadcast(stream, buffer, root); });
}

void DeviceTransport::shift(int distance, std::span<const std::byte> out, std::span<std::byte> in) {
  transfer([&](Collectives& collectives, Stream& stream) {
    collectives.exchange(stream, out, rank_at(distance), in, rank_at(-distance));
  });
}

}  // namespace getrf::ranks
