#pragma once

#include <memory>

#include "backend/backend.hpp"
#include "ranks/communicator.hpp"

namespace getrf::ranks {

/// Pinned memory that all the ranks of a communicator map. It is POSIX's and not an MPI window, which cannot fail on
/// one rank without ending or hanging the job. One segment is kept for the next call, since making it is slow.
class SharedMemory {
 public:
  SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  /// No copy may still be using the memory.
  ~SharedMemory();

  /// Collective, for ranks of one node, and the same on all: null if one of them cannot have it.
  std::byte* reserve(const Communicator& communicator, Device& device, int64_t bytes);

 private:
  struct Segment;
  static std::unique_ptr<Segment> exchange_kept(std::unique_ptr<Segment> segment);
  bool create(const Communicator& communicator, int64_t bytes);
  bool pin(Device& device);

  std::unique_ptr<Segment> segment_;
};

}  // namespace getrf::ranks
