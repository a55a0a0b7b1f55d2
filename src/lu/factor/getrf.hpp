#pragma once

#include <functional>

#include "lu/device_group.hpp"
#include "lu/layout.hpp"
#include "lu/options.hpp"

// The blocking factorizations. Each takes a matrix that is not empty and a team that start_after has ordered, with a
// worker for each part, and returns with the team idle. After an exception the team may still be busy.
namespace getrf::lu {

/// The caller's ipiv: min(m, n) integers of `width` bytes, which get LAPACK's 1-based pivots.
struct PivotOutput {
  void* data = nullptr;  ///< null drops the pivots
  int width = 0;
  int worker = -1;  ///< the worker whose device holds them, or -1 for the host
};

struct Outcome {
  int64_t info = 0;
  PanelPlace panel = PanelPlace::automatic;  ///< where the panels were factored
  bool out_of_core = false;
};

/// More work on the factors of a host matrix, while the devices still hold them. Out of core `use` is not called.
template <class T>
struct FactorsHook {
  int64_t device_bytes = 0;  ///< what `reserve` takes on a device at most; it counts against the cap
  /// Comes before the host matrix is written, and grows the team's buffers to all that `use` will need of them.
  std::function<void(const DistributedMatrix<T>& factors)> reserve{};
  /// Finds the team idle and ipiv stored. The pivots count from 0 and lie in the first worker's workspace; but for
  /// that and `matrix`, the team's buffers are free.
  std::function<void(const DistributedMatrix<T>& factors, Pivots pivots, int64_t info)> use{};
};

template <class T>
Outcome factor_device_matrix(DeviceGroup& team, const DistributedMatrix<T>& a, PivotOutput ipiv,
                             const Options& options);

/// Works on all the team's devices, in slabs of columns if they cannot hold the matrix. ipiv is host memory. A failure
/// after the matrix has been written to is thrown as GETRF_ERROR_INCOMPLETE.
template <class T>
Outcome factor_host_matrix(DeviceGroup& team, View<T> a, PivotOutput ipiv, const Options& options,
                           const FactorsHook<T>& hook = {});

}  // namespace getrf::lu
