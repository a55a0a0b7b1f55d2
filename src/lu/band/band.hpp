#pragma once

#include "kernels/band/band.hpp"
#include "lu/device_group.hpp"
#include "lu/options.hpp"
#include "lu/workspace.hpp"

namespace getrf::lu {

/// Enqueues the blocked factorization of one member, in panels of `width` columns on the group's only device, and the
/// stores of its pivots and info. The options must leave the panels there.
template <class T>
void gbtrf(DeviceGroup& group, Workspace& workspace, const Batch& batch, int64_t index, int64_t width,
           const Options& options);

/// Enqueues the blocked solve of a batch's first member, in panels of `width` columns on the group's only device. Its
/// shape must allow its pivots, and the kernels must be able to work on its B.
template <class T>
void gbtrs(DeviceGroup& group, Workspace& workspace, const Batch& batch, int64_t width);

/// The columns in a panel of gbtrf and of gbtrs. With 0, the kernel for batches does that part in one launch.
struct BandPanels {
  int64_t factor = 0;
  int64_t solve = 0;
};

/// A blocking call on one band, as a batch whose info has only its width.
struct SingleBand {
  Batch batch;
  int64_t diagonal = 0;  ///< the row of AB that holds the main diagonal, and where the batch's A starts
  bool on_host = true;   ///< AB and B
  bool ipiv_on_host = true;
};

/// Runs the call on the group's only device, waits, and returns info.
template <class T>
int64_t run_single_band(DeviceGroup& group, Workspace& workspace, const SingleBand& call, BandPanels panels,
                        const Options& options);

}  // namespace getrf::lu
