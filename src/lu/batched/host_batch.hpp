#pragma once

#include <functional>

#include "kernels/batched/batch.hpp"
#include "lu/device_group.hpp"
#include "lu/workspace.hpp"

namespace getrf::lu {

/// A batch in host memory of any layout. Its members pass through the device a few at a time.
struct HostBatch {
  /// `staged` has the members from `first` on, packed in pinned memory.
  using Copy = std::function<void(const Batch& staged, int64_t first)>;

  Batch batch;                   ///< of its operands, only the pivots' argument counts
  bool factors_first = false;    ///< getri is given the matrices, and not their factors
  bool returns_factors = false;  ///< `store` reads A and the pivots
  Copy load{};                   ///< writes what the routine reads
  Copy store{};                  ///< takes the infos and the results, in the members' order
};

/// Runs the batch on the group's first device. Loads, uploads, kernels, downloads and stores all overlap.
void run_host_batch(DeviceGroup& group, Workspace& workspace, const HostBatch& host, int64_t piece_bytes);

}  // namespace getrf::lu
