#pragma once

#include "lu/device_group.hpp"
#include "lu/layout.hpp"
#include "lu/workspace.hpp"

namespace getrf::lu {

/// What one device holds of a factorization besides its columns.
struct PivotsAndInfo {
  Pivots pivots;            ///< all of them
  int64_t* info = nullptr;  ///< the first zero pivot in the device's own columns, or 0; negative for bad pivots
};

/// P A = L U, where it lies on a group's devices once the work on their update streams is done.
template <class T>
struct Factors {
  DistributedMatrix<T> lu;
  std::vector<PivotsAndInfo> on_device;  ///< on the first device at least
  const int64_t* order = nullptr;        ///< see row_order
};

/// A caller's ipiv: LAPACK's 1-based pivots, as integers of `width` bytes.
struct Ipiv {
  void* data = nullptr;  ///< null drops the pivots
  int width = 0;
  int device = -1;  ///< the member of the group that holds them, or -1 for the host
};

/// A matrix where kernels can work on it: `a` itself, with a copy of each complex part that is aligned only to its real
/// type.
template <class T>
DistributedMatrix<T> aligned_copy(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& a);

/// Copies the parts that are not the same memory on both sides, which undoes aligned_copy.
template <class T>
void copy_back(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& from,
               const DistributedMatrix<T>& to);

/// The factors of a square matrix as a caller has them. If a pivot is out of range, their info becomes `bad_pivots`.
template <class T>
Factors<T> import_factors(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& lu, Ipiv ipiv,
                          int64_t bad_pivots);

/// The order of Move for the factors of a square matrix, on the first device. It is all -1 if their info there is not
/// 0.
template <class T>
const int64_t* row_order(DeviceGroup& group, Workspace& workspace, const Factors<T>& factors);

}  // namespace getrf::lu
