#include "lu/solve/expert.hpp"

#include "backend/host/blas.hpp"
#include "backend/host/elementwise.hpp"
#include "lu/results.hpp"

namespace getrf::lu {
namespace {

template <class T>
void solve_with_bounds(DeviceGroup& group, Workspace& workspace, const System<T>& system, ExpertSystem<T>& s,
                       bool has_guess, const Options& options) {
  s.forward_errors.resize(s.b.n);
  s.backward_errors.resize(s.b.n);
  RightHandSides<T> sides{.op = s.op, .columns = {0, s.b.n}, .b = {s.b}, .x = {s.x}, .has_guess = has_guess};
  sides.forward_errors = s.forward_errors.data();
  sides.backward_errors = s.backward_errors.data();
  solve_system(group, workspace, system, sides, options);
}

template <class T>
void scale_on_host(DeviceGroup& group, const std::vector<Real<T>>& rows, const std::vector<Real<T>>& columns,
                   View<T> a) {
  if (rows.empty() && columns.empty()) return;
  group.synchronize_updates();
  group.host_operand_written = true;
  const Scales<T> scales{rows.empty() ? nullptr : rows.data(), columns.empty() ? nullptr : columns.data()};
  host::elementwise<T>().scale(scales, a, a);
}

/// At the smallest orders LAPACK's test is as tight as a residual's own rounding. A caller who repeats it with the
/// host's BLAS must find that it holds.
template <class T>
bool passes_callers_test(DeviceGroup& group, const MixedSystem<T>& s, double a_norm, const Options& options) {
  constexpr int64_t tight_below = 16;
  const View<T> b = s.b.stored;
  if (!s.a.on_host || b.m >= tight_below || b.empty() || options.reproducible) return true;
  group.synchronize_updates();
  std::vector<T> residuals(b.m * b.n);
  const View<T> r{residuals.data(), b.m, b.n, b.m};
  host::elementwise<T>().scale({}, b, r);
  host::blas::gemm<T>(Op::none, s.a.stored, s.x.stored, r);
  std::vector<ColumnErrors<Real<T>>> errors(b.n);
  host::elementwise<T>().measure_errors(s.x.stored, r, {}, errors.data());
  const double tolerance = std::sqrt(b.m) * std::numeric_limits<Real<T>>::epsilon() / 2;
  return std::ranges::all_of(errors, [&](const auto& column) {
    return column.residual == 0 || column.residual / a_norm / column.solution < tolerance;
  });
}

}  // namespace

template <class T>
void gerfs(DeviceGroup& group, Workspace& workspace, ExpertSystem<T>& s, const Options& options) {
  const Choices<T> choices{.a = room_for<T>(group, workspace, {s.a}),
                           .lu = loaded<T>(group, workspace, {s.factors}),
                           .norms = {},
                           .given_pivots = s.ipiv};
  solve_with_bounds(group, workspace, make_system(group, workspace, {s.a}, choices, options), s, true, options);
}

template <class T>
int64_t gesvx(DeviceGroup& group, Workspace& workspace, ExpertSystem<T>& s, const Options& options) {
  const bool factors = s.given != Given::factors;
  Choices<T> choices{room_for<T>(group, workspace, {s.a}),
                     (factors ? room_for<T> : loaded<T>)(group, workspace, {s.factors})};
  if (s.given == Given::matrix_to_equilibrate) choices.equilibrate = ScaleFactors::reciprocals;
  if (!factors) choices.given_pivots = s.ipiv;
  System<T> system = make_system(group, workspace, {s.a}, choices, options);
  if (factors) {
    s.scaling = system.scaling;
    s.found = system.found;
  } else {
    system.scaling = s.scaling;
    system.info = s.info;
  }
  s.reciprocal_growth = reciprocal_pivot_growth(group, workspace, system);
  s.rcond = estimate_condition(group, workspace, s.op == Op::none ? Norm::one : Norm::infinity, system, options);
  if (system.info == 0) solve_with_bounds(group, workspace, system, s, false, options);
  if (factors) {
    store(group, workspace, choices.lu, {s.factors});
    fetch_results(group, workspace, system.factors.on_device, s.ipiv);
  }
  if (workspace.counting) return 0;
  // LAPACK leaves A and B scaled. Doing that again on the host is faster than fetching them.
  if (factors && choices.a.parts.front().data != s.a.data) scale_on_host(group, s.scaling.rows, s.scaling.columns, s.a);
  scale_on_host(group, s.op == Op::none ? s.scaling.rows : s.scaling.columns, {}, s.b);
  return system.info;
}

template <class T>
void prepare_for_getrf(DeviceGroup& group, Workspace& workspace, ExpertSystem<T>& s) {
  const auto a = DistributedMatrix<T>::whole(s.a);
  will_write(group, workspace, a, {s.a});
  if (s.given == Given::matrix_to_equilibrate)
    s.scaling = equilibrate(group, workspace, a, ScaleFactors::reciprocals, s.found);
  store(group, workspace, a, {s.factors});
}

template <class T>
int64_t gesv_mixed(DeviceGroup& group, Workspace& workspace, MixedSystem<T>& s, const Options& options) {
  RightHandSides<T> sides{.op = s.op, .columns = {0, s.b.n()}, .b = s.b, .x = s.x, .kind = BackwardError::combined};
  const DistributedMatrix<T> a = room_for(group, workspace, s.a);
  Choices<T> choices{.a = a, .lu = a, .norms = {}, .lower_precision = s.iter != static_cast<int>(Fallback::no_room)};
  // Refinement needs only the rows of op(A).
  if (choices.lower_precision) choices.norms = s.op == Op::none ? Lines::rows : Lines::columns;
  // The columns that converge are kept, and factors in T solve the rest.
  choices.serves = [&](const System<T>& system) {
    const Solved solved = solve_system(group, workspace, system, sides, options);
    if (workspace.counting) return true;
    s.iter = solved.steps;
    if (solved.end < s.b.n() || passes_callers_test(group, s, system.norms.infinity, options))
      sides.columns.begin = solved.end;
    return sides.columns.empty();
  };
  const System<T> system = make_system(group, workspace, s.a, choices, options);
  if (system.is_single()) return fetch_results(group, workspace, system.single.on_device, s.ipiv);
  if (system.fallback != Fallback::none) s.iter = static_cast<int>(system.fallback);
  if (system.info == 0) solve_system(group, workspace, system, sides, options);
  store(group, workspace, a, s.a);
  return fetch_results(group, workspace, system.factors.on_device, s.ipiv);
}

#define INSTANTIATE(T)                                                                \
  template void gerfs(DeviceGroup&, Workspace&, ExpertSystem<T>&, const Options&);    \
  template int64_t gesvx(DeviceGroup&, Workspace&, ExpertSystem<T>&, const Options&); \
  template void prepare_for_getrf(DeviceGroup&, Workspace&, ExpertSystem<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)
template int64_t gesv_mixed(DeviceGroup&, Workspace&, MixedSystem<double>&, const Options&);
template int64_t gesv_mixed(DeviceGroup&, Workspace&, MixedSystem<std::complex<double>>&, const Options&);

}  // namespace getrf::lu
