#pragma once

#include "lu/factors.hpp"

// Pivots and info on their way to the caller.
namespace getrf::lu {

/// Their copy in pinned memory. What is fetched is there once the update streams are done.
class Results {
 public:
  Results(DeviceGroup& group, Workspace& workspace, int64_t pivot_count);

  void fetch_info(std::span<const PivotsAndInfo> on_device);
  /// Copies the first device's pivots as they are, to the place of pivot `first`.
  void fetch_pivots(std::span<const PivotsAndInfo> on_device, int64_t first);

  [[nodiscard]] Pivots pivots() const { return pivots_; }
  /// The least info that is not 0, if there is one.
  [[nodiscard]] int64_t info() const;
  /// For an ipiv on the host.
  void store_pivots(Ipiv ipiv) const;

 private:
  DeviceGroup& group_;
  Pivots pivots_;
  std::span<int64_t> infos_;
};

/// Waits for the group, stores the pivots, and returns info; 0 if the workspace is counting.
int64_t fetch_results(DeviceGroup& group, Workspace& workspace, std::span<const PivotsAndInfo> on_device,
                      Ipiv ipiv = {});

/// Enqueues the stores of a single device's pivots and info, which both go to its memory.
void export_results(DeviceGroup& group, Workspace& workspace, const PivotsAndInfo& found, Ipiv ipiv, void* info,
                    int info_bytes);

}  // namespace getrf::lu
