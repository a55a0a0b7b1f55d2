#include "runtime/cache.hpp"

#include <algorithm>
#include <fstream>
#include <list>

#include "runtime/log.hpp"
#include "runtime/process.hpp"

namespace getrf::runtime {
namespace {

/// Teams move between lists without being copied or allocating, and are destroyed outside the lock.
using Teams = std::list<lu::DeviceGroup>;

/// The most recently used comes first. The caller holds the lock.
Teams& idle_teams() {
  static Teams& idle = *new Teams;
  static Teams& abandoned = *new Teams;
  for (auto team = idle.begin(); team != idle.end();) {
    const auto candidate = team++;
    if (is_lost(candidate->backend())) abandoned.splice(abandoned.end(), idle, candidate);
  }
  return idle;
}

Teams take_idle_team(const Placement& placement) {
  Teams taken;
  const auto lock = lock_shared_state();
  Teams& idle = idle_teams();
  const auto match = std::ranges::find_if(idle, [&](const lu::DeviceGroup& team) {
    return &team.backend() == placement.backend && team.physical_devices() == placement.devices;
  });
  if (match != idle.end()) taken.splice(taken.end(), idle, match);
  return taken;
}

/// Makes what a team needs before its work. That counts as start-up, and may be tried again with more memory.
template <class Make>
void start_up(Make make) {
  const StartupTimer timer;
  try {
    make();
  } catch (const Error& error) {
    throw lu::ReserveError(error);  // cuBLAS does not always name a lack of memory as such
  }
}

/// A list of one team.
Teams take_team(const Placement& placement) {
  Teams taken = take_idle_team(placement);
  if (!taken.empty()) return taken;
  start_up([&] { taken.emplace_back(*placement.backend, placement.devices); });
  return taken;
}

/// Starts the BLAS of the streams that compute, while a lack of memory for it still leaves the operands alone.
void prepare_to_compute(lu::DeviceGroup& team) {
  start_up([&] {
    for (lu::DeviceStreams& worker : team) {
      for (Stream* stream : {worker.panel.get(), worker.update.get()}) stream->kernels<float>().prepare();
    }
  });
}

/// Keeps this fraction of what a team may keep.
void trim(lu::DeviceGroup& team, int64_t divisor, int64_t device_cap = 0) {
  int64_t most_sharing = 1;
  for (const int device : team.physical_devices()) {
    most_sharing = std::max<int64_t>(most_sharing, std::ranges::count(team.physical_devices(), device));
  }
  const int64_t share = most_idle_device_bytes / divisor / most_sharing;
  team.trim(device_cap > 0 ? std::min(share, device_cap) : share, most_idle_pinned_bytes / divisor);
}

/// Puts the one team into the idle list at `place`, and returns the one that this pushes to `limit`, if any.
Teams insert_idle_team(Teams one, size_t place, size_t limit) {
  const auto lock = lock_shared_state();
  Teams& idle = idle_teams();
  const auto at = [&](size_t index) { return std::next(idle.begin(), static_cast<int>(std::min(index, idle.size()))); };
  idle.splice(at(place), one);
  if (idle.size() > limit) one.splice(one.end(), idle, at(limit));
  return one;
}

void give_back(Teams taken, int64_t device_cap) {
  trim(taken.front(), 1, device_cap);
  Teams older = insert_idle_team(std::move(taken), 0, most_recent_teams);
  if (older.empty()) return;
  trim(older.front(), older_teams_divisor);
  insert_idle_team(std::move(older), most_recent_teams, most_idle_teams);
}

/// Waits until nothing that a failed call enqueued can still touch the caller's memory, or the team's.
void drain(lu::DeviceGroup& team) {
  try {
    team.synchronize();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report
  }
  team.trace.cancel();
}

void run_once(const getrf_handle& handle, const Placement& placement, const Work& work) {
  Teams taken = take_team(placement);
  lu::DeviceGroup& team = taken.front();
  try {
    team.start_after(handle.stream);
    work(team);
  } catch (const lu::ReserveError&) {
    drain(team);
    throw;
  } catch (const Error& error) {
    drain(team);
    // CUDA needs memory to load a kernel, in mid-call too, and the codes for memory promise untouched operands.
    if (error.status() == GETRF_ERROR_DEVICE_MEMORY) throw Error(GETRF_ERROR_DEVICE, error.what());
    throw;
  } catch (...) {
    drain(team);
    throw;
  }
  try {
    give_back(std::move(taken), handle.settings.max_device_memory);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the work is done, and the cache can lose a team
  }
}

/// The work is done by now, so no failure may have a code that promises untouched operands.
void write_trace(lu::DeviceGroup& team, const std::string& file) {
  try {
    const auto one_writer = lock_shared_state();
    team.trace.finish(file);
  } catch (const std::exception& failure) {
    throw Error(GETRF_ERROR_FILE, failure.what());
  }
}

}  // namespace

void with_team(const getrf_handle& handle, const Placement& placement, const Work& work) {
  try {
    run_once(handle, placement, work);
  } catch (const lu::ReserveError&) {
    release_idle_teams();
    run_once(handle, placement, work);
  }
}

void with_traced_team(const getrf_handle& handle, const Placement& placement, const Work& work) {
  const std::string& file = handle.settings.trace;
  if (!file.empty() && !std::ofstream(file, std::ios::app)) {
    throw Error(GETRF_ERROR_FILE, "GETRF_TRACE: cannot open " + file);
  }
  with_team(handle, placement, [&](lu::DeviceGroup& team) {
    prepare_to_compute(team);
    if (file.empty()) return work(team);
    team.trace.start(team);
    work(team);
    write_trace(team, file);
  });
}

void release_idle_teams() {
  Teams released;
  const auto lock = lock_shared_state();
  released.swap(idle_teams());
}

}  // namespace getrf::runtime
