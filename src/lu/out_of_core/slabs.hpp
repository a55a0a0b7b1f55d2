#pragma once

#include "lu/device_group.hpp"
#include "lu/layout.hpp"
#include "lu/options.hpp"

namespace getrf::lu {

/// What one device holds of a host matrix's factorization, besides the driver's workspace.
template <class T>
struct SlabRoom {
  View<T> part;
  // These serve only where there are several slabs.
  std::array<View<T>, 2> inbox;  ///< panels of earlier slabs
  Pivots pivots;                 ///< of earlier slabs
  Pivots no_exchanges;           ///< as many as an inbox has columns
};

/// How an m x n host matrix is cut into slabs of columns, each of which the devices hold in turn.
template <class T>
class SlabPlan {
 public:
  /// The fewest slabs that fit the cap and the free memory. In core, `extra_bytes` more must fit on each device.
  /// Throws a ReserveError if not even one column does.
  static SlabPlan fitting(DeviceGroup& team, int64_t m, int64_t n, const Options& options, int64_t extra_bytes);

  [[nodiscard]] bool in_core() const { return in_core_; }
  [[nodiscard]] std::vector<Range> slabs() const;
  [[nodiscard]] const BlockCyclic& layout() const { return layout_; }

  /// Takes each worker's room from its `matrix` buffer.
  [[nodiscard]] std::vector<SlabRoom<T>> reserve(DeviceGroup& team) const;

  /// What the driver factors of a slab: its rows from the diagonal down. That is empty beyond column m.
  [[nodiscard]] DistributedMatrix<T> lower_part(std::span<const SlabRoom<T>> rooms, Range slab) const;

 private:
  SlabPlan(DeviceGroup& team, int64_t m, int64_t n, int64_t width, const Options& options);
  SlabRoom<T> cut_room(Arena& arena, int owner) const;
  [[nodiscard]] int64_t room_bytes(int owner) const;
  [[nodiscard]] int64_t workspace_bytes(DeviceGroup& team, const Options& options) const;

  int64_t m_;
  int64_t n_;
  int64_t width_;
  BlockCyclic layout_;
  int64_t inbox_width_ = 0;
  bool in_core_ = false;
};

}  // namespace getrf::lu
