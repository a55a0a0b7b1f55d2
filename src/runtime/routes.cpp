#include "runtime/routes.hpp"

#include "backend/host/cpu_lu.hpp"
#include "backend/host/trsm.hpp"
#include "lu/factor/getrf.hpp"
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
void check_blas_sizes(View<T> a, View<T> b) {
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

/// How host factors pass through `bytes` of the device, unless the CPU is to solve: it needs no memory, and is faster
/// than many narrow batches.
template <class T>
std::optional<lu::StreamedSolve> plan_streaming(Frame& frame, Op op, View<T> factors, View<T> b, int64_t bytes) {
  if (b.empty()) return {};
  const lu::StreamedSolve plan = lu::plan_streamed_solve(frame.group(), op, factors, b, bytes, frame.options());
  const OffloadMin least = frame.settings().least_offloaded();
  const bool pays = plan.batch_width == b.n ? offloads(Problem::of<T>(Routine::getrs, b.m, b.n), least)
                                            : has_many_columns(plan.batch_width, least);
  if (plan.bytes <= bytes && pays) return plan;
  if (frame.settings().allows_fallback()) return {};
  const char* const limit =
      bytes == frame.options().max_device_memory ? "GETRF_MAX_DEVICE_MEMORY is " : "there is room for ";
  throw Error(GETRF_ERROR_DEVICE_MEMORY, "a reproducible solve takes " + std::to_string(plan.bytes) +
                                             " bytes on the device, and " + limit + std::to_string(bytes));
}

Pivoting pivoting_of(const void* ipiv) { return ipiv != nullptr ? Pivoting::partial : Pivoting::none; }

}  // namespace

template <class T>
int64_t factor_on_host(Frame& frame, View<T> a, getrf_int_t* ipiv, View<T> b) {
  if (a.empty()) return finished(frame, 0);
  const bool offloaded = frame.is_placed();
  if (!offloaded || !b.empty()) check_blas_sizes(a, b);
  int64_t info = 0;
  if (offloaded) {
    frame.plan_panels<T>(std::min(a.m, a.n), pivoting_of(ipiv), frame.group().properties());
    const lu::Options& options = frame.options();
    const auto in_slabs = [&](int64_t width, View<T> x) -> Work {
      return [&, width, x](DeviceGroup& group, Workspace& workspace) {
        const auto result = lu::factor_host_matrix(group, workspace, a, {ipiv, sizeof(*ipiv)}, width, options);
        if (result.info == 0 && !x.empty())
          lu::solve_host_matrix(group, workspace, Op::none, result.factors, x, options);
        return result.info;
      };
    };
    if (const auto in_core = frame.try_run(Route::offload, in_slabs(a.n, b))) return finished(frame, *in_core);
    const int64_t bytes = frame.room();
    const Work whole = in_slabs(a.n, {});
    const bool one_slab = !b.empty() && WorkspaceSizes(frame.group(), whole).least().peak_on_a_device() <= bytes;
    const Work factor = one_slab ? whole : in_slabs(lu::widest_slab(frame.group(), a, bytes, options), {});
    const auto plan = plan_streaming(frame, Op::none, a, b, bytes);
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
int64_t factor_on_devices(Frame& frame, const lu::DistributedMatrix<T>& a, lu::Ipiv ipiv, View<T> b) {
  if (a.m == 0 || a.n == 0) return finished(frame, 0);
  frame.plan_panels<T>(std::min(a.m, a.n), pivoting_of(ipiv.data), frame.group().properties());
  const lu::Options& options = frame.options();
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
  if (frame.is_placed()) {
    const lu::Options& options = frame.options();
    const lu::Ipiv pivots{const_cast<getrf_int_t*>(ipiv), sizeof(*ipiv)};
    const Work in_core = [&](DeviceGroup& group, Workspace& workspace) {
      lu::solve_host_matrix(group, workspace, op, lu::upload_factors(group, workspace, factors, pivots, options), b,
                            options);
      return 0;
    };
    if (frame.try_run(Route::offload, in_core)) return;
    const auto plan = plan_streaming(frame, op, factors, b, frame.room());
    const Work streamed = [&](DeviceGroup& group, Workspace& workspace) {
      lu::solve_streamed(group, workspace, op, factors, pivots, b, *plan, options);
      return 0;
    };
    if (plan && frame.try_run(Route::out_of_core, streamed)) return;
    frame.allow_other_bits("too little device memory for this call");
  }
  frame.run_on_cpu([&] {
    solve_on_cpu<T>(op, factors, ipiv, b);
    return 0;
  });
}

#define INSTANTIATE(T)                                                                            \
  template int64_t factor_on_host(Frame&, View<T>, getrf_int_t*, View<T>);                        \
  template int64_t factor_on_devices(Frame&, const lu::DistributedMatrix<T>&, lu::Ipiv, View<T>); \
  template void solve_on_host(Frame&, Op, View<T>, const getrf_int_t*, View<T>);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::runtime
