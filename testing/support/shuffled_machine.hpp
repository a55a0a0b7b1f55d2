#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "testing/support/shuffled_backend.hpp"

namespace getrf::testing {

/// One record of an event.
struct Mark {
  int64_t reached_at = -1;  ///< the machine's count of finished operations, or -1
  [[nodiscard]] bool reached() const { return reached_at >= 0; }
};

struct Allocation {
  int device = 0;  ///< or ShuffledBackend::pinned
  int64_t bytes = 0;
  int64_t pending_uses = 0;
};

/// A wait, a record, or a copy or kernel with the memory that it uses.
struct Operation {
  std::shared_ptr<const Mark> after{};
  std::shared_ptr<Mark> reaches{};
  std::function<void()> work{};
  std::vector<Allocation*> uses{};
  std::function<bool()> can_start{};  ///< for work that needs another process
};

struct Queue {
  std::deque<Operation> operations;
  std::uint64_t rank = 0;
};

/// The memory and the pending work of all the devices of a ShuffledBackend.
class ShuffledMachine {
 public:
  ShuffledMachine(std::uint64_t seed, ShuffledSettings settings);
  ShuffledMachine(const ShuffledMachine&) = delete;
  ShuffledMachine& operator=(const ShuffledMachine&) = delete;
  ~ShuffledMachine();

  /// Remembers and throws.
  [[noreturn]] void refuse(const std::string& violation);

  void* allocate(int device, int64_t bytes);
  void deallocate(int device, void* memory);
  /// Null for pageable memory.
  Allocation* find(const void* memory);
  /// Null for pageable memory. Refuses a view that leaves its allocation.
  Allocation* find(Input<std::byte> view);
  [[nodiscard]] int64_t live_allocations(int device) const;
  [[nodiscard]] int64_t used_bytes(int device) const;
  [[nodiscard]] int64_t peak_bytes(int device) { return peak_bytes_[device]; }

  /// It outlives its stream, whose work still runs.
  Queue& add_queue();
  void enqueue(Queue& queue, Operation operation);
  /// Runs ready work until `done`, then throws if any work has failed.
  void run_until(const std::function<bool()>& done);
  [[nodiscard]] bool idle() const { return pending_work_ == 0; }
  [[nodiscard]] int64_t draw_below(std::uint64_t end) { return static_cast<int64_t>(random_() % end); }

  [[nodiscard]] ShuffledSettings card(int device) const {
    ShuffledSettings own = settings;
    if (own.vary != nullptr) own.vary(device, own);
    return own;
  }

  const ShuffledSettings settings;
  Faults faults;
  int64_t copied_bytes = 0;
  int64_t bytes_to_or_from_host = 0;
  std::vector<std::string> violations;

 private:
  void run_one();
  void wait_for_another_process();

  std::map<std::byte*, Allocation, std::less<>> allocations_;
  std::map<int, int64_t> peak_bytes_;

  std::deque<Queue> queues_;
  std::mt19937_64 random_;
  std::uint64_t reranking_period_;
  int64_t finished_operations_ = 0;
  int64_t pending_work_ = 0;
  std::string failure_;
  std::optional<std::chrono::steady_clock::time_point> stalled_since_;
};

}  // namespace getrf::testing
