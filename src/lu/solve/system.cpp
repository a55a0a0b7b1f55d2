#include "lu/solve/system.hpp"

#include <limits>

#include "kernels/common/determinant.hpp"
#include "lu/factor/getrf.hpp"
#include "lu/host_vector.hpp"
#include "lu/results.hpp"
#include "lu/solve/gecon.hpp"

namespace getrf::lu {
namespace {

/// Sets `factors`, which are one of the system's two, and orders their rows once for all the solves to come.
template <class T, class F>
void factor_for_solves(DeviceGroup& group, Workspace& workspace, System<T>& system, const DistributedMatrix<F>& lu,
                       Factors<F>& factors, const Options& asked) {
  Options options = asked;
  // A second factorization must not make it fall.
  if (asked.progress)
    options.progress = [&](double done) { asked.progress(system.progress = std::max(system.progress, done)); };
  factors = factor(group, workspace, lu, options);
  factors.order = row_order(group, workspace, factors);
  system.info = fetch_results(group, workspace, factors.on_device);
}

template <class T>
bool is_same_memory(const DistributedMatrix<T>& a, const DistributedMatrix<T>& b) {
  return a.parts.front().data == b.parts.front().data;
}

/// The first half of the memory for the factors, unless A is there.
template <class T>
DistributedMatrix<Single<T>> room_for_single(Workspace& workspace, const Choices<T>& choices) {
  const DistributedMatrix<T>& lu = choices.lu;
  if (is_same_memory(choices.a, lu)) return take_distributed<Single<T>>(workspace, lu.n, lu.layout);
  DistributedMatrix<Single<T>> single{lu.m, lu.n, lu.layout, {}};
  for (const View<T>& part : lu.parts)
    single.parts.push_back({reinterpret_cast<Single<T>*>(part.data), part.m, part.n, part.ld});
  return single;
}

template <class T>
Fallback factor_in_single(DeviceGroup& group, Workspace& workspace, System<T>& system, const Choices<T>& choices,
                          const Options& options) {
  if (!(system.norms.largest <= std::numeric_limits<float>::max())) return Fallback::overflow;
  const DistributedMatrix<Single<T>> lu = room_for_single(workspace, choices);
  for (int i = 0; i < lu.layout.owners && !workspace.counting; ++i) {
    group[i].update->kernels<T>().elementwise().to_single({}, system.a.parts[i], lu.parts[i]);
  }
  factor_for_solves(group, workspace, system, lu, system.single, options);
  if (system.info != 0) return Fallback::zero_pivot;
  return !choices.serves || choices.serves(system) ? Fallback::none : Fallback::no_convergence;
}

}  // namespace

template <class T>
System<T> make_system(DeviceGroup& group, Workspace& workspace, const Operand<T>& a, const Choices<T>& choices,
                      const Options& options) {
  System<T> system{.a = choices.a};
  load(group, workspace, a, system.a);
  if (choices.equilibrate) {
    will_write(group, workspace, system.a, a);
    system.scaling = equilibrate(group, workspace, system.a, *choices.equilibrate, system.found);
  }
  if (choices.norms) system.norms = measure_norms(group, workspace, system.a, *choices.norms);
  if (choices.given_pivots.data != nullptr) {
    system.factors = import_factors(group, workspace, choices.lu, choices.given_pivots, -1);
    return system;
  }
  if (choices.lower_precision) {
    const Workspace before = workspace;
    system.fallback = factor_in_single(group, workspace, system, choices, options);
    if (system.fallback == Fallback::none && !workspace.counting) return system;
    workspace.rewind(before);
  }
  will_write(group, workspace, choices.lu, a);
  factor_system(group, workspace, system, choices.lu, options);
  return system;
}

template <class T>
void factor_system(DeviceGroup& group, Workspace& workspace, System<T>& system, const DistributedMatrix<T>& lu,
                   const Options& options) {
  copy_back(group, workspace, system.a, lu);
  if (is_same_memory(system.a, lu)) system.a = {};
  system.single = {};
  factor_for_solves(group, workspace, system, lu, system.factors, options);
}

template <class T>
System<T> restore_system(DeviceGroup& group, Workspace& workspace, const Saved<T>& saved, const Choices<T>& choices) {
  System<T> system{.scaling = saved.scaling};
  if (!saved.a.stored.empty()) {
    load(group, workspace, saved.a, choices.a);
    scale(group, workspace, system.scaling.rows, system.scaling.columns, choices.a);
    system.norms = measure_norms(group, workspace, choices.a, Lines::both);
    if (!is_same_memory(choices.a, choices.lu)) system.a = choices.a;
  }
  load(group, workspace, saved.lu, choices.lu);
  system.factors = import_factors(group, workspace, choices.lu, saved.ipiv, -1);
  if (workspace.counting) return system;
  const std::vector<T> diagonal = fetch_diagonal(group, choices.lu);
  const auto zero = std::ranges::find(diagonal, T(0));
  system.info = zero == diagonal.end() ? 0 : zero - diagonal.begin() + 1;
  return system;
}

template <class T>
double estimate_condition(DeviceGroup& group, Workspace& workspace, Norm norm, const System<T>& system,
                          const Options& options) {
  if (system.info != 0) return 0;
  return system.with_factors([&](const auto& factors) {
    return estimate_condition(group, workspace, norm, factors.lu, system.norms.of(norm), options);
  });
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
  kernels::PivotProduct<is_complex<T>> product;
  for (int64_t i = 0; i < std::ssize(diagonal); ++i) {
    product.take(reinterpret_cast<const Real<T>*>(&diagonal[i]), pivots[i] != i);
  }
  for (const auto* scales : {&system.scaling.rows, &system.scaling.columns}) {
    for (const Real<T> scale : *scales) product.exponent -= std::ilogb(scale);
  }
  Determinant<T> result;
  result.logarithm = product.logarithm(reinterpret_cast<Real<T>*>(&result.sign));
  return result;
}

#define INSTANTIATE(T)                                                                                            \
  template void factor_system(DeviceGroup&, Workspace&, System<T>&, const DistributedMatrix<T>&, const Options&); \
  template System<T> make_system(DeviceGroup&, Workspace&, const Operand<T>&, const Choices<T>&, const Options&); \
  template System<T> restore_system(DeviceGroup&, Workspace&, const Saved<T>&, const Choices<T>&);                \
  template double estimate_condition(DeviceGroup&, Workspace&, Norm, const System<T>&, const Options&);           \
  template double reciprocal_pivot_growth(DeviceGroup&, Workspace&, const System<T>&);                            \
  template Determinant<T> determinant(DeviceGroup&, const System<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
