#include "runtime/gesvx_routes.hpp"

#include <utility>

#include "backend/host/elementwise.hpp"
#include "lu/results.hpp"
#include "lu/solve/gecon.hpp"
#include "lu/solve/gesvx.hpp"

namespace getrf::runtime {
namespace {

template <class T>
lu::Factors<T> load_factors(lu::DeviceGroup& group, lu::Workspace& workspace, const ExpertSystem<T>& s) {
  return lu::import_factors(group, workspace, lu::loaded<T>(group, workspace, {s.factors}), {s.ipiv, sizeof(*s.ipiv)},
                            -1);
}

template <class T>
lu::RightHandSides<T> sides_of(lu::DeviceGroup& group, lu::Workspace& workspace, ExpertSystem<T>& s) {
  lu::RightHandSides<T> sides{
      s.op, {0, s.b.n}, lu::loader<T>(group, workspace, {s.b}), lu::storer<T>(group, workspace, {s.x})};
  s.forward_errors.resize(s.b.n);
  s.backward_errors.resize(s.b.n);
  sides.forward_errors = s.forward_errors.data();
  sides.backward_errors = s.backward_errors.data();
  return sides;
}

template <class T>
void scale_on_host(const std::vector<Real<T>>& rows, const std::vector<Real<T>>& columns, View<T> a) {
  if (rows.empty() && columns.empty()) return;
  host::elementwise<T>().scale({rows.empty() ? nullptr : rows.data(), columns.empty() ? nullptr : columns.data()}, a,
                               a);
}

}  // namespace

template <class T>
lu::Equilibration<T> find_scaling(Frame& frame, View<T> a) {
  lu::Equilibration<T> found;
  run_on_host_operands(frame, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    found = lu::find_scaling(group, workspace, lu::loaded<T>(group, workspace, {a}), lu::ScaleFactors::reciprocals);
    return 0;
  });
  return found;
}

template <class T>
void refine(Frame& frame, ExpertSystem<T>& system) {
  const lu::Options& options = frame.options();
  run_on_host_operands(frame, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    lu::System<T> on_device;
    on_device.a = lu::loaded<T>(group, workspace, {system.a});
    on_device.factors = load_factors(group, workspace, system);
    lu::RightHandSides<T> sides = sides_of(group, workspace, system);
    sides.load_guess = lu::loader<T>(group, workspace, {system.x});
    return lu::solve_system(group, workspace, on_device, sides, options).end;
  });
}

template <class T>
ExpertResult<T> solve_expertly(Frame& frame, Given given, ExpertSystem<T>& system, lu::Scaling<T>& scaling) {
  const lu::Options& options = frame.options();
  ExpertResult<T> result;
  bool scaled_a_copy = false;
  const Work work = [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    lu::System<T> on_device;
    const lu::DistributedMatrix<T> a = on_device.a = lu::loaded<T>(group, workspace, {system.a});
    if (given == Given::matrix_to_equilibrate) {
      result.equilibration = lu::find_scaling(group, workspace, a, lu::ScaleFactors::reciprocals);
      scaling = result.equilibration.worthwhile();
      scaled_a_copy = a.parts.front().data != system.a.data;
      lu::will_write(group, workspace, a, {system.a});
      lu::scale(group, workspace, scaling.rows, scaling.columns, a);
    }
    on_device.scaling = scaling;
    on_device.norms = lu::measure_norms(group, workspace, a);
    if (given == Given::factors) {
      on_device.factors = load_factors(group, workspace, system);
      on_device.info = result.info;
    } else {
      lu::factor_system(group, workspace, on_device, lu::room_for<T>(group, workspace, {system.factors}), options);
    }
    result.reciprocal_growth = lu::reciprocal_pivot_growth(group, workspace, on_device);
    if (on_device.info == 0) {
      const lu::Norm norm = system.op == Op::none ? lu::Norm::one : lu::Norm::infinity;
      result.rcond =
          lu::estimate_condition(group, workspace, norm, on_device.factors.lu, on_device.norms.of(norm), options);
      lu::solve_system(group, workspace, on_device, sides_of(group, workspace, system), options);
    }
    if (given == Given::factors) return on_device.info;
    lu::store<T>(group, workspace, on_device.factors.lu, {system.factors});
    return lu::fetch_results(group, workspace, on_device.factors.on_device, {system.ipiv, sizeof(*system.ipiv)});
  };

  const std::optional<int64_t> fits = try_offload(frame, work);
  if (!fits && frame.placement.backend != nullptr && given != Given::factors) {
    // The device cannot hold both A and its factors, but still makes those.
    const Placement device = std::exchange(frame.placement, {});
    if (given == Given::matrix_to_equilibrate) {
      result.equilibration = find_scaling(frame, system.a);
      scaling = result.equilibration.worthwhile();
    }
    frame.run_on_cpu([&] {
      scale_on_host<T>(scaling.rows, scaling.columns, system.a);
      host::elementwise<T>().scale({}, system.a, system.factors);
      return 0;
    });
    frame.placement = device;
    result.info = factor_on_host(frame, system.factors, system.ipiv);
    given = Given::factors;
  }
  result.info = fits ? *fits : frame.run_on_host_backend(work);
  // LAPACK leaves A and B scaled. Doing that again here is faster than fetching them.
  if (scaled_a_copy && given != Given::factors) scale_on_host<T>(scaling.rows, scaling.columns, system.a);
  scale_on_host<T>(system.op == Op::none ? scaling.rows : scaling.columns, {}, system.b);
  if (options.progress) options.progress(1);
  return result;
}

#define INSTANTIATE(T)                                         \
  template lu::Equilibration<T> find_scaling(Frame&, View<T>); \
  template void refine(Frame&, ExpertSystem<T>&);              \
  template ExpertResult<T> solve_expertly(Frame&, Given, ExpertSystem<T>&, lu::Scaling<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::runtime
