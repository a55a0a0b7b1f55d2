#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>

#include "testing/support/shuffled_machine.hpp"

namespace getrf::testing {

/// Where the work of one stream goes.
struct Lane {
  ShuffledMachine& machine;
  Queue& queue;
  int device;
  Stream& host;  ///< of the host back end, which does the work when its turn comes
  std::shared_ptr<int64_t> integer_multiplies = std::make_shared<int64_t>();

  /// Enqueues a kernel that uses `memory`.
  void launch(std::initializer_list<Input<std::byte>> memory, std::function<void()> work,
              std::function<bool()> can_start = {}) const {
    Operation operation{.work = std::move(work), .can_start = std::move(can_start)};
    for (const Input<std::byte>& view : memory) {
      if (view.empty()) continue;
      Allocation* const allocation = machine.find(view);
      if (allocation == nullptr && machine.settings.properties.reads_pageable) continue;
      if (allocation == nullptr || allocation->device == ShuffledBackend::pinned) {
        machine.refuse("a kernel on host memory");
      }
      if (allocation->device != device) machine.refuse("a kernel on another device's memory");
      operation.uses.push_back(allocation);
    }
    machine.enqueue(queue, std::move(operation));
  }

  /// The memory of a matrix that a kernel takes whole elements of.
  template <class T>
  [[nodiscard]] Input<std::byte> aligned(View<T> a) const {
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(a.data) % sizeof(T) == 0;
    if (!is_aligned && machine.settings.properties.needs_full_alignment) machine.refuse("a misaligned matrix");
    return a.bytes();
  }
};

}  // namespace getrf::testing
