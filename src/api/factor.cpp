#include "api/factor.hpp"

#include <algorithm>

#include "backend/host/cpu_lu.hpp"
#include "backend/tuning.hpp"

namespace getrf::api {
namespace {

/// Reports the end of a call that has not been through Call::factor.
int64_t finished(const Call& call, int64_t info) {
  if (call.settings().progress) call.settings().progress(1);
  return info;
}

/// The CPU's own LU always pivots, so without pivoting the driver runs in place on the host back end.
template <class T>
int64_t factor_small_without_pivoting(const Call& call, View<T> a) {
  int64_t info = 0;
  with_team({}, {&host_backend(), {0}}, [&](lu::DeviceGroup& team) {
    const lu::Options options = call.settings().options(Pivoting::none);
    info = lu::factor_device_matrix(team, lu::DistributedMatrix<T>::whole(a), {}, options).info;
  });
  return info;
}

}  // namespace

template <class T>
bool offloads(const Settings& settings, int64_t m, int64_t n) {
  return std::min(m, n) >=
         std::max<int64_t>(1, settings.offload_min.value_or(tuning::offload_min[tuning::precision<T>]));
}

template <class T>
int64_t factor_on_host(const Call& call, View<T> a, getrf_int_t* ipiv, const lu::FactorsHook<T>& hook) {
  if (a.empty()) return finished(call, 0);
  if (!offloads<T>(call.settings(), a.m, a.n)) {
    call.stay_on_cpu();
    return finished(call, ipiv != nullptr ? host::factor_matrix(a, ipiv) : factor_small_without_pivoting(call, a));
  }
  const lu::Options options = call.settings().options(ipiv != nullptr ? Pivoting::partial : Pivoting::none);
  const auto factor = [&](lu::DeviceGroup& team) {
    return lu::factor_host_matrix(team, a, {ipiv, sizeof(getrf_int_t)}, options, hook);
  };
  return call.factor(Route::offload, factor);
}

template <class T>
int64_t factor_on_devices(const Call& call, const lu::DistributedMatrix<T>& a, lu::PivotOutput ipiv,
                          const lu::Options& options) {
  if (a.m == 0 || a.n == 0) return finished(call, 0);
  const auto factor = [&](lu::DeviceGroup& team) { return lu::factor_device_matrix(team, a, ipiv, options); };
  return call.factor(Route::device, factor);
}

#define INSTANTIATE(T)                                                                            \
  template bool offloads<T>(const Settings&, int64_t, int64_t);                                   \
  template int64_t factor_on_host(const Call&, View<T>, getrf_int_t*, const lu::FactorsHook<T>&); \
  template int64_t factor_on_devices(const Call&, const lu::DistributedMatrix<T>&, lu::PivotOutput, const lu::Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::api
