#include "testing/support/shuffled_machine.hpp"

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "backend/error.hpp"

namespace getrf::testing {

ShuffledMachine::ShuffledMachine(std::uint64_t seed, ShuffledSettings settings)
    : settings(settings), random_(seed), reranking_period_(std::uint64_t{1} << (random_() % 8)) {}

ShuffledMachine::~ShuffledMachine() {
  for (const auto& [memory, allocation] : allocations_) host_backend().device(0).deallocate_pinned(memory);
}

void ShuffledMachine::refuse(const std::string& violation) {
  violations.push_back(violation);
  throw Error(GETRF_ERROR_DEVICE, violation);
}

void* ShuffledMachine::allocate(int device, int64_t bytes) {
  if (bytes <= 0) refuse("an allocation of " + std::to_string(bytes) + " bytes");
  const bool pinned = device == ShuffledBackend::pinned;
  if (faults.failed_allocation.fires() || (!pinned && bytes > card(device).device_memory - used_bytes(device))) {
    throw Error(pinned ? GETRF_ERROR_HOST_MEMORY : GETRF_ERROR_DEVICE_MEMORY, "the simulated memory ran out");
  }
  void* const memory = host_backend().device(0).allocate_pinned(bytes);
  std::memset(memory, 0xff, static_cast<size_t>(bytes));
  allocations_[static_cast<std::byte*>(memory)] = {device, bytes};
  peak_bytes_[device] = std::max(peak_bytes_[device], used_bytes(device));
  return memory;
}

void ShuffledMachine::deallocate(int device, void* memory) {
  const auto found = allocations_.find(static_cast<std::byte*>(memory));
  if (found == allocations_.end() || found->second.device != device) refuse("freeing memory from somewhere else");
  if (found->second.pending_uses > 0) refuse("freeing memory with work pending on it");
  allocations_.erase(found);
  host_backend().device(0).deallocate_pinned(memory);
}

Allocation* ShuffledMachine::find(const void* memory) {
  const auto* const address = static_cast<const std::byte*>(memory);
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return nullptr;
  auto& [start, allocation] = *std::prev(next);
  return std::less<>{}(address, start + allocation.bytes) ? &allocation : nullptr;
}

Allocation* ShuffledMachine::find(Input<std::byte> view) {
  if (view.data == nullptr) refuse("a null pointer");
  if (view.ld < view.m) refuse("a leading dimension below the number of rows");
  Allocation* const allocation = find(view.data);
  if (allocation != find(&view(view.m - 1, view.n - 1))) refuse("a view that leaves its allocation");
  return allocation;
}

int64_t ShuffledMachine::live_allocations(int device) const {
  return std::ranges::count(allocations_, device, [](const auto& entry) { return entry.second.device; });
}

int64_t ShuffledMachine::used_bytes(int device) const {
  int64_t used = 0;
  for (const auto& [memory, allocation] : allocations_) used += allocation.device == device ? allocation.bytes : 0;
  return used;
}

Queue& ShuffledMachine::add_queue() { return queues_.emplace_back(Queue{{}, random_()}); }

void ShuffledMachine::enqueue(Queue& queue, Operation operation) {
  if (operation.work) {
    if (faults.failed_enqueue.fires()) throw Error(GETRF_ERROR_DEVICE, "a simulated failure to enqueue");
    if (faults.failed_late.fires()) operation.work = [] { throw Error(GETRF_ERROR_DEVICE, "a simulated fault"); };
    ++pending_work_;
  }
  for (Allocation* allocation : operation.uses) ++allocation->pending_uses;
  queue.operations.push_back(std::move(operation));
  if (settings.in_order) run_one();
}

void ShuffledMachine::run_until(const std::function<bool()>& done) {
  while (!done()) run_one();
  if (failure_.empty()) return;
  throw Error(GETRF_ERROR_DEVICE, idle() ? std::exchange(failure_, {}) : failure_);
}

void ShuffledMachine::wait_for_another_process() {
  const auto now = std::chrono::steady_clock::now();
  if (!stalled_since_) stalled_since_ = now;
  if (now - *stalled_since_ > std::chrono::minutes(1)) refuse("a transfer that never ends");
  std::this_thread::yield();
}

// The ready queue of the highest rank goes next, and ranks change only now and then. That lets one stream fall far
// behind another, which a fair draw at every step would almost never do.
void ShuffledMachine::run_one() {
  Queue* chosen = nullptr;
  bool needs_another_process = false;
  for (Queue& queue : queues_) {
    if (queue.operations.empty()) continue;
    const Operation& next = queue.operations.front();
    if (next.after && !next.after->reached()) continue;
    if (next.can_start && !next.can_start()) {
      needs_another_process = true;
    } else if (chosen == nullptr || queue.rank > chosen->rank) {
      chosen = &queue;
    }
  }
  if (chosen == nullptr && needs_another_process) return wait_for_another_process();
  if (chosen == nullptr) refuse("a wait that can never end");
  stalled_since_.reset();
  const Operation operation = std::move(chosen->operations.front());
  chosen->operations.pop_front();
  if (random_() % reranking_period_ == 0) queues_[random_() % queues_.size()].rank = random_();

  if (operation.reaches) operation.reaches->reached_at = finished_operations_;
  ++finished_operations_;
  for (Allocation* allocation : operation.uses) --allocation->pending_uses;
  if (!operation.work) return;
  --pending_work_;
  try {
    if (failure_.empty()) operation.work();
  } catch (const Error& error) {
    failure_ = error.what();
  }
}

}  // namespace getrf::testing
