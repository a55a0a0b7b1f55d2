// The half of Frame whose work outlasts the call.
#include "kernels/batched/batch.hpp"
#include "kernels/common/staging.hpp"
#include "lu/batched/member.hpp"
#include "runtime/frame.hpp"

namespace getrf::runtime {
namespace {

/// The streams' scratch is part of the workspace, so that a graph shares no memory with later calls.
void take_scratch(lu::DeviceGroup& group, lu::Workspace& workspace) {
  for (Stream* stream : {group[0].panel.get(), group[0].update.get()}) {
    std::byte* const scratch = workspace.device[0].take<std::byte>(stream->scratch_bytes());
    if (!workspace.counting) stream->use_scratch(scratch);
  }
}

lu::Workspace workspace_in(std::byte* memory, const lu::Workspace& sizes) {
  lu::Workspace workspace = lu::Workspace::for_running(sizes.spare);
  const size_t unaligned = -reinterpret_cast<uintptr_t>(memory) % lu::Arena::alignment;
  workspace.device[0] = lu::Arena(memory + unaligned, sizes.peak_on_a_device());
  return workspace;
}

}  // namespace

void Frame::fork_and_join(std::span<lu::DeviceGroup* const> groups, const std::function<void()>& enqueue) {
  last_path().integer_share.reset();
  groups.front()->start_after(handle_.stream);
  started_ = true;
  // The streams join the caller's even after a failure, so that a capture of that one can end.
  run_and_finish(
      [&] {
        for (lu::DeviceGroup* group : groups.subspan(1)) group->start_after(handle_.stream);
        enqueue();
      },
      [&] {
        for (lu::DeviceGroup* group : groups) group->finish_before(handle_.stream);
      });
}

void Frame::enqueue(lu::DeviceGroup& group, const lu::Workspace& sizes, std::byte* memory, const Work& work) {
  if (memory != nullptr) note_path(Route::device, placement);
  lu::Workspace workspace = workspace_in(memory, sizes);
  fork_and_join(std::array{&group}, [&] { work(group, workspace); });
}

/// Returns false, and has done nothing, if the workspace cannot be had.
bool Frame::enqueue_members(int64_t count, const MemberWork& member) {
  forbid_waits();
  const StreamAllocator allocate = handle_.allocate ? handle_.allocate : allocator_of(placement);
  if (!allocate) return false;
  // Members overlap while one leaves much of the card idle.
  BorrowedGroups borrowed(placement, handle_.stream, std::min(count, tuning::batch_members_together));
  std::span<lu::DeviceGroup* const> groups = borrowed.groups();
  const Work first_member = [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    take_scratch(group, workspace);
    member(group, workspace, 0);
    return 0;
  };
  const WorkspaceSizes choices(*groups.front(), first_member);
  lu::Workspace sizes = choices.preferred();
  // A caller's allocator may align less than an arena does.
  const auto stride = [&] { return sizes.peak_on_a_device() + lu::Arena::alignment; };
  const auto take = [&]() -> std::shared_ptr<std::byte> {
    const bool may_wait = !handle_.allocator_waits ||
                          (groups.size() == 1 && sizes.peak_on_a_device() <= choices.least().peak_on_a_device());
    const StreamAllocator source = may_wait ? allocate : allocator_of(placement);
    return source ? source(handle_.stream, std::ssize(groups) * stride()) : nullptr;
  };
  std::shared_ptr<std::byte> memory = take();
  if (memory == nullptr && groups.size() > 1) {
    groups = groups.first(1);
    memory = take();
  }
  if (memory == nullptr && sizes.wants_spare) {
    for (const lu::Workspace& smaller : {choices.modest(), choices.least()}) {
      if (memory != nullptr || smaller.peak_on_a_device() >= sizes.peak_on_a_device()) continue;
      sizes = smaller;
      memory = take();
    }
  }
  if (memory == nullptr) return false;

  std::vector<lu::Workspace> workspaces;
  for (lu::DeviceGroup* group : groups) {
    workspaces.push_back(workspace_in(memory.get() + std::ssize(workspaces) * stride(), sizes));
    take_scratch(*group, workspaces.back());
  }
  note_path(Route::device, placement);
  fork_and_join(groups, [&] {
    for (int64_t index = 0; index < count; ++index) {
      const size_t turn = index % groups.size();
      member(*groups[turn], workspaces[turn], index);
    }
  });
  return true;
}

Device& Frame::device_of_batch() {
  // A small batch takes microseconds, so the clock is read only for the log.
  return settings().log ? *placement.start().front() : placement.backend->device(placement.devices.front());
}

void Frame::enqueue(Batch batch, bool is_one_matrix) {
  Device& device = device_of_batch();
  if (goes_one_by_one(batch, device.properties(), is_one_matrix)) {
    // No memory holds a member of larger bounds, and its size in bytes would overflow.
    const bool may_fit = batch.m.value * (batch.n.value + batch.nrhs.value) <= int64_t{1} << 50;
    const auto member = [&](lu::DeviceGroup& group, lu::Workspace& workspace, int64_t index) {
      lu::enqueue_member(group, workspace, batch, index, options());
    };
    if (may_fit && enqueue_members(batch.count, member)) return;
    // The kernels need no workspace, but are many times slower on one large matrix.
    const char* const lack = "too little device memory for the workspace";
    if (is_one_matrix || handle_.allocate) throw Error(GETRF_ERROR_DEVICE_MEMORY, lack);
    allow_other_bits(lack);
  }
  note_path(Route::device, placement);
  started_ = true;
  batch.has_loose_bounds = has_loose_bounds(batch, device.properties());
  device.run_batch_on(handle_.stream, batch);
}

void Frame::enqueue_bands(Batch batch) {
  Device& device = device_of_batch();
  const int64_t width = plan_bands(batch, device.properties()).factor;
  const auto factor = [&](lu::DeviceGroup& group, lu::Workspace& workspace, int64_t index) {
    std::array{lu::gbtrf<float>, lu::gbtrf<double>, lu::gbtrf<std::complex<float>>,
               lu::gbtrf<std::complex<double>>}[batch.precision](group, workspace, batch, index, width, options());
  };
  const bool factored = width > 0 && enqueue_members(batch.count, factor);
  if (width > 0 && !factored) allow_other_bits("too little device memory for the workspace");
  note_path(Route::device, placement);
  started_ = true;
  // Only these kernels can leave a singular member's B alone without a wait for its info.
  batch.is_factored = factored;
  device.run_batch_on(handle_.stream, batch);
}

void Frame::enqueue(const Staging& staging) {
  if (!staging.empty()) device_of_batch().stage_on(handle_.stream, staging);
}

void Frame::enqueue(const Determinants& determinants) {
  device_of_batch().find_determinants_on(handle_.stream, determinants);
}

bool Frame::is_captured() { return device_of_batch().is_captured(handle_.stream); }

getrf_int_t Frame::await_infos(const getrf_int_t* infos, int64_t count, int64_t& member) {
  lu::DeviceStreams& streams = group()[0];
  // A kernel writes to pinned memory sooner than a copy would start.
  int* const failed = reinterpret_cast<int*>(making_room([&] { return entry().pinned.reserve(sizeof(int)); }));
  *failed = 0;
  running_ = true;
  streams.device.stage_on(handle_.stream, {.infos = {{const_cast<getrf_int_t*>(infos), sizeof *infos}, count, failed}});
  streams.device.record_on(handle_.stream, *streams.marker);
  streams.marker->synchronize();
  std::vector<getrf_int_t> on_host(*failed != 0 ? count : 0);
  if (!on_host.empty()) {
    streams.update->copy<getrf_int_t>({infos, count, 1, count}, {on_host.data(), count, 1, count});
    streams.update->synchronize();
  }
  running_ = false;
  member = std::ranges::find_if(on_host, [](getrf_int_t info) { return info != 0; }) - on_host.begin();
  return on_host.empty() ? 0 : on_host[member];
}

}  // namespace getrf::runtime
