#include "ranks/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <random>
#include <string>

#include "runtime/cache.hpp"

namespace getrf::ranks {

struct SharedMemory::Segment {
  Segment() = default;
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  ~Segment() {
    pinned.reset();
    if (data != MAP_FAILED) munmap(data, bytes);
  }

  /// The space is claimed at once, so that a full file system is an error here and not a signal later.
  bool map(const std::string& name, bool create) {
    const int file = shm_open(name.c_str(), create ? O_RDWR | O_CREAT | O_EXCL : O_RDWR, S_IRUSR | S_IWUSR);
    if (file < 0) return false;
    if (!create || posix_fallocate(file, 0, bytes) == 0) {
      data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
    }
    close(file);
    if (create && data == MAP_FAILED) shm_unlink(name.c_str());
    return data != MAP_FAILED;
  }

  int64_t id = 0;
  int ranks = 0;
  int64_t bytes = 0;
  void* data = MAP_FAILED;
  const Device* pinned_by = nullptr;
  std::shared_ptr<void> pinned;
};

SharedMemory::SharedMemory() = default;

SharedMemory::~SharedMemory() {
  if (segment_ && segment_->bytes <= runtime::most_idle_pinned_bytes) exchange_kept(std::move(segment_));
}

/// The last one is never freed: at exit CUDA may be gone.
auto SharedMemory::exchange_kept(std::unique_ptr<Segment> segment) -> std::unique_ptr<Segment> {
  static std::atomic<Segment*> kept = nullptr;
  return std::unique_ptr<Segment>(kept.exchange(segment.release()));
}

std::byte* SharedMemory::reserve(const Communicator& communicator, Device& device, int64_t bytes) {
  segment_ = exchange_kept(nullptr);
  // With fewer ranks than made it, the others might be using it for a matrix of their own.
  const bool serves = segment_ && segment_->ranks == communicator.size() && segment_->bytes >= bytes;
  communicator.checkpoint();
  const bool all_hold_it = communicator.all_have(serves ? segment_->id : -1) && serves;
  if ((all_hold_it || create(communicator, bytes)) && communicator.all(pin(device))) {
    return static_cast<std::byte*>(segment_->data);
  }
  segment_.reset();
  return nullptr;
}

bool SharedMemory::create(const Communicator& communicator, int64_t bytes) {
  segment_ = std::make_unique<Segment>();
  std::random_device random;
  const int64_t proposal = std::uniform_int_distribution<int64_t>()(random);
  communicator.checkpoint();
  segment_->id = communicator.minimum(proposal);
  const std::string name = std::string("/getrf-").append(std::to_string(segment_->id));
  communicator.checkpoint();

  segment_->bytes = bytes;
  const bool first = communicator.rank() == 0;
  if (!communicator.all(!first || segment_->map(name, true))) return false;
  const bool mapped = communicator.all(first || segment_->map(name, false));
  if (first) shm_unlink(name.c_str());
  if (mapped) segment_->ranks = communicator.size();
  return mapped;
}

bool SharedMemory::pin(Device& device) {
  if (segment_->pinned_by == &device) return true;
  try {
    segment_->pinned.reset();
    segment_->pinned = device.pin(segment_->data, segment_->bytes);
    segment_->pinned_by = &device;
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace getrf::ranks
