#pragma once

#include <functional>
#include <string>

#include "lu/device_group.hpp"
#include "runtime/devices.hpp"
#include "runtime/handle.hpp"

// Teams are kept between calls, since streams and buffers take far longer to make than a small call takes to run.
namespace getrf::runtime {

// Enough teams for many threads, since to destroy one waits for the whole device; but few with large buffers.
inline constexpr size_t most_idle_teams = 16;
inline constexpr size_t most_recent_teams = 2;
inline constexpr int64_t older_teams_divisor = 8;  ///< the others keep this fraction of the bytes below
inline constexpr int64_t most_idle_device_bytes = int64_t{1} << 30;    ///< for one team, on one physical device
inline constexpr int64_t most_idle_pinned_bytes = int64_t{256} << 20;  ///< for one team

using Work = std::function<void(lu::DeviceGroup&)>;

/// Runs `work` with a team of its own, ordered after the handle's stream; the team is idle afterwards, whatever
/// happens. If a buffer cannot grow, the cache is released and `work` runs once more, so it must reserve all its
/// buffers before it writes to an operand.
void with_team(const getrf_handle& handle, const Placement& placement, const Work& work);

/// As with_team for work that computes, and writes the timeline if the handle asks for one.
void with_traced_team(const getrf_handle& handle, const Placement& placement, const Work& work);

void release_idle_teams();

}  // namespace getrf::runtime
