#pragma once

#include "lu/factors.hpp"
#include "lu/options.hpp"

// Host operands of a factorization or a solve, copied to the devices as the work goes. None is empty.
namespace getrf::lu {

/// Whether the group's one device works on the caller's own memory, unless the cap asks for slabs.
bool works_in_place(DeviceGroup& group, int64_t matrix_bytes, const Options& options);

template <class T>
struct HostFactors {
  int64_t info = 0;
  Factors<T> factors;  ///< still on the devices, if there was one slab
};

/// P A = L U on all the group's devices, in slabs of `width` columns; in core that is a.n. Returns with `a` and the
/// host's `ipiv` written.
template <class T>
HostFactors<T> factor_host_matrix(DeviceGroup& group, Workspace& workspace, View<T> a, Ipiv ipiv, int64_t width,
                                  const Options& options);

/// The width that cuts `a` into the fewest slabs, two or more, that take at most `bytes` on each device. Throws
/// GETRF_ERROR_DEVICE_MEMORY if not even one column does.
template <class T>
int64_t widest_slab(DeviceGroup& group, View<T> a, int64_t bytes, const Options& options);

/// As import_factors, for the host's factors with pivots that are in range, and one device.
template <class T>
Factors<T> upload_factors(DeviceGroup& group, Workspace& workspace, View<T> lu, Ipiv ipiv, const Options& options);

/// As solve, for a B on the host.
template <class T>
void solve_host_matrix(DeviceGroup& group, Workspace& workspace, Op op, const Factors<T>& factors, View<T> b,
                       const Options& options);

}  // namespace getrf::lu
