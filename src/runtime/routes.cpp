#include "runtime/routes.hpp"

#include "backend/host/cpu_lu.hpp"
#include "backend/host/trsm.hpp"
#include "lu/factor/getrf.hpp"
#include "lu/factor/steps.hpp"
#include "lu/out_of_core/host_matrix.hpp"
#include "lu/out_of_core/streamed_solve.hpp"
#include "lu/results.hpp"
#include "lu/solve/getrs.hpp"

namespace getrf::runtime {
namespace {

using lu::DeviceGroup;
using lu::Workspace;

/// Reports the end of a factorization.
int64_t finished(const Frame& frame, int64_t info) {
  if (frame.settings().progress) frame.settings().progress(1);
  return info;
}

template <class T>
lu::Options with_panels_placed(Frame& frame, const lu::Options& asked, int64_t pivots) {
  DeviceGroup& group = frame.group();
  lu::Options options = lu::place_panels(asked, tuning::getrf<T>(group.properties()), pivots, group.size());
  last_path().panel = options.panel;
  return options;
}

template <class T>
void check_blas_sizes(View<T> a, View<T> b) {
  host::blas::check_integer_width();
  host::blas::check_sizes(a.m, std::max(a.n, b.n), std::max(a.ld, b.ld));
}

template <class T>
void solve_on_cpu(Op op, Input<T> factors, const getrf_int_t* ipiv, View<T> b) {
  const auto exchange_rows = [&](int64_t first, int64_t step) {
    for (int64_t j = 0; j < b.n; ++j) {
      for (int64_t i = first; i >= 0 && i < b.m; i += step) std::swap(b(i, j), b(ipiv[i] - 1, j));
    }
  };
  // X = inv(L U) P B, or X = inv(P) inv(op(L U)) B
  if (op == Op::none) exchange_rows(0, 1);
  host::trsm<T>(op == Op::none ? Triangle::unit_lower : Triangle::upper, op, factors, b);
  host::trsm<T>(op == Op::none ? Triangle::upper : Triangle::unit_lower, op, factors, b);
  if (op != Op::none) exchange_rows(b.m - 1, -1);
}

/// Whether the devices have room for work on the whole of the host matrix `a`. The work follows `options`, whose
/// products become native if there is room only for those.
bool fits(Frame& frame, Input<std::byte> a, const Work& work, lu::Options& options) {
  if (lu::works_in_place(frame.group(), a, options)) return true;
  const lu::Math asked = options.math;
  for (const lu::Math math : {asked, options.reproducible ? asked : lu::Math::native}) {
    options.math = math;
    const int64_t bytes = frame.device_bytes(work);
    if (bytes <= frame.budget(bytes, a.m * a.n)) return true;
  }
  options.math = asked;
  return false;
}

/// How host factors pass through `bytes` of the device, unless the CPU is to solve: it needs no memory, and is faster
/// than many narrow batches.
template <class T>
std::optional<lu::StreamedSolve> plan_streaming(Frame& frame, Op op, View<T> factors, View<T> b, int64_t bytes,
                                                const lu::Options& options) {
  if (b.empty()) return {};
  const lu::StreamedSolve plan = lu::plan_streamed_solve(frame.group(), op, factors, b, bytes, options);
  const int64_t at_once = plan.batch_width;
  if (plan.bytes <= bytes && (at_once == b.n ? offloads_solve<T> : has_many_columns<T>)(frame.settings(), b.m, at_once))
    return plan;
  if (!options.reproducible) return {};
  const char* const limit = bytes == options.max_device_memory ? "GETRF_MAX_DEVICE_MEMORY is " : "there is room for ";
  throw Error(GETRF_ERROR_DEVICE_MEMORY, "a reproducible solve takes " + std::to_string(plan.bytes) +
                                             " bytes on the device, and " + limit + std::to_string(bytes));
}

int64_t all_the_budget(Frame& frame, Input<std::byte> a) { return frame.budget(tuning::never, a.m * a.n); }

}  // namespace

template <class T>
int64_t factor_on_host(Frame& frame, View<T> a, getrf_int_t* ipiv, View<T> b) {
  if (a.empty()) return finished(frame, 0);
  const bool offloaded = offloads<T>(frame.settings(), a.m, a.n);
  if (!offloaded || !b.empty()) check_blas_sizes(a, b);
  int64_t info = 0;
  if (offloaded) {
    lu::Options options = frame.settings().options();
    options.pivoting = ipiv != nullptr ? Pivoting::partial : Pivoting::none;
    options = with_panels_placed<T>(frame, options, std::min(a.m, a.n));
    const auto in_slabs = [&](int64_t width, View<T> x) -> Work {
      return [&, width, x](DeviceGroup& group, Workspace& workspace) {
        const auto result = lu::factor_host_matrix(group, workspace, a, {ipiv, sizeof(*ipiv)}, width, options);
        if (result.info == 0 && !x.empty())
          lu::solve_host_matrix(group, workspace, Op::none, result.factors, x, options);
        return result.info;
      };
    };
    if (const Work all = in_slabs(a.n, b); fits(frame, a.bytes(), all, options))
      return finished(frame, frame.run(Route::offload, all));
    const int64_t bytes = all_the_budget(frame, a.bytes());
    const bool one_slab = !b.empty() && fits(frame, a.bytes(), in_slabs(a.n, {}), options);
    const Work factor = in_slabs(one_slab ? a.n : lu::widest_slab(frame.group(), a, bytes, options), {});
    const auto plan = plan_streaming(frame, Op::none, a, b, bytes, options);
    info = frame.run(Route::out_of_core, [&](DeviceGroup& group, Workspace& workspace) {
      const Workspace at_start = workspace;
      const int64_t first_zero = factor(group, workspace);
      workspace.rewind(at_start);
      if (first_zero == 0 && plan)
        lu::solve_streamed(group, workspace, Op::none, a, {ipiv, sizeof(*ipiv)}, b, *plan, options);
      return first_zero;
    });
    if (plan) return finished(frame, info);
  }
  return finished(frame, frame.run_on_cpu([&] {
    if (!offloaded) info = host::factor_matrix(a, ipiv);
    if (info == 0 && !b.empty()) solve_on_cpu<T>(Op::none, a, ipiv, b);
    return info;
  }));
}

template <class T>
int64_t factor_on_devices(Frame& frame, const lu::DistributedMatrix<T>& a, lu::Ipiv ipiv, lu::Options options,
                          View<T> b) {
  if (a.m == 0 || a.n == 0) return finished(frame, 0);
  options = with_panels_placed<T>(frame, options, std::min(a.m, a.n));
  return finished(frame, frame.run(Route::device, [&](DeviceGroup& group, Workspace& workspace) {
    const lu::Factors<T> factors = lu::factor(group, workspace, a, options);
    if (!b.empty()) lu::solve(group, workspace, Op::none, factors, b, options);
    return lu::fetch_results(group, workspace, factors.on_device, ipiv);
  }));
}

template <class T>
void solve_on_host(Frame& frame, Op op, View<T> factors, const getrf_int_t* ipiv, View<T> b) {
  if (b.empty()) return;
  check_blas_sizes(factors, b);
  lu::Options options = frame.settings().options();
  const lu::Ipiv pivots{const_cast<getrf_int_t*>(ipiv), sizeof(*ipiv)};
  const auto runs = [&](Route route, const Work& work) {
    if (!options.reproducible && !frame.try_reserve(work)) return false;
    frame.run(route, work);
    return true;
  };
  if (offloads_solve<T>(frame.settings(), b.m, b.n)) {
    const Work in_core = [&](DeviceGroup& group, Workspace& workspace) {
      lu::solve_host_matrix(group, workspace, op, lu::upload_factors(group, workspace, factors, pivots, options), b,
                            options);
      return 0;
    };
    if (fits(frame, factors.bytes(), in_core, options)) {
      if (runs(Route::offload, in_core)) return;
    } else if (const auto plan =
                   plan_streaming(frame, op, factors, b, all_the_budget(frame, factors.bytes()), options)) {
      const Work streamed = [&](DeviceGroup& group, Workspace& workspace) {
        lu::solve_streamed(group, workspace, op, factors, pivots, b, *plan, options);
        return 0;
      };
      if (runs(Route::out_of_core, streamed)) return;
    }
  }
  frame.run_on_cpu([&] {
    solve_on_cpu<T>(op, factors, ipiv, b);
    return 0;
  });
}

#define INSTANTIATE(T)                                                                                         \
  template int64_t factor_on_host(Frame&, View<T>, getrf_int_t*, View<T>);                                     \
  template int64_t factor_on_devices(Frame&, const lu::DistributedMatrix<T>&, lu::Ipiv, lu::Options, View<T>); \
  template void solve_on_host(Frame&, Op, View<T>, const getrf_int_t*, View<T>);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::runtime
