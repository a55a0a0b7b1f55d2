// The half of Frame whose work outlasts the call.
#include "kernels/batched/batch.hpp"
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
bool Frame::enqueue_members(const Batch& batch) {
  // No memory holds a member of such bounds, and its size in bytes would overflow.
  if (batch.m.value * (batch.n.value + batch.nrhs.value) > int64_t{1} << 50) return false;
  forbid_waits();
  const StreamAllocator allocate = handle_.allocate ? handle_.allocate : allocator_of(placement);
  if (!allocate) return false;
  // Members overlap while one leaves much of the card idle.
  BorrowedGroups borrowed(placement, handle_.stream, std::min(batch.count, tuning::batch_members_together));
  std::span<lu::DeviceGroup* const> groups = borrowed.groups();
  const Work first_member = [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    take_scratch(group, workspace);
    lu::enqueue_member(group, workspace, batch, 0, options());
    return 0;
  };
  const WorkspaceSizes choices(*groups.front(), first_member);
  lu::Workspace sizes = choices.preferred();
  // A caller's allocator may align less than an arena does.
  const auto stride = [&] { return sizes.peak_on_a_device() + lu::Arena::alignment; };
  std::shared_ptr<std::byte> memory = allocate(handle_.stream, std::ssize(groups) * stride());
  if (memory == nullptr && groups.size() > 1) {
    groups = groups.first(1);
    memory = allocate(handle_.stream, stride());
  }
  if (memory == nullptr && sizes.wants_spare) {
    for (const lu::Workspace& smaller : {choices.modest(), choices.least()}) {
      if (memory != nullptr || smaller.peak_on_a_device() >= sizes.peak_on_a_device()) continue;
      sizes = smaller;
      memory = allocate(handle_.stream, stride());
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
    for (int64_t index = 0; index < batch.count; ++index) {
      const size_t turn = index % groups.size();
      lu::enqueue_member(*groups[turn], workspaces[turn], batch, index, options());
    }
  });
  return true;
}

void Frame::enqueue(Batch batch, bool is_one_matrix) {
  // A small batch takes microseconds, so the clock is read only for the log.
  Device& device = settings().log ? *placement.start().front() : placement.backend->device(placement.devices.front());
  if (goes_one_by_one(batch, device.properties(), is_one_matrix)) {
    if (enqueue_members(batch)) return;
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

}  // namespace getrf::runtime
