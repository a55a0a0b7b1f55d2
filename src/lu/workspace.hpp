#pragma once

#include <getrf/types.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <stdexcept>

#include "backend/view.hpp"

namespace getrf::lu {

/// Cuts one block of memory into aligned pieces, and throws when it is full.
class Arena {
 public:
  static constexpr int64_t alignment = 256;

  /// A counting arena: its pieces have aligned addresses, but no memory.
  Arena() = default;
  Arena(std::byte* memory, int64_t bytes) : start_(reinterpret_cast<uintptr_t>(memory)), capacity_(bytes) {}

  template <class T>
  T* take(int64_t count) {
    const uintptr_t piece = start_ + used_;
    const int64_t bytes = round_up(count * static_cast<int64_t>(sizeof(T)), alignment);
    // Not an Error, which callers take for a lack of memory and answer with another path.
    if (bytes > capacity_ - used_) throw std::logic_error("an algorithm takes more workspace than it counted");
    used_ += bytes;
    peak_ = std::max(peak_, used_);
    return reinterpret_cast<T*>(piece);
  }

  /// A matrix whose columns are aligned too, unless they are so short that the padding would add over an eighth.
  template <class T>
  View<T> take_matrix(int64_t m, int64_t n) {
    const auto eighth = static_cast<int64_t>(std::bit_floor<uint64_t>(m / 8));
    const int64_t ld = round_up(m, std::clamp<int64_t>(eighth, 1, alignment / sizeof(T)));
    return {take<T>(ld * n), m, n, ld};
  }

  Pivots take_pivots(int64_t count) { return {take<int64_t>(count), 0, count}; }

  [[nodiscard]] int64_t used() const { return used_; }
  /// The most that was ever used.
  [[nodiscard]] int64_t peak() const { return peak_; }
  /// Takes back the pieces that were cut since used() had this value.
  void rewind(int64_t used) { used_ = used; }

 private:
  uintptr_t start_ = alignment;
  int64_t capacity_ = std::numeric_limits<int64_t>::max();
  int64_t used_ = 0;
  int64_t peak_ = 0;
};

/// The memory of one call: an arena on each device of its group, and one of pinned memory.
///
/// Every algorithm takes its pieces first, and returns at once if `counting`. So the code that enqueues the work also
/// gives its size. Where the path depends on a result, a counting run must take the one that needs more.
struct Workspace {
  std::array<Arena, GETRF_MAX_DEVICES> device;
  Arena pinned;
  bool counting = true;
  /// What an algorithm may take on each device beyond its usual needs, for speed; if negative, what it should save. The
  /// bits stay the same.
  int64_t spare = 0;
  bool wants_spare = false;  ///< an algorithm would have used some

  /// For the run that follows the counting. Each arena is full until it is given memory.
  static Workspace for_running(int64_t spare) {
    Workspace workspace{.device = {}, .pinned = {nullptr, 0}, .counting = false, .spare = spare};
    workspace.device.fill({nullptr, 0});
    return workspace;
  }

  [[nodiscard]] int64_t peak_on_a_device() const { return std::ranges::max(device, {}, &Arena::peak).peak(); }

  /// Takes back the pieces that were cut since `earlier` was copied from this.
  void rewind(const Workspace& earlier) {
    for (size_t i = 0; i < device.size(); ++i) device[i].rewind(earlier.device[i].used());
    pinned.rewind(earlier.pinned.used());
  }
};

/// The pieces that are taken during its lifetime are free again afterwards, for work that is enqueued later.
class Scratch {
 public:
  explicit Scratch(Workspace& workspace) : workspace_(workspace), before_(workspace) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { workspace_.rewind(before_); }

 private:
  Workspace& workspace_;
  Workspace before_;
};

}  // namespace getrf::lu
