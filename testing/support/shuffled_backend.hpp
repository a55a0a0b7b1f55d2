#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "backend/backend.hpp"

namespace getrf::testing {

/// The simulated cards.
struct ShuffledSettings {
  bool in_order = false;  ///< runs every operation at once, for the result that any other order must match
  bool peer_access = true;
  int64_t device_memory = int64_t{1} << 40;  ///< bytes on each device
  int64_t widest_leaf = 4;                   ///< narrow, so that small panels recurse
  int64_t faster_product_bytes = 0;          ///< what an integer product can use beyond the least
  DeviceProperties properties{.generation = 7, .needs_full_alignment = true};
  bool checks_peer_copies = false;    ///< as the CUDA back end does. Off, no fault of a test lands in that check
  bool corrupts_peer_copies = false;  ///< a copy from another card flips one bit, with no error
  /// Changes the settings for one card, if they differ.
  void (*vary)(int card, ShuffledSettings&) = nullptr;
};

/// Picks one of a series of occurrences.
class Trigger {
 public:
  /// Picks the k-th occurrence from now on, counted from 0.
  void arm(int64_t k) { chosen_ = count_ + k; }
  void disarm() { chosen_ = -1; }
  [[nodiscard]] bool has_fired() const { return chosen_ >= 0 && count_ > chosen_; }
  /// Occurrences so far.
  [[nodiscard]] int64_t count() const { return count_; }

  /// Counts an occurrence, and says whether it is the chosen one.
  bool fires() { return count_++ == chosen_; }

 private:
  int64_t count_ = 0;
  int64_t chosen_ = -1;
};

struct Faults {
  Trigger dropped_wait;
  Trigger failed_allocation;  ///< of device or pinned memory
  Trigger failed_enqueue;     ///< a copy or launch throws at once
  /// A copy or launch fails when it runs. No other work runs after it, and every synchronize throws, up to the one
  /// that leaves all streams idle.
  Trigger failed_late;
};

class ShuffledMachine;
class ShuffledDevice;

/// Several devices that hold back all work until the host waits, and then run it in a seeded random order that respects
/// only streams and events. Fresh memory reads as NaN or -1. What a real card would not allow is refused: thrown as
/// GETRF_ERROR_DEVICE and kept in violations(). For one thread at a time.
class ShuffledBackend final : public Backend {
 public:
  ShuffledBackend(int device_count, std::uint64_t seed, const ShuffledSettings& settings = {});
  ~ShuffledBackend() override;

  [[nodiscard]] int device_count() const override;
  [[nodiscard]] int current_device() const override { return current_device_; }
  [[nodiscard]] Device& device(int physical) override;
  [[nodiscard]] Location locate(const void* memory) const override;

  [[nodiscard]] CollectivesLibrary* collectives() override { return collectives_library; }
  CollectivesLibrary* collectives_library = nullptr;
  /// Enqueues a kernel on one of this back end's streams, which stands still until the kernel can start.
  static void launch(Stream& stream, std::span<const std::byte> memory, std::function<void()> work,
                     std::function<bool()> can_start = {});

  /// Those that have been asked for, as a real card is before it gets a context.
  [[nodiscard]] const std::set<int>& started_devices() const { return started_; }
  void set_current_device(int physical) { current_device_ = physical; }

  /// What a null stream of the caller's means. Any other is the address of a Stream of this back end.
  [[nodiscard]] Stream& default_stream(int physical);

  [[nodiscard]] Faults& faults();
  [[nodiscard]] const std::vector<std::string>& violations() const;
  /// Whether no copy or kernel is still to run.
  [[nodiscard]] bool idle() const;

  /// In place of a physical device, for the counts of pinned memory.
  static constexpr int pinned = -1;
  [[nodiscard]] int64_t live_allocations(int physical) const;
  [[nodiscard]] int64_t peak_bytes(int physical) const;
  /// By all the copies so far.
  [[nodiscard]] int64_t copied_bytes() const;
  [[nodiscard]] int64_t bytes_to_or_from_host() const;

 private:
  std::unique_ptr<ShuffledMachine> machine_;
  std::vector<std::unique_ptr<ShuffledDevice>> devices_;
  int current_device_ = 0;
  std::set<int> started_;
};

}  // namespace getrf::testing
