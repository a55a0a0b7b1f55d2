#include "runtime/large_members.hpp"

#include <algorithm>
#include <list>
#include <thread>

#include "kernels/batched/batch.hpp"
#include "lu/batched/member.hpp"
#include "runtime/cache.hpp"
#include "runtime/errors.hpp"
#include "runtime/log.hpp"
#include "runtime/process.hpp"

namespace getrf::runtime {
namespace {

/// What serves one call at a time. Each group works on a member of its own.
struct BatchStreams {
  Backend& backend;
  Device& device;
  StreamAllocator allocate = device.make_allocator(most_idle_device_bytes);
  std::list<lu::DeviceGroup> groups{};
  /// Of the latest call. The per-thread default streams all have one handle.
  std::pair<void*, std::thread::id> caller{};

  /// Streams that a capture has reached can do no other work until it ends.
  [[nodiscard]] bool is_captured() {
    return std::ranges::any_of(groups, [](lu::DeviceGroup& group) { return group[0].update->is_captured(); });
  }
};

/// The most recently used comes last. The caller holds the lock. Those of a CUDA that is lost are never touched.
std::list<BatchStreams>& idle_streams() {
  static auto& idle = *new std::list<BatchStreams>;
  return idle;
}

/// Takes streams from the idle ones for its lifetime.
class BorrowedStreams {
 public:
  BorrowedStreams(Backend& backend, Device& device, void* callers_stream) {
    const std::pair caller{callers_stream, std::this_thread::get_id()};
    auto lock = lock_shared_state();
    std::list<BatchStreams>& idle = idle_streams();
    const auto is_here = [&](BatchStreams& streams) { return &streams.device == &device; };
    auto match = std::ranges::find_if(idle, [&](BatchStreams& s) { return is_here(s) && s.caller == caller; });
    // Callers that share streams wait for each other, so a few get their own.
    if (match == idle.end() && std::ranges::count_if(idle, is_here) >= std::ptrdiff_t{most_recent_entries}) {
      match = std::ranges::find_if(idle, [&](BatchStreams& s) { return is_here(s) && !s.is_captured(); });
    }
    if (match != idle.end()) taken_.splice(taken_.end(), idle, match);
    lock.unlock();
    if (taken_.empty()) taken_.push_back({backend, device});
    taken_.front().caller = caller;
  }
  BorrowedStreams(const BorrowedStreams&) = delete;
  BorrowedStreams& operator=(const BorrowedStreams&) = delete;
  ~BorrowedStreams() {
    const auto lock = lock_shared_state();
    idle_streams().splice(idle_streams().end(), taken_);
  }

  BatchStreams* operator->() { return &taken_.front(); }

  std::vector<lu::DeviceGroup*> groups(int64_t count) {
    BatchStreams& streams = taken_.front();
    const StartupTimer timer;
    while (std::ssize(streams.groups) < count)
      streams.groups.emplace_back(streams.backend, std::array{&streams.device});
    std::vector<lu::DeviceGroup*> first;
    for (lu::DeviceGroup& group : streams.groups) first.push_back(&group);
    first.resize(count);
    return first;
  }

 private:
  std::list<BatchStreams> taken_;
};

/// The streams' scratch is part of the workspace, so that a graph shares no memory with later calls.
void lend_scratch(lu::DeviceGroup& group, lu::Workspace& workspace) {
  for (Stream* stream : {group[0].panel.get(), group[0].update.get()}) {
    std::byte* const scratch = workspace.device[0].take<std::byte>(stream->scratch_bytes());
    if (!workspace.counting) stream->use_scratch(scratch);
  }
}

void enqueue_in_turn(std::span<lu::DeviceGroup* const> groups, std::span<lu::Workspace> workspaces,
                     void* callers_stream, const Batch& batch, const lu::Options& options) {
  // The streams join the caller's even after a failure, so that a capture of that one can end.
  run_and_finish(
      [&] {
        for (lu::DeviceGroup* group : groups) group->start_after(callers_stream);
        for (int64_t index = 0; index < batch.count; ++index) {
          const size_t turn = index % groups.size();
          lu::enqueue_member(*groups[turn], workspaces[turn], batch, index, options);
        }
      },
      [&] {
        for (lu::DeviceGroup* group : groups) group->finish_before(callers_stream);
      });
}

}  // namespace

bool enqueue_large_members(const Placement& placement, void* callers_stream, const Batch& batch, lu::Options options,
                           const std::function<void()>& starting) {
  // No memory holds a member of such bounds, and its size in bytes would overflow.
  if (batch.m.value * (batch.n.value + batch.nrhs.value) > int64_t{1} << 50) return false;
  // Neither the panels nor a report may make the host wait.
  options.panel = lu::PanelPlace::gpu;
  options.progress = nullptr;
  BorrowedStreams streams(*placement.backend, *placement.start().front(), callers_stream);
  if (!streams->allocate) return false;
  // Members overlap while one leaves much of the card idle.
  const int64_t together = std::min(batch.count, tuning::batch_members_together);
  for (const auto& [count, spare] :
       {std::pair(together, tuning::never / 2), {1, tuning::never / 2}, {1, 0}, {1, -tuning::never / 2}}) {
    const std::vector<lu::DeviceGroup*> groups = streams.groups(count);
    lu::Workspace sizes;
    sizes.spare = spare;
    lend_scratch(*groups.front(), sizes);
    lu::enqueue_member(*groups.front(), sizes, batch, 0, options);
    const int64_t bytes = sizes.peak_on_a_device();
    const std::shared_ptr<std::byte> memory = streams->allocate(callers_stream, count * bytes);
    if (memory == nullptr) continue;
    std::vector workspaces(count, lu::Workspace::for_running(spare));
    for (int64_t i = 0; i < count; ++i) workspaces[i].device[0] = lu::Arena(memory.get() + i * bytes, bytes);
    for (int64_t i = 0; i < count; ++i) lend_scratch(*groups[i], workspaces[i]);
    starting();
    enqueue_in_turn(groups, workspaces, callers_stream, batch, options);
    return true;
  }
  return false;
}

void release_large_members() {
  std::list<BatchStreams> released;
  const auto lock = lock_shared_state();
  std::list<BatchStreams>& idle = idle_streams();
  for (auto next = idle.begin(); next != idle.end();) {
    const auto streams = next++;
    if (!is_lost(streams->backend) && !streams->is_captured()) released.splice(released.end(), idle, streams);
  }
}

}  // namespace getrf::runtime
