#pragma once

#include "lu/factor/factorization.hpp"

namespace getrf::lu {

/// Applies a factored panel [L11; L21] to the columns [A12; A22] beside it.
template <class T>
void eliminate(Trace& trace, Stream& stream, Input<T> panel, Pivots pivots, View<T> a) {
  if (a.empty()) return;
  Kernels<T>& kernels = stream.kernels<T>();
  const int64_t k = panel.n;
  // A = P A, then U12 = inv(L11) A12
  trace.stage("swap and solve", stream, [&] { kernels.laswp_trsm(pivots, panel.top(k), a); });
  // A22 = A22 - L21 U12
  trace.stage("product", stream, [&] { kernels.gemm(Op::none, panel.below(k), a.top(k), a.below(k)); });
}

/// Factors panels on their owner's panel stream, by halving them until a leaf is left. The leaves go to the GPU or,
/// with the host waiting for each, to the CPU.
template <class T>
class PanelFactorer {
 public:
  explicit PanelFactorer(const Factorization<T>& factorization);
  void factor(Stream& stream, View<T> a, Pivots pivots) const;

 private:
  void factor_leaf_on_cpu(Stream& stream, View<T> a, Pivots pivots) const;

  Trace& trace_;
  Options options_;
  View<T> cpu_leaf_;
  int64_t* cpu_pivots_ = nullptr;
};

}  // namespace getrf::lu
