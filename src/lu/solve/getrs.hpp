#pragma once

#include <vector>

#include "lu/device_group.hpp"
#include "lu/layout.hpp"
#include "lu/options.hpp"
#include "lu/solve/aligned.hpp"

namespace getrf::lu {

/// Row i of P B is row order[i] of B.
using RowOrder = std::vector<int64_t>;

/// Waits for the pivots, which lie on the worker's device or, for -1, on the host. Empty if one is out of range.
RowOrder fetch_row_order(DeviceGroup& team, Integers ipiv, int worker);

/// Where the right-hand sides lie: on the first worker's device, on the host, or on a host that is the device too.
enum class Side { device, host, host_in_place };

/// The memory for solving op(A) X = B with the factors of A, which are only read. B goes through the workspace a batch
/// of columns at a time, and is permuted on its way in or out. Neither A nor B is empty.
template <class T>
class Solver {
 public:
  /// Takes its workspace from the team. Touches no matrix.
  Solver(DeviceGroup& team, const DistributedMatrix<T>& factors, int64_t nrhs, Side side, const Options& options);

  /// What that takes on a device at most, if the factors are aligned.
  static int64_t device_bytes(int64_t n, int64_t nrhs, Side side, const Options& options);

  /// Returns with the team idle.
  void solve(Op op, const RowOrder& order, View<T> b) const;

  /// For Side::device and pivots on the first worker's device; the host never waits. Stores 0 in `info`, an integer
  /// like the pivots, or `complaint` if one of them is out of range; then B stays as it is.
  void enqueue(Op op, Integers ipiv, View<T> b, void* info, int64_t complaint) const;

 private:
  struct Room {
    View<T> x;
    View<T> arrival;  ///< a batch of a host B
    int64_t* order;
    int64_t* status;
  };

  static Room make_room(Arena& arena, int64_t n, int64_t batch, Side side);
  void load_factors() const;
  void enqueue_batch(Op op, View<T> b) const;

  DeviceGroup& team_;
  Side side_;
  int64_t batch_;
  DistributedMatrix<T> factors_;
  std::vector<Aligned<T>> parts_;
  std::vector<Room> rooms_;
  View<T> relay_;
};

}  // namespace getrf::lu
