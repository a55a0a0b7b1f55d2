#include "runtime/cache.hpp"

#include <algorithm>

#include "runtime/log.hpp"
#include "runtime/process.hpp"

namespace getrf::runtime {
namespace {

/// What the cache holds. The most recently used entries come first.
struct Contents {
  CacheEntries idle;
  CacheEntries enqueued;  ///< whose streams may be busy
  struct Pool {
    const Backend* backend;
    const Device* device;
    StreamAllocator allocate;
  };
  std::list<Pool> pools;
  KeptCommunicators communicators;
};

/// Moves those of `from` for which `holds` is true to the end of `to`, until that has `most`.
template <class Item>
void move_if(std::list<Item>& from, std::list<Item>& to, auto holds, size_t most = tuning::never) {
  for (auto next = from.begin(); next != from.end() && to.size() < most;) {
    const auto item = next++;
    if (holds(*item)) to.splice(to.end(), from, item);
  }
}

/// What belongs to a back end that is lost, and must never be touched.
Contents& abandoned() {
  static Contents& contents = *new Contents;
  return contents;
}

/// The caller holds the lock, and destroys nothing until it has let go of that.
Contents& cached() {
  static Contents& contents = *new Contents;
  if (!cuda_is_lost()) return contents;
  const auto is_gone = [](const CacheEntry& entry) { return is_lost(entry.group.backend()); };
  move_if(contents.idle, abandoned().idle, is_gone);
  move_if(contents.enqueued, abandoned().idle, is_gone);
  move_if(contents.pools, abandoned().pools, [](const Contents::Pool& pool) { return is_lost(*pool.backend); });
  move_if(contents.communicators, abandoned().communicators,
          [](const KeptCommunicator& kept) { return is_lost(*kept.backend); });
  return contents;
}

/// Streams that a capture has reached can do no other work until it ends.
bool is_outside_captures(CacheEntry& entry) { return !entry.group[0].update->is_captured(); }

/// Logical devices on one card share what the entry may keep there.
int64_t idle_share(const CacheEntry& entry, int device) {
  const auto is_same = [&](const Buffer& other) { return &other.device() == &entry.device[device].device(); };
  return tuning::idle_bytes(entry.device[device].device().properties()) / std::ranges::count_if(entry.device, is_same);
}

/// Keeps this fraction of what an entry may keep.
void trim(CacheEntry& entry, int64_t divisor, int64_t device_cap = 0) {
  for (int i = 0; i < entry.group.size(); ++i) {
    const int64_t share = idle_share(entry, i) / divisor;
    entry.device[i].keep_at_most(device_cap > 0 ? std::min(share, device_cap) : share);
  }
  entry.pinned.keep_at_most(most_idle_pinned_bytes / divisor);
}

/// Puts the one entry into the idle list at `place`, and returns the one that this pushes to `limit`, if any.
CacheEntries insert(CacheEntries one, size_t place, size_t limit) {
  const auto lock = lock_shared_state();
  CacheEntries& idle = cached().idle;
  const auto at = [&](size_t index) { return std::next(idle.begin(), static_cast<int>(std::min(index, idle.size()))); };
  idle.splice(at(place), one);
  if (idle.size() > limit) one.splice(one.end(), idle, at(limit));
  return one;
}

}  // namespace

CacheEntry::CacheEntry(Backend& backend, std::span<Device* const> devices)
    : group(backend, devices), pinned(*devices.front(), Memory::host) {
  for (Device* member : devices) device.emplace_back(*member, Memory::device);
}

CacheEntries take_from_cache(const Placement& placement) {
  const std::vector<Device*> devices = placement.start();
  CacheEntries taken;
  auto lock = lock_shared_state();
  move_if(
      cached().idle, taken, [&](CacheEntry& entry) { return entry.group.consists_of(devices); }, 1);
  lock.unlock();
  if (!taken.empty()) return taken;
  const StartupTimer timer;
  making_room([&] { taken.emplace_back(*placement.backend, devices); });
  return taken;
}

void return_to_cache(CacheEntries taken, int64_t device_cap) {
  trim(taken.front(), 1, device_cap);
  CacheEntries older = insert(std::move(taken), 0, most_recent_entries);
  if (older.empty()) return;
  trim(older.front(), older_entries_divisor);
  insert(std::move(older), most_recent_entries, most_cache_entries);
}

BorrowedGroups::BorrowedGroups(const Placement& placement, void* callers_stream, int64_t count) {
  const std::vector<Device*> devices = placement.start();
  const std::pair caller{callers_stream, std::this_thread::get_id()};
  const auto is_here = [&](CacheEntry& entry) { return entry.group.consists_of(devices); };
  groups_.reserve(count);
  auto lock = lock_shared_state();
  CacheEntries& enqueued = cached().enqueued;
  move_if(
      enqueued, taken_, [&](CacheEntry& entry) { return is_here(entry) && entry.caller == caller; }, count);
  if (std::ssize(taken_) < count && std::ranges::count_if(enqueued, is_here) >= std::ptrdiff_t{most_cache_entries}) {
    enqueued.reverse();
    move_if(
        enqueued, taken_, [&](CacheEntry& entry) { return is_here(entry) && is_outside_captures(entry); }, count);
    enqueued.reverse();
  }
  lock.unlock();
  while (std::ssize(taken_) < count) {
    const StartupTimer timer;
    taken_.emplace_back(*placement.backend, devices);
  }
  for (CacheEntry& entry : taken_) {
    entry.caller = caller;
    groups_.push_back(&entry.group);
  }
}

BorrowedGroups::~BorrowedGroups() {
  const auto lock = lock_shared_state();
  cached().enqueued.splice(cached().enqueued.begin(), taken_);
}

StreamAllocator allocator_of(const Placement& placement) {
  Device& device = placement.backend->device(placement.devices.front());
  const auto lock = lock_shared_state();
  std::list<Contents::Pool>& pools = cached().pools;
  const auto pool = std::ranges::find(pools, &device, &Contents::Pool::device);
  if (pool != pools.end()) return pool->allocate;
  pools.push_back({placement.backend, &device, device.make_allocator(tuning::idle_bytes(device.properties()))});
  return pools.back().allocate;
}

void prepare_kernels(lu::DeviceGroup& group) {
  const StartupTimer timer;
  for (lu::DeviceStreams& streams : group) {
    for (Stream* stream : {streams.panel.get(), streams.update.get()}) making_room([&] { stream->prepare_kernels(); });
  }
}

bool would_be_trimmed(const CacheEntry& entry) {
  for (int i = 0; i < entry.group.size(); ++i) {
    if (entry.device[i].size() > idle_share(entry, i)) return true;
  }
  return false;
}

void abandon(CacheEntries& entries) {
  if (entries.empty()) return;
  const auto lock = lock_shared_state();
  abandoned().idle.splice(abandoned().idle.end(), entries);
}

KeptCommunicators take_communicator(const Device& device, const std::vector<int64_t>& members) {
  KeptCommunicators taken;
  const auto serves = [&](const KeptCommunicator& kept) { return kept.device == &device && kept.members == members; };
  const auto lock = lock_shared_state();
  move_if(cached().communicators, taken, serves, 1);
  return taken;
}

void keep_communicator(KeptCommunicators one) {
  if (one.empty()) return;
  const auto lock = lock_shared_state();
  cached().communicators.splice(cached().communicators.begin(), one);
}

void release_communicators() {
  KeptCommunicators released;
  const auto lock = lock_shared_state();
  released.swap(cached().communicators);
}

void release_cache() {
  Contents released;
  const auto lock = lock_shared_state();
  released.idle.swap(cached().idle);
  released.pools.swap(cached().pools);
  move_if(cached().enqueued, released.enqueued, is_outside_captures);
}

}  // namespace getrf::runtime
