#include "runtime/frame.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>

#include "kernels/batched/batch.hpp"
#include "lu/batched/member.hpp"
#include "lu/reproducible.hpp"
#include "runtime/large_members.hpp"
#include "runtime/trace.hpp"

namespace getrf::runtime {
namespace {

lu::Workspace count(lu::DeviceGroup& group, const Work& work, int64_t spare = 0) {
  lu::Workspace sizes;
  sizes.spare = spare;
  work(group, sizes);
  return sizes;
}

void prepare_kernels(lu::DeviceGroup& group) {
  const StartupTimer timer;
  for (lu::DeviceStreams& streams : group) {
    for (Stream* stream : {streams.panel.get(), streams.update.get()}) stream->prepare_kernels();
  }
}

double integer_multiplies(lu::DeviceGroup& group) {
  double sum = 0;
  for (lu::DeviceStreams& streams : group) {
    for (Stream* stream : streams.streams()) sum += static_cast<double>(stream->take_integer_multiplies());
  }
  return sum;
}

void note_path(Route route, const Placement& placement) {
  Path& path = last_path();
  path.route = route;
  path.backend = placement.backend;
  path.device_count = static_cast<int>(placement.devices.size());
  std::ranges::copy(placement.devices, path.devices.begin());
}

}  // namespace

Frame::~Frame() { leave_devices(); }

void Frame::leave_devices() {
  try {
    if (!taken_.empty() && !running_) return_to_cache(std::move(taken_), settings().max_device_memory);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the work is done, and the cache can lose an entry
  }
  taken_.clear();
}

CacheEntry& Frame::entry() {
  if (taken_.empty()) taken_ = take_from_cache(placement);
  return taken_.front();
}

lu::DeviceGroup& Frame::group() { return entry().group; }

int64_t Frame::device_bytes(const Work& work) {
  note_path(Route::offload, placement);  // for the log of a call that is refused for its size
  return making_room([&] { return count(group(), work, -tuning::never / 2).peak_on_a_device(); });
}

int64_t Frame::budget(int64_t wanted, int64_t host_bytes) {
  // cuBLAS and the kernels load on first use, and other programs may want a little too.
  constexpr int64_t most_left_free = int64_t{512} << 20;
  int64_t least = settings().max_device_memory > 0 ? settings().max_device_memory : std::numeric_limits<int64_t>::max();
  for (lu::DeviceStreams& member : group()) {
    int64_t sharers = 0;
    int64_t held = 0;
    for (int i = 0; i < group().size(); ++i) {
      if (&group()[i].device != &member.device) continue;
      ++sharers;
      held += entry().device[i].size();
    }
    if (held / sharers >= wanted) continue;
    // The CPU counts all its memory as free, though the matrix lies in it.
    const int64_t taken = member.device.properties().is_cpu() ? host_bytes : 0;
    const int64_t available = std::max<int64_t>(0, member.device.free_memory() - taken) + held;
    least = std::min(least, (available - std::min(most_left_free, available / 8)) / sharers);
  }
  return least;
}

lu::Workspace Frame::reserve(Route route, const Work& work) {
  const lu::Workspace needs = count(group(), work);
  if (route != Route::none) prepare_kernels(group());
  if (!needs.wants_spare) return allocate(route, needs);
  const int64_t usual = needs.peak_on_a_device();
  int64_t most = budget(tuning::never, 0);
  // A block beyond what the cache keeps is allocated again by every call. A host matrix's copy shares the block, but
  // on several devices the memory buys an overlap with the upload.
  if (route == Route::offload && group().size() == 1 && usual <= most_idle_device_bytes)
    most = std::min(most, most_idle_device_bytes);
  for (const int64_t spare : {most - usual, std::min<int64_t>(0, most - usual)}) {
    try {
      return making_room([&] { return allocate(route, count(group(), work, spare)); });
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): less will do
    }
  }
  return allocate(route, count(group(), work, -usual));
}

lu::Workspace Frame::allocate(Route route, const lu::Workspace& sizes) {
  CacheEntry& memory = entry();
  // A block that an earlier call left larger than this one needs must not break the cap, or crowd out the others.
  for (int i = 0; i < memory.group.size(); ++i) {
    const int64_t cap = route == Route::out_of_core ? 1 : settings().max_device_memory;
    if (cap > 0) memory.device[i].keep_at_most(std::max(cap, sizes.device[i].peak()));
  }
  // The arenas end at the counted sizes even in a larger block, so that a wrong count shows whatever is cached.
  lu::Workspace workspace = lu::Workspace::for_running(sizes.spare);
  for (int i = 0; i < memory.group.size(); ++i) {
    const int64_t bytes = sizes.device[i].peak();
    workspace.device[i] = lu::Arena(memory.device[i].reserve(bytes), bytes);
  }
  // Pinning is slow, so a matrix that is a little larger than the last should not need it again.
  const auto grain = static_cast<int64_t>(std::bit_ceil<uint64_t>(sizes.pinned.peak() / 32));
  workspace.pinned = lu::Arena(memory.pinned.reserve(round_up(sizes.pinned.peak(), grain)), sizes.pinned.peak());
  return workspace;
}

bool Frame::try_reserve(const Work& work, Route route) {
  try {
    making_room([&] { return reserve(route, work); });
    return true;
  } catch (const Error&) {
    return false;
  }
}

int64_t Frame::run(Route route, const Work& work) {
  if (route != Route::none) note_path(route, placement);
  std::optional<Trace> trace;
  if (route != Route::none && !settings().trace.empty()) trace.emplace(settings().trace);
  lu::DeviceGroup& devices = group();
  for (const lu::DeviceStreams& member : devices) {
    const bool same = lu::model_of(member.device.properties()) == lu::model_of(devices.properties());
    if (!same && settings().reproducible && route != Route::none)
      lu::refuse_as_not_reproducible("devices of different models");
  }
  running_ = true;
  lu::Workspace workspace = making_room([&] { return reserve(route, work); });
  if (route != Route::none && devices.size() > 1)
    last_path().through_host = !(settings().peer_copies && devices.has_peer_access());

  int64_t info = 0;
  devices.host_operand_written = false;
  devices.multiplies = 0;
  run_and_finish(
      [&] {
        devices.start_after(handle_.stream);
        if (trace) trace->start(devices);
        started_ = true;
        info = work(devices, workspace);
        devices.synchronize_updates();
        running_ = false;
      },
      [&] {
        host_operand_written_ = host_operand_written_ || devices.host_operand_written;
        devices.timeline = nullptr;
        if (running_) devices.synchronize();
      });
  if (devices.multiplies > 0) last_path().integer_share = integer_multiplies(devices) / devices.multiplies;
  if (trace) trace->write();
  return info;
}

void Frame::wait_for_host_operands() {
  if (!started_) {
    // A back end that was asked for by name must be there, whatever the size.
    if (settings().backend != GETRF_BACKEND_AUTO) static_cast<void>(Devices(settings(), Memory::host));
    if (streams_reach_operands) {
      placement = place_host_call(settings());
      run(Route::none, [](lu::DeviceGroup& /*group*/, lu::Workspace& /*workspace*/) { return 0; });
    }
    last_path() = {.route = Route::cpu, .startup = last_path().startup};
  }
}

void Frame::start_on_cpu() {
  wait_for_host_operands();
  host_operand_written_ = true;
}

int64_t Frame::run_on_host_backend(const Work& work) {
  wait_for_host_operands();
  leave_devices();
  placement = {&host_backend(), {0}};
  try {
    const int64_t info = run(Route::cpu, work);
    leave_devices();
    placement = {};
    return info;
  } catch (const Error& error) {
    if (error.status() != GETRF_ERROR_DEVICE_MEMORY) throw;
    throw Error(GETRF_ERROR_HOST_MEMORY, error.what());
  }
}

bool Frame::outgrows_cache() const { return !taken_.empty() && would_be_trimmed(taken_.front()); }

void Frame::enqueue(lu::DeviceGroup& group, std::span<std::byte> memory, int64_t spare, const Work& work) {
  if (!memory.empty()) note_path(Route::device, placement);
  last_path().integer_share.reset();
  lu::Workspace workspace = lu::Workspace::for_running(spare);
  const size_t unaligned = -reinterpret_cast<uintptr_t>(memory.data()) % lu::Arena::alignment;
  memory = memory.subspan(std::min(unaligned, memory.size()));
  workspace.device[0] = lu::Arena(memory.data(), std::ssize(memory));
  group.start_after(handle_.stream);
  started_ = true;
  // The streams join the caller's even after a failure, so that a capture of that one can end.
  run_and_finish([&] { work(group, workspace); }, [&] { group.finish_before(handle_.stream); });
}

void Frame::enqueue(const Batch& batch) {
  // A small batch takes microseconds, so the clock is read only for the log.
  Device& device = settings().log ? *placement.start().front() : placement.backend->device(placement.devices.front());
  const auto start = [this] {
    note_path(Route::device, placement);
    started_ = true;
  };
  if (lu::goes_one_by_one(batch, device.properties(), settings())) {
    if (enqueue_large_members(placement, handle_.stream, batch, settings().options(), start)) return;
    const char* const lack = "too little device memory for a batch's workspace";
    if (batch.reproducible) lu::refuse_as_not_reproducible(lack);
    if (settings().batch_path == lu::BatchPath::one_by_one) throw Error(GETRF_ERROR_DEVICE_MEMORY, lack);
  }
  start();
  device.run_batch_on(handle_.stream, batch);
}

getrf_int_t Frame::report(const std::exception& failure) const {
  const getrf_int_t code = runtime::report(failure);
  if (code > GETRF_ERROR_SETTING || code == GETRF_ERROR_FILE) return code;
  if (host_operand_written_) return GETRF_ERROR_INCOMPLETE;
  // The codes for memory promise untouched operands, but CUDA loads kernels and the algorithms make lists in mid-call.
  if (started_ && code == GETRF_ERROR_DEVICE_MEMORY) return GETRF_ERROR_DEVICE;
  if (started_ && has_device_output && code == GETRF_ERROR_HOST_MEMORY) return GETRF_ERROR_INCOMPLETE;
  return code;
}

lu::DeviceGroup& async_group(getrf_handle& handle, const Placement& placement) {
  const std::vector<Device*> devices = placement.start();
  for (const auto& group : handle.groups) {
    if (group->consists_of(devices)) return *group;
  }
  const std::shared_ptr<lu::DeviceGroup> group(new lu::DeviceGroup(*placement.backend, devices), [](auto* owned) {
    if (!is_lost(owned->backend())) delete owned;
  });
  prepare_kernels(*group);
  return *handle.groups.emplace_back(group);
}

int64_t async_bytes(lu::DeviceGroup& group, const Work& work) {
  const int64_t bytes = count(group, work).peak_on_a_device();
  // The caller's memory may have any alignment.
  return bytes == 0 ? 0 : bytes + lu::Arena::alignment;
}

}  // namespace getrf::runtime
