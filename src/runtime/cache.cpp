#include "runtime/cache.hpp"

#include <algorithm>

#include "runtime/large_members.hpp"
#include "runtime/log.hpp"
#include "runtime/process.hpp"

namespace getrf::runtime {
namespace {

CacheEntries& abandoned_entries() {
  static CacheEntries& abandoned = *new CacheEntries;
  return abandoned;
}

/// The most recently used comes first. The caller holds the lock, and destroys no entry until it has let go of that.
CacheEntries& idle_entries() {
  static CacheEntries& idle = *new CacheEntries;
  CacheEntries& abandoned = abandoned_entries();
  for (auto entry = idle.begin(); entry != idle.end();) {
    const auto candidate = entry++;
    if (is_lost(candidate->group.backend())) abandoned.splice(abandoned.end(), idle, candidate);
  }
  return idle;
}

/// Logical devices on one card share what the entry may keep there.
int64_t idle_share(const CacheEntry& entry, int device) {
  const auto is_same = [&](const Buffer& other) { return &other.device() == &entry.device[device].device(); };
  return most_idle_device_bytes / std::ranges::count_if(entry.device, is_same);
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
  CacheEntries& idle = idle_entries();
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
  CacheEntries& idle = idle_entries();
  const auto match = std::ranges::find_if(idle, [&](CacheEntry& entry) { return entry.group.consists_of(devices); });
  if (match != idle.end()) taken.splice(taken.end(), idle, match);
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

bool would_be_trimmed(const CacheEntry& entry) {
  for (int i = 0; i < entry.group.size(); ++i) {
    if (entry.device[i].size() > idle_share(entry, i)) return true;
  }
  return false;
}

void abandon(CacheEntries& entries) {
  if (entries.empty()) return;
  const auto lock = lock_shared_state();
  abandoned_entries().splice(abandoned_entries().end(), entries);
}

void release_cache() {
  release_large_members();
  CacheEntries released;
  const auto lock = lock_shared_state();
  released.swap(idle_entries());
}

}  // namespace getrf::runtime
