#pragma once

#include <functional>

#include "backend/error.hpp"
#include "lu/factors.hpp"
#include "lu/options.hpp"

// The factorization of a host matrix, which is not empty and is copied to the devices as the work goes.
namespace getrf::lu {

/// Whether the group's one device works on the caller's own memory, unless the cap asks for slabs.
bool works_in_place(DeviceGroup& group, int64_t matrix_bytes, const Options& options);

/// The failure of `what`, which takes more than the `available` bytes on each device.
Error lack_of_room(const std::string& what, int64_t bytes, int64_t available, const Options& options);

template <class T>
struct HostFactors {
  int64_t info = 0;    ///< among this process's columns
  Factors<T> factors;  ///< still on the devices, if there was one slab
};

/// For a matrix whose owners are processes, each with one device. `a` is then this one's columns, and a slab gives each
/// of them whole blocks. All call these functions together, and wait for them.
template <class T>
struct Ranks {
  int64_t n = 0;
  BlockCyclic layout;
  int owner = 0;
  /// As lu::factor.
  std::function<Factors<T>(Workspace&, const DistributedMatrix<T>&, const Options&)> factor;
  /// Of device memory, after the work on the transfer stream.
  std::function<void(std::span<std::byte>, int owner)> broadcast;
};

/// P A = L U on all the group's devices, in slabs of `width` columns; in core that is a.n. Returns with `a` and the
/// host's `ipiv` written.
template <class T>
HostFactors<T> factor_host_matrix(DeviceGroup& group, Workspace& workspace, View<T> a, Ipiv ipiv, int64_t width,
                                  const Options& options, const Ranks<T>* ranks = nullptr);

/// The width that cuts `a` into the fewest slabs, two or more, that take at most `bytes` on each device. Throws
/// GETRF_ERROR_DEVICE_MEMORY if not even one column does.
template <class T>
int64_t widest_slab(DeviceGroup& group, View<T> a, int64_t bytes, const Options& options,
                    const Ranks<T>* ranks = nullptr);

}  // namespace getrf::lu
