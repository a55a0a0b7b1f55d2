#pragma once

#include "lu/factors.hpp"
#include "runtime/frame.hpp"

// The way that a factorization or a solve takes: on the CPU, through the devices, or out of core. Those that factor
// return info.
namespace getrf::runtime {

/// Whether an m x n host matrix goes through the driver. If so, the call is placed before its operands are checked.
template <class T>
bool offloads(const Settings& settings, int64_t m, int64_t n) {
  const int64_t least =
      settings.reproducible ? 0 : settings.offload_min.value_or(tuning::offload_min[tuning::precision<T>]);
  return std::min(m, n) >= std::max<int64_t>(1, least);
}

/// Whether a solve has enough columns to pay for any way that host factors may take to a device.
template <class T>
bool has_many_columns(const Settings& settings, int64_t n, int64_t nrhs) {
  return offloads<T>(settings, n, n) &&
         nrhs >= (settings.offload_min == 0 || settings.reproducible ? 1 : tuning::offload_min_nrhs);
}

/// As offloads, for a solve with factors on the host. Large ones cross the link faster than one core reads them.
template <class T>
bool offloads_solve(const Settings& settings, int64_t n, int64_t nrhs) {
  const bool large = offloads<T>(settings, n, n) && n >= tuning::offload_solve_bytes / int64_t{sizeof(T)} / n;
  return has_many_columns<T>(settings, n, nrhs) || (large && nrhs > 0);
}

/// Factors A, and solves A X = B unless B is empty. A null ipiv asks for no pivoting.
template <class T>
int64_t factor_on_host(Frame& frame, View<T> a, getrf_int_t* ipiv, View<T> b = {});

/// The same on the devices, with options that may differ from the settings.
template <class T>
int64_t factor_on_devices(Frame& frame, const lu::DistributedMatrix<T>& a, lu::Ipiv ipiv, lu::Options options,
                          View<T> b = {});

/// The pivots must be in range.
template <class T>
void solve_on_host(Frame& frame, Op op, View<T> factors, const getrf_int_t* ipiv, View<T> b);

}  // namespace getrf::runtime
