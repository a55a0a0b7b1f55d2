#pragma once

#include <list>
#include <thread>

#include "backend/collectives.hpp"
#include "backend/error.hpp"
#include "lu/device_group.hpp"
#include "runtime/buffer.hpp"

// Streams and memory are kept between calls, since they take far longer to make than a small call takes to run.
namespace getrf::runtime {

// Enough entries for many threads, since to destroy one waits for the whole device; but few with large buffers.
inline constexpr size_t most_cache_entries = 16;
inline constexpr size_t most_recent_entries = 2;
inline constexpr int64_t older_entries_divisor = 8;  ///< the others keep this fraction of what those may
inline constexpr int64_t most_idle_pinned_bytes = int64_t{256} << 20;  ///< for one entry

/// All that a call needs on its devices. Work that is only enqueued leaves the buffers empty.
struct CacheEntry {
  CacheEntry(Backend& backend, std::span<Device* const> devices);

  lu::DeviceGroup group;
  std::vector<Buffer> device;
  Buffer pinned;
  /// Of the latest enqueued work. The per-thread default streams all have one handle.
  std::pair<void*, std::thread::id> caller{};
};

/// A list, usually of one, since an entry moves between lists without being copied or allocating.
using CacheEntries = std::list<CacheEntry>;

/// An idle entry for these devices, or else a new one.
CacheEntries take_from_cache(const Placement& placement);

/// Takes an entry whose streams are idle. It keeps at most `device_cap` bytes on a logical device, unless that is 0.
void return_to_cache(CacheEntries taken, int64_t device_cap);

/// Takes streams on one device for work that outlasts the call. They may still be busy when they go back, so they serve
/// only such work again, and by preference that of the same caller: those who share streams wait for each other.
class BorrowedGroups {
 public:
  BorrowedGroups(const Placement& placement, void* callers_stream, int64_t count);
  BorrowedGroups(const BorrowedGroups&) = delete;
  BorrowedGroups& operator=(const BorrowedGroups&) = delete;
  ~BorrowedGroups();

  [[nodiscard]] std::span<lu::DeviceGroup* const> groups() const { return groups_; }

 private:
  CacheEntries taken_;
  std::vector<lu::DeviceGroup*> groups_;
};

/// The one pool of stream-ordered memory on the first device; null if that has none.
StreamAllocator allocator_of(const Placement& placement);

/// One rank's end of a communicator between devices, or why it could not be made.
struct KeptCommunicator {
  KeptCommunicator(const Backend* backend, const Device* device, std::vector<int64_t> members)
      : backend(backend), device(device), members(std::move(members)) {}

  const Backend* backend;
  const Device* device;
  std::vector<int64_t> members;  ///< their ranks in the world
  int64_t token = -1;            ///< the same on all of them
  std::unique_ptr<Collectives> collectives;
  std::string failure;
};
/// A list, so that moving one allocates nothing.
using KeptCommunicators = std::list<KeptCommunicator>;

/// Gives one or none.
KeptCommunicators take_communicator(const Device& device, const std::vector<int64_t>& members);
void keep_communicator(KeptCommunicators one);
/// It may wait for the other ranks to do the same, so nothing else frees one. The order of last use is the same on all.
void release_communicators();

/// Makes now whatever the kernels would allocate on first use.
void prepare_kernels(lu::DeviceGroup& group);

/// Whether the cache would free some of the entry's device memory at once.
bool would_be_trimmed(const CacheEntry& entry);

/// Forgets entries whose back end is lost.
void abandon(CacheEntries& entries);

void release_cache();

/// Runs `allocate`, and if that fails once more with the cache released. cuBLAS does not always name a lack of memory
/// as such, so any Error counts.
template <class Allocate>
auto making_room(Allocate allocate) {
  try {
    return allocate();
  } catch (const Error&) {
    release_cache();
    return allocate();
  }
}

}  // namespace getrf::runtime
