#pragma once

#include "lu/products.hpp"

namespace getrf::lu {

/// How a factored panel [L11; L21] is applied to the columns A = [A12; A22] beside it. The driver, the panels and the
/// slabs all come here. `whole_n` is as in ProductShape.
template <class T>
class TrailingUpdate {
 public:
  /// As Products.
  TrailingUpdate(DeviceGroup& group, Workspace& workspace, const Options& options, ProductShape largest,
                 Multiplying streams, int64_t room = tuning::never)
      : group_(group), products_(group, workspace, options, largest, streams, room) {}

  /// A = P A, then A12 = inv(L11) A12
  void laswp_trsm(Stream& stream, Input<T> panel, Pivots pivots, View<T> a, int64_t whole_n) const {
    if (a.empty()) return;
    group_.stage("swap and solve", stream,
                 [&] { products_.laswp_trsm(stream, pivots, panel.top(panel.n), a, whole_n); });
  }

  /// A22 -= L21 A12
  void gemm(Stream& stream, Input<T> panel, View<T> a, int64_t whole_n, const Overlap& overlap = {}) const {
    if (a.empty()) return;
    const int64_t k = panel.n;
    group_.stage("product", stream,
                 [&] { products_.gemm(stream, Op::none, panel.below(k), a.top(k), a.below(k), whole_n, overlap); });
  }

 private:
  DeviceGroup& group_;
  Products<T> products_;
};

}  // namespace getrf::lu
