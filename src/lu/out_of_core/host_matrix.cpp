#include "lu/out_of_core/host_matrix.hpp"

#include <string>

#include "backend/error.hpp"
#include "backend/host/blas.hpp"
#include "lu/factor/getrf.hpp"
#include "lu/out_of_core/distribute.hpp"
#include "lu/out_of_core/slabs.hpp"
#include "lu/reproducible.hpp"
#include "lu/results.hpp"
#include "lu/solve/getrs.hpp"

namespace getrf::lu {

bool works_in_place(DeviceGroup& group, int64_t matrix_bytes, const Options& options) {
  const bool capped = options.max_device_memory > 0 && matrix_bytes > options.max_device_memory;
  return group.size() == 1 && group.properties().shares_host_memory && group.properties().reads_pageable && !capped;
}

template <class T>
HostFactors<T> factor_host_matrix(DeviceGroup& group, Workspace& workspace, View<T> a, Ipiv ipiv, int64_t width,
                                  const Options& options) {
  if (width < a.n || !works_in_place(group, a.bytes().m * a.n, options)) {
    return factor_in_slabs(group, workspace, a, ipiv, width, options);
  }
  if (group.properties().is_cpu()) host::blas::check_sizes(a.m, a.n, a.ld);
  if (!workspace.counting) group.host_operand_written = true;
  Factors<T> factors = factor(group, workspace, DistributedMatrix<T>::whole(a), options);
  return {fetch_results(group, workspace, factors.on_device, ipiv), std::move(factors)};
}

template <class T>
int64_t widest_slab(DeviceGroup& group, View<T> a, int64_t bytes, const Options& options) {
  const int64_t least = options.reproducible ? reproducible_nb<T>(options, a.m, a.n) : 1;
  for (int64_t count = 2;; count += 1 + count / 16) {
    // Products run fastest on widths that are round.
    const int64_t width =
        std::min(a.n, round_up(ceil_div(a.n, count), a.n / count > 4096 && !options.reproducible ? 128 : least));
    Workspace sizes;
    factor_in_slabs(group, sizes, a, {}, width, options);
    if (sizes.peak_on_a_device() <= bytes) return width;
    if (width > least) continue;
    const char* const limit = bytes == options.max_device_memory ? "GETRF_MAX_DEVICE_MEMORY is " : "there is room for ";
    const std::string slab = options.reproducible
                                 ? "with GETRF_REPRODUCIBLE=1, a block of " + std::to_string(width) + " columns"
                                 : "a column";
    throw Error(GETRF_ERROR_DEVICE_MEMORY, slab + " at a time takes " + std::to_string(sizes.peak_on_a_device()) +
                                               " bytes a device, and " + limit + std::to_string(bytes));
  }
}

template <class T>
Factors<T> upload_factors(DeviceGroup& group, Workspace& workspace, View<T> lu, Ipiv ipiv, const Options& options) {
  View<T> copy = lu;
  if (!works_in_place(group, lu.bytes().m * lu.n, options)) {
    copy = workspace.device[0].take_matrix<T>(lu.m, lu.n);
    scatter(group, workspace, lu.bytes(), {}, std::array{copy.bytes()});
  }
  return import_factors(group, workspace, DistributedMatrix<T>::whole(copy), ipiv, -1);
}

template <class T>
void solve_host_matrix(DeviceGroup& group, Workspace& workspace, Op op, const Factors<T>& factors, View<T> b,
                       const Options& options) {
  if (works_in_place(group, 0, options)) {
    if (!workspace.counting) group.host_operand_written = true;
    return solve(group, workspace, op, factors, b, options);
  }
  const Scratch scratch(workspace);
  const View<T> on_device = workspace.device[0].take_matrix<T>(b.m, solve_batch_width(b.bytes().m, b.n, options));
  for (int64_t j = 0; j < b.n; j += on_device.n) {
    const View<T> batch = b.columns({j, std::min(b.n, j + on_device.n)});
    const View<T> copy = on_device.columns({0, batch.n});
    scatter(group, workspace, batch.bytes(), {}, std::array{copy.bytes()});
    solve(group, workspace, op, factors, copy, options);
    gather(group, workspace, std::array{copy.bytes()}, {}, batch.bytes());
  }
}

#define INSTANTIATE(T)                                                                                          \
  template HostFactors<T> factor_host_matrix(DeviceGroup&, Workspace&, View<T>, Ipiv, int64_t, const Options&); \
  template int64_t widest_slab(DeviceGroup&, View<T>, int64_t, const Options&);                                 \
  template Factors<T> upload_factors(DeviceGroup&, Workspace&, View<T>, Ipiv, const Options&);                  \
  template void solve_host_matrix(DeviceGroup&, Workspace&, Op, const Factors<T>&, View<T>, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
