#include "lu/solve/system.hpp"

#include <limits>

#include "lu/factor/getrf.hpp"
#include "lu/host_vector.hpp"
#include "lu/results.hpp"

namespace getrf::lu {
namespace {

/// Orders the rows once, for all the solves to come, and returns info.
template <class T>
int64_t factor_for_solves(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& lu, Factors<T>& factors,
                          const Options& options) {
  factors = factor(group, workspace, lu, options);
  factors.order = row_order(group, workspace, factors);
  return fetch_results(group, workspace, factors.on_device);
}

}  // namespace

template <class T>
void factor_system(DeviceGroup& group, Workspace& workspace, System<T>& system, const DistributedMatrix<T>& lu,
                   const Options& options) {
  if (system.refines()) copy_back(group, workspace, system.a, lu);
  system.single = {};
  system.info = factor_for_solves(group, workspace, lu, system.factors, options);
}

template <class T>
Fallback factor_in_single(DeviceGroup& group, Workspace& workspace, System<T>& system,
                          const DistributedMatrix<Single<T>>& lu, const Options& options) {
  if (!(system.norms.largest <= std::numeric_limits<float>::max())) return Fallback::overflow;
  for (int i = 0; i < lu.layout.owners && !workspace.counting; ++i) {
    group[i].update->kernels<T>().elementwise().to_single({}, system.a.parts[i], lu.parts[i]);
  }
  system.info = factor_for_solves(group, workspace, lu, system.single, options);
  return system.info == 0 ? Fallback::none : Fallback::zero_pivot;
}

template <class T>
double reciprocal_pivot_growth(DeviceGroup& group, Workspace& workspace, const System<T>& system) {
  // Beyond a zero pivot, U says nothing of stability.
  const auto largest_leading = [&](const auto& maxima) {
    return largest_of(std::span(maxima).first(system.info > 0 && !workspace.counting ? system.info : maxima.size()));
  };
  const double of_u = system.with_factors([&](const auto& factors) {
    return largest_leading(reduce(group, workspace, {.moduli = true, .diagonal = 0}, factors.lu).maxima);
  });
  return of_u == 0 ? 1 : largest_leading(system.norms.column_maxima) / of_u;
}

template <class T>
Determinant<T> determinant(DeviceGroup& group, const System<T>& system) {
  if (system.info > 0) return {0, -std::numeric_limits<double>::infinity()};
  const std::vector<T> diagonal = fetch_diagonal(group, system.factors.lu);
  const std::vector<int64_t> pivots = download(*group[0].update, system.factors.on_device.front().pivots.view());
  // Long doubles hold any modulus, and the sum of many logarithms to the last bit of a double.
  std::conditional_t<is_complex<T>, std::complex<long double>, long double> sign = 1;
  long double logarithm = 0;
  for (int64_t i = 0; i < std::ssize(diagonal); ++i) {
    const decltype(sign) pivot = diagonal[i];
    long double size = std::abs(pivot);
    if constexpr (is_complex<T>) sign *= pivot / size;
    if ((!is_complex<T> && std::real(pivot) < 0) != (pivots[i] != i)) sign = -sign;
    if (!system.scaling.rows.empty()) size /= system.scaling.rows[i];
    if (!system.scaling.columns.empty()) size /= system.scaling.columns[i];
    logarithm += std::log(size);
  }
  return {static_cast<T>(sign), static_cast<double>(logarithm)};
}

#define INSTANTIATE(T)                                                                                            \
  template void factor_system(DeviceGroup&, Workspace&, System<T>&, const DistributedMatrix<T>&, const Options&); \
  template Fallback factor_in_single(DeviceGroup&, Workspace&, System<T>&, const DistributedMatrix<Single<T>>&,   \
                                     const Options&);                                                             \
  template double reciprocal_pivot_growth(DeviceGroup&, Workspace&, const System<T>&);                            \
  template Determinant<T> determinant(DeviceGroup&, const System<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
