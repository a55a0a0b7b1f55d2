#include "lu/out_of_core/slabs.hpp"

#include <algorithm>
#include <limits>
#include <string>

#include "lu/factor/factorization.hpp"

namespace getrf::lu {
namespace {

/// The bytes that every worker's two buffers may have together. Asks a device only if they lack the `wanted` ones.
int64_t budget(DeviceGroup& team, int64_t cap, int64_t wanted, int64_t matrix_bytes) {
  // cuBLAS and the kernels load on first use, and other programs may want a little too.
  constexpr int64_t most_left_free = int64_t{512} << 20;
  int64_t least = cap > 0 ? cap : std::numeric_limits<int64_t>::max();
  for (DeviceStreams& worker : team) {
    int64_t sharers = 0;
    int64_t held = 0;
    for (const DeviceStreams& other : team) {
      if (&other.device != &worker.device) continue;
      ++sharers;
      held += other.matrix.size() + other.workspace.size();
    }
    if (held / sharers >= wanted) continue;
    // The host back end's memory is the one that the matrix already lies in.
    const int64_t taken = worker.device.properties().is_cpu() ? matrix_bytes : 0;
    const int64_t available = std::max<int64_t>(0, worker.device.free_memory() - taken) + held;
    least = std::min(least, (available - std::min(most_left_free, available / 8)) / sharers);
  }
  return least;
}

}  // namespace

template <class T>
SlabPlan<T>::SlabPlan(DeviceGroup& team, int64_t m, int64_t n, int64_t width, const Options& options)
    : m_(m), n_(n), width_(width), layout_{team.size(), options.nb > 0 ? options.nb : suggested_nb<T>(m, n)} {
  if (width == n) return;
  layout_.nb = std::min(layout_.nb, ceil_div(width, team.size()));
  // Wide enough for products at their full rate, and narrow enough to leave most of the memory to the slab.
  constexpr int64_t widest_inbox = 1024;
  const int64_t affordable = ceil_div(layout_.count_before(0, width), 8);
  inbox_width_ = std::min({options.nb > 0 ? options.nb : widest_inbox, affordable, m});
}

template <class T>
SlabPlan<T> SlabPlan<T>::fitting(DeviceGroup& team, int64_t m, int64_t n, const Options& options, int64_t extra_bytes) {
  SlabPlan plan(team, m, n, n, options);
  int64_t workspace = plan.workspace_bytes(team, options);
  const int64_t in_core_bytes = plan.room_bytes(0) + workspace + extra_bytes;
  const int64_t bytes = budget(team, options.max_device_memory, in_core_bytes, m * n * int64_t{sizeof(T)});
  plan.in_core_ = in_core_bytes <= bytes;
  for (int64_t count = 2; plan.room_bytes(0) + workspace > bytes; count += 1 + count / 16) {
    if (plan.width_ == 1) {
      const bool capped = bytes == options.max_device_memory;
      throw ReserveError(
          Error(GETRF_ERROR_DEVICE_MEMORY,
                "a column at a time takes " + std::to_string(plan.room_bytes(0) + workspace) + " bytes a device, and " +
                    (capped ? "GETRF_MAX_DEVICE_MEMORY is " : "there is room for ") + std::to_string(bytes)));
    }
    // Products run fastest on widths that are round.
    const int64_t width = ceil_div(n, count);
    plan = SlabPlan(team, m, n, width > 4096 ? round_up(width, 128) : width, options);
    workspace = plan.workspace_bytes(team, options);
  }
  // Buffers that an earlier call left larger than this one needs must not break the budget.
  for (DeviceStreams& worker : team) {
    const int64_t kept =
        std::max(worker.matrix.size(), plan.room_bytes(0)) + std::max(worker.workspace.size(), workspace);
    if (kept + (plan.in_core_ ? extra_bytes : 0) <= bytes) continue;
    worker.matrix.release();
    worker.workspace.release();
  }
  return plan;
}

template <class T>
std::vector<Range> SlabPlan<T>::slabs() const {
  std::vector<Range> slabs;
  for (int64_t j = 0; j < n_; j += width_) slabs.push_back({j, std::min(n_, j + width_)});
  return slabs;
}

template <class T>
std::vector<SlabRoom<T>> SlabPlan<T>::reserve(DeviceGroup& team) const {
  std::vector<SlabRoom<T>> rooms(team.size());
  for (int i = 0; i < team.size(); ++i) {
    rooms[i] = carve(team[i].matrix, [&](Arena& arena) { return cut_room(arena, i); });
  }
  return rooms;
}

template <class T>
DistributedMatrix<T> SlabPlan<T>::lower_part(std::span<const SlabRoom<T>> rooms, Range slab) const {
  const Range rows{std::min(slab.begin, m_), m_};
  DistributedMatrix<T> lower{rows.size(), slab.size(), layout_, {}};
  for (int i = 0; i < layout_.owners; ++i) {
    const int64_t columns = layout_.count_before(i, slab.size());
    lower.parts.push_back(rooms.empty() ? View<T>{nullptr, rows.size(), columns}
                                        : rooms[i].part.block(rows, {0, columns}));
  }
  return lower;
}

template <class T>
SlabRoom<T> SlabPlan<T>::cut_room(Arena& arena, int owner) const {
  SlabRoom<T> room{arena.take_matrix<T>(m_, layout_.count_before(owner, width_)), {}, {}, {}};
  if (width_ == n_) return room;
  for (View<T>& inbox : room.inbox) inbox = arena.take_matrix<T>(m_, inbox_width_);
  room.pivots = {arena.take<int64_t>(std::min(m_, n_)), 0, std::min(m_, n_)};
  room.no_exchanges = {arena.take<int64_t>(inbox_width_), 0, inbox_width_};
  return room;
}

template <class T>
int64_t SlabPlan<T>::room_bytes(int owner) const {
  Arena sizes;
  cut_room(sizes, owner);
  return sizes.used();
}

template <class T>
int64_t SlabPlan<T>::workspace_bytes(DeviceGroup& team, const Options& options) const {
  int64_t most = 0;
  for (const Range slab : slabs()) {
    if (slab.begin >= m_) break;
    most = std::max(most, Factorization<T>::workspace_bytes(team, lower_part({}, slab), options));
  }
  return most;
}

#define INSTANTIATE(T) template class SlabPlan<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
