#pragma once

#include <memory>

#include "runtime/devices.hpp"

namespace getrf::runtime {

/// A block of a device's own memory, or of pinned memory, that grows on demand.
class Buffer {
 public:
  Buffer(Device& device, Memory memory) : memory_(nullptr, {&device, memory}) {}

  /// Growing drops the contents, so no work may be using them.
  std::byte* reserve(int64_t bytes) {
    if (bytes <= size_) return memory_.get();
    keep_at_most(0);
    const auto [device, memory] = memory_.get_deleter();
    memory_.reset(
        static_cast<std::byte*>(memory == Memory::device ? device->allocate(bytes) : device->allocate_pinned(bytes)));
    size_ = bytes;
    return memory_.get();
  }

  /// Frees the block if it is larger.
  void keep_at_most(int64_t bytes) {
    if (size_ <= bytes) return;
    memory_.reset();
    size_ = 0;
  }

  /// Forgets the block without freeing it.
  void abandon() {
    static_cast<void>(memory_.release());
    size_ = 0;
  }

  [[nodiscard]] Device& device() const { return *memory_.get_deleter().device; }
  [[nodiscard]] int64_t size() const { return size_; }

 private:
  struct Deleter {
    Device* device;
    Memory memory;
    void operator()(std::byte* block) const {
      try {
        memory == Memory::device ? device->deallocate(block) : device->deallocate_pinned(block);
      } catch (const std::exception&) {
        // Only a device that has already failed refuses, and the call that met that failure reports it.
      }
    }
  };

  std::unique_ptr<std::byte, Deleter> memory_;
  int64_t size_ = 0;
};

}  // namespace getrf::runtime
