#pragma once

#include "lu/device_group.hpp"

namespace getrf::lu {

/// How a factored panel [L11; L21] is applied to the columns A = [A12; A22] beside it. The driver, the panels and the
/// slabs all come here, so this is where another kind of product plugs in.
template <class T>
class TrailingUpdate {
 public:
  explicit TrailingUpdate(DeviceGroup& group) : group_(group) {}

  /// A = P A, then A12 = inv(L11) A12
  void laswp_trsm(Stream& stream, Input<T> panel, Pivots pivots, View<T> a) const {
    if (a.empty()) return;
    group_.stage("swap and solve", stream, [&] { stream.kernels<T>().laswp_trsm(pivots, panel.top(panel.n), a); });
  }

  /// A22 -= L21 A12
  void gemm(Stream& stream, Input<T> panel, View<T> a) const {
    if (a.empty()) return;
    const int64_t k = panel.n;
    group_.stage("product", stream, [&] { stream.kernels<T>().gemm(Op::none, panel.below(k), a.top(k), a.below(k)); });
  }

 private:
  DeviceGroup& group_;
};

}  // namespace getrf::lu
