#include "runtime/frame.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "lu/out_of_core/slabs.hpp"
#include "lu/reproducible.hpp"
#include "runtime/trace.hpp"

// The blocking half of Frame. enqueue.cpp has the other.
namespace getrf::runtime {
namespace {

double integer_multiplies(lu::DeviceGroup& group) {
  double sum = 0;
  for (lu::DeviceStreams& streams : group) {
    for (Stream* stream : streams.streams()) sum += static_cast<double>(stream->take_integer_multiplies());
  }
  return sum;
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

int64_t Frame::room(int64_t wanted) {
  // cuBLAS and the kernels load on first use, and other programs may want a little too.
  constexpr int64_t most_left_free = int64_t{512} << 20;
  int64_t least = options().max_device_memory > 0 ? options().max_device_memory : tuning::never;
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
    const int64_t taken = member.device.properties().is_cpu() ? host_matrix_bytes : 0;
    const int64_t available = std::max<int64_t>(0, member.device.free_memory() - taken) + held;
    least = std::min(least, (available - std::min(most_left_free, available / 8)) / sharers);
  }
  return least;
}

lu::Workspace Frame::reserve(Route route, const Work& work) {
  // The first count of a copy makes its stream.
  const WorkspaceSizes sizes = making_room([&] { return WorkspaceSizes(group(), work); });
  if (route == Route::none) return allocate(route, sizes.modest());
  note_path(route, placement);
  prepare_kernels(group());
  const bool is_copied = route == Route::offload && !lu::works_in_place(group(), host_matrix_bytes, options());
  const int64_t modest = sizes.modest().peak_on_a_device();
  if (!is_copied && !sizes.modest().wants_spare) return allocate(route, sizes.modest());

  // A block beyond what the cache keeps is allocated again by every call. A host matrix's copy shares the block, but
  // on several devices the memory buys an overlap with the upload.
  const int64_t cached = tuning::idle_bytes(group().properties());
  const bool stays_cached = route == Route::offload && group().size() == 1 && modest <= cached;
  const int64_t most = stays_cached ? cached : tuning::never / 2;
  const int64_t wanted = std::min(most, sizes.preferred().peak_on_a_device());
  const int64_t available = making_room([&] { return room(wanted); });
  // Under a cap the matrix counts, even where a device could work on it in place.
  const int64_t least =
      std::max(available < modest ? sizes.least().peak_on_a_device() : 0, host_matrix_bytes / group().size());
  if (is_copied && least > available) {
    if (options().math != lu::Math::native && settings().allows_fallback()) {
      options().math = lu::Math::native;
      return reserve(route, work);
    }
    throw lu::lack_of_room("the call", least, available, options());
  }
  // Another program may take memory at any time.
  for (const int64_t bytes : {std::min(available, most), std::min(available, modest)}) {
    try {
      if (sizes.modest().wants_spare) return allocate(route, sizes.within(bytes));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): less will do
    }
  }
  return allocate(route, sizes.least());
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
    workspace.device[i] = lu::Arena(making_room([&] { return memory.device[i].reserve(bytes); }), bytes);
  }
  // Pinning is slow, so a matrix that is a little larger than the last should not need it again.
  const auto grain = static_cast<int64_t>(std::bit_ceil<uint64_t>(sizes.pinned.peak() / 32));
  const int64_t pinned = round_up(sizes.pinned.peak(), grain);
  workspace.pinned = lu::Arena(making_room([&] { return memory.pinned.reserve(pinned); }), sizes.pinned.peak());
  return workspace;
}

std::optional<int64_t> Frame::try_run(Route route, const Work& work) {
  if (!is_placed()) return {};
  const lu::Math asked = options().math;
  lu::Workspace workspace;
  try {
    workspace = reserve(route, work);
  } catch (const Error&) {  // cuBLAS does not always name a lack of memory as such
    options().math = asked;
    return {};
  }
  return run_reserved(route, work, workspace);
}

int64_t Frame::run(Route route, const Work& work) {
  group();
  running_ = true;
  return run_reserved(route, work, reserve(route, work));
}

int64_t Frame::run_reserved(Route route, const Work& work, lu::Workspace workspace) {
  lu::DeviceGroup& devices = group();
  std::optional<Trace> trace;
  if (route != Route::none) {
    if (!settings().trace.empty()) trace.emplace(settings().trace);
    for (const lu::DeviceStreams& member : devices) {
      if (lu::model_of(member.device.properties()) != lu::model_of(devices.properties()))
        allow_other_bits("devices of different models");
    }
    if (devices.size() > 1) last_path().through_host = !(settings().peer_copies && devices.has_peer_access());
  }

  running_ = true;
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

getrf_int_t Frame::report(const std::exception& failure) const {
  const getrf_int_t code = runtime::report(failure);
  if (code > GETRF_ERROR_SETTING || code == GETRF_ERROR_FILE) return code;
  if (host_operand_written_) return GETRF_ERROR_INCOMPLETE;
  // The codes for memory promise untouched operands, but CUDA loads kernels and the algorithms make lists in mid-call.
  if (started_ && code == GETRF_ERROR_DEVICE_MEMORY) return GETRF_ERROR_DEVICE;
  if (started_ && has_device_output && code == GETRF_ERROR_HOST_MEMORY) return GETRF_ERROR_INCOMPLETE;
  return code;
}

}  // namespace getrf::runtime
