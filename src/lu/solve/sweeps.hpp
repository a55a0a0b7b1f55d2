#pragma once

#include "lu/factors.hpp"
#include "lu/products.hpp"

namespace getrf::lu {

/// Forward and back substitution over 1D block-cyclic columns. The factors stay where they are, and X goes to the owner
/// of each block column in turn: by peer copy, or through pinned memory.
template <class T>
class Sweeps {
 public:
  /// For an X of at most this many columns. Integer products serve a transposed solve only if `op` announces one.
  Sweeps(DeviceGroup& group, Workspace& workspace, Op op, const DistributedMatrix<T>& lu, int64_t columns,
         const Options& options);

  /// Where X starts and ends, on the first device.
  [[nodiscard]] View<T> x(int64_t columns) const { return x_.front().columns({0, columns}); }

  /// X = inv(op(L U)) X
  void enqueue(Op op, int64_t columns) const;

 private:
  DeviceGroup& group_;
  const DistributedMatrix<T>& lu_;
  Products<T> products_;
  std::vector<View<T>> x_;  ///< on each device
  View<T> on_host_;         ///< empty with peer copies
};

}  // namespace getrf::lu
