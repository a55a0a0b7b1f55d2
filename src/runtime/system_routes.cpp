#include "runtime/system_routes.hpp"

#include <memory>

#include "backend/host/blas.hpp"
#include "backend/host/elementwise.hpp"
#include "lu/results.hpp"
#include "lu/solve/gecon.hpp"
#include "lu/solve/gesvx.hpp"
#include "lu/solve/getri.hpp"

namespace getrf::runtime {
namespace {

template <class T>
int64_t run_on(Frame& frame, const lu::Operand<T>& a, const Work& work) {
  return a.on_host ? run_on_host_operands(frame, work) : frame.run(Route::device, work);
}

/// Solves as many of the columns as factors in single precision can, and takes them off `sides`. With all of them it
/// stores the pivots, and returns the steps; else a Fallback.
template <class T>
int solve_in_single(lu::DeviceGroup& group, lu::Workspace& workspace, const lu::DistributedMatrix<T>& a, lu::Ipiv ipiv,
                    lu::RightHandSides<T>& sides, const lu::Options& options) {
  const lu::Scratch scratch(workspace);
  const lu::LineSizes<T> rows = lu::reduce(group, workspace, {.of_rows = sides.op == Op::none, .moduli = true}, a);
  lu::System<T> system;
  system.a = a;
  // These are op(A)'s rows. Refinement reads that norm under either name.
  system.norms.one = system.norms.infinity = lu::largest_of(rows.sums);
  system.norms.largest = lu::largest_of(rows.maxima);
  system.norms.row_sums = rows.sums;
  const auto rounded = lu::take_distributed<Single<T>>(workspace, a.n, {});
  if (const lu::Fallback why = lu::factor_in_single(group, workspace, system, rounded, options);
      why != lu::Fallback::none) {
    return static_cast<int>(why);
  }
  const lu::Solved solved = lu::solve_system(group, workspace, system, sides, options);
  if (!workspace.counting) sides.columns.begin = solved.end;
  if (workspace.counting || !sides.columns.empty()) return static_cast<int>(lu::Fallback::no_convergence);
  lu::fetch_results(group, workspace, system.single.on_device, ipiv);
  return solved.steps;
}

/// LAPACK's test, with the residual that the host's BLAS computes.
template <class T>
bool passes_on_host(View<T> a, View<T> x, View<T> b) {
  using R = Real<T>;
  std::vector<T> residuals(b.m * b.n);
  const View<T> r{residuals.data(), b.m, b.n, b.m};
  Elementwise<T>& kernels = host::elementwise<T>();
  kernels.scale({}, b, r);
  host::blas::gemm<T>(Op::none, a, x, r);
  std::vector<R> sums(a.m);
  std::vector<R> maxima(a.m);
  kernels.reduce({.of_rows = true, .moduli = true}, nullptr, a, sums.data(), maxima.data());
  std::vector<ColumnErrors<R>> errors(b.n);
  kernels.measure_errors(x, r, {}, errors.data());
  const double tolerance = std::sqrt(a.m) * std::numeric_limits<R>::epsilon() / 2;
  return std::ranges::all_of(errors, [&](const ColumnErrors<R>& column) {
    return column.residual == 0 || column.residual / lu::largest_of(sums) / column.solution < tolerance;
  });
}

}  // namespace

std::optional<int64_t> try_offload(Frame& frame, const Work& work) {
  const std::optional<int64_t> info = frame.try_run(Route::offload, work);
  if (!info && frame.is_placed()) frame.allow_other_bits("too little device memory for this call");
  return info;
}

int64_t run_on_host_operands(Frame& frame, const Work& work) {
  const std::optional<int64_t> info = try_offload(frame, work);
  return info ? *info : frame.run_on_host_backend(work);
}

const lu::Options& options_for_fallback(Frame& frame) {
  lu::Options& options = frame.options();
  if (options.progress) {
    options.progress = [report = options.progress, most = std::make_shared<double>()](double fraction) {
      report(*most = std::max(*most, fraction));
    };
  }
  return options;
}

template <class T>
int64_t invert(Frame& frame, const lu::Operand<T>& factors, lu::Ipiv ipiv) {
  const lu::Options& options = frame.options();
  return run_on(frame, factors, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    const lu::DistributedMatrix<T> a = lu::loaded(group, workspace, factors);
    const lu::Factors<T> imported = lu::import_factors(group, workspace, a, ipiv, -1);
    lu::will_write(group, workspace, a, factors);
    const int64_t info = lu::invert(group, workspace, imported, options);
    if (info == 0) lu::store(group, workspace, a, factors);
    return info;
  });
}

template <class T>
double estimate_condition(Frame& frame, lu::Norm norm, const lu::Operand<T>& factors, double a_norm) {
  const lu::Options& options = frame.options();
  double rcond = 0;
  run_on(frame, factors, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    rcond = lu::estimate_condition(group, workspace, norm, lu::loaded(group, workspace, factors), a_norm, options);
    return 0;
  });
  return rcond;
}

template <class T>
MixedResult solve_mixed(Frame& frame, const lu::Operand<T>& a, lu::Ipiv ipiv, const lu::Operand<T>& b,
                        const lu::Operand<T>& x, Op op) {
  const lu::Options& options = options_for_fallback(frame);
  bool tries_single = true;
  int iter = 0;
  const Work work = [&](lu::DeviceGroup& group, lu::Workspace& workspace) -> int64_t {
    const lu::DistributedMatrix<T> matrix = lu::loaded(group, workspace, a);
    lu::RightHandSides<T> sides{op, {0, b.n()}, lu::loader(group, workspace, b), lu::storer(group, workspace, x)};
    sides.kind = lu::BackwardError::combined;
    iter = tries_single ? solve_in_single(group, workspace, matrix, ipiv, sides, options)
                        : static_cast<int>(lu::Fallback::no_room);
    if (iter >= 0) return 0;
    lu::System<T> system;
    lu::will_write(group, workspace, matrix, a);
    lu::factor_system(group, workspace, system, matrix, options);
    if (system.info == 0) lu::solve_system(group, workspace, system, sides, options);
    lu::store(group, workspace, matrix, a);
    return lu::fetch_results(group, workspace, system.factors.on_device, ipiv);
  };
  int64_t info = 0;
  if (!a.on_host) {
    const std::optional<int64_t> with_single =
        frame.settings().allows_fallback() ? frame.try_run(Route::device, work) : frame.run(Route::device, work);
    tries_single = with_single.has_value();
    info = with_single ? *with_single : frame.run(Route::device, work);
  } else if (!frame.is_placed()) {
    info = frame.run_on_host_backend(work);
  } else if (const std::optional<int64_t> offloaded = try_offload(frame, work)) {
    info = *offloaded;
  } else {
    host_backend().device(0).make_stream(Priority::normal)->copy(b.stored, x.stored);
    return {factor_on_host(frame, a.stored, static_cast<getrf_int_t*>(ipiv.data), x.stored),
            static_cast<int>(lu::Fallback::no_room)};
  }
  // At the smallest orders the test is as tight as a residual's own rounding, and a caller's check must agree with
  // ours.
  constexpr int64_t tight_below = 16;
  if (a.on_host && iter >= 0 && a.n() < tight_below && !b.stored.empty() && !options.reproducible &&
      !passes_on_host(a.stored, x.stored, b.stored)) {
    tries_single = false;
    info = run_on(frame, a, work);
    iter = static_cast<int>(lu::Fallback::no_convergence);
  }
  if (options.progress) options.progress(1);
  return {info, iter};
}

#define INSTANTIATE(T)                                              \
  template int64_t invert(Frame&, const lu::Operand<T>&, lu::Ipiv); \
  template double estimate_condition(Frame&, lu::Norm, const lu::Operand<T>&, double);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T)                                                                             \
  template MixedResult solve_mixed(Frame&, const lu::Operand<T>&, lu::Ipiv, const lu::Operand<T>&, \
                                   const lu::Operand<T>&, Op);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace getrf::runtime
