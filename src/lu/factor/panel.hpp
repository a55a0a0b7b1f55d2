#pragma once

#include "lu/factor/update.hpp"
#include "lu/options.hpp"
#include "lu/workspace.hpp"

namespace getrf::lu {

/// Factors panels by halving them until a leaf is left. The leaves go to the GPU or, with the host waiting for each, to
/// the CPU.
template <class T>
class PanelFactorer {
 public:
  /// For panels of at most this size, with options that place them.
  PanelFactorer(DeviceGroup& group, Workspace& workspace, const TrailingUpdate<T>& update, int64_t rows,
                int64_t columns, const Options& options);

  /// P A = L U
  void getrf(Stream& stream, View<T> a, Pivots pivots) const;

 private:
  void factor_leaf_on_cpu(Stream& stream, View<T> a, Pivots pivots) const;

  DeviceGroup& group_;
  const TrailingUpdate<T>& update_;
  const Options& options_;
  View<T> cpu_leaf_;
  int64_t* cpu_pivots_ = nullptr;
};

}  // namespace getrf::lu
