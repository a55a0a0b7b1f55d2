#include "runtime/routes.hpp"

#include "backend/host/band.hpp"
#include "backend/host/blas.hpp"
#include "backend/host/cpu_lu.hpp"
#include "lu/factor/getrf.hpp"
#include "lu/out_of_core/slabs.hpp"
#include "lu/out_of_core/streamed_solve.hpp"
#include "lu/results.hpp"
#include "lu/solve/getrs.hpp"

namespace getrf::runtime {
namespace {

using lu::DeviceGroup;
using lu::Workspace;

using MaybeInfo = std::optional<int64_t>;

/// Comes before a way that a lack of memory makes a call take, unless that keeps the bits.
void give_up_device(const Frame& frame) { frame.allow_other_bits("too little device memory for this call"); }

/// Runs a call on host operands in the first of its ways that gives info. Without a way of its own, the CPU takes the
/// devices' algorithms.
template <class OnCpu = std::nullptr_t>
int64_t take_first_way(Frame& frame, const auto& in_core, const auto& out_of_core, OnCpu on_cpu = {}) {
  if (frame.is_placed()) {
    if (const MaybeInfo info = frame.try_run(Route::offload, in_core)) return *info;
    if (const MaybeInfo info = out_of_core()) return *info;
    give_up_device(frame);
  }
  if constexpr (std::is_null_pointer_v<OnCpu>) {
    return frame.run_on_host_backend(in_core);
  } else {
    return frame.run_on_cpu(on_cpu);
  }
}

template <class T>
void check_blas_sizes(View<T> a, View<T> b) {
  host::blas::check_sizes(a.m, std::max(a.n, b.n), std::max(a.ld, b.ld));
}

/// How host factors pass through `bytes` of the device, unless the CPU is to solve: it needs no memory, and is faster
/// than many narrow batches.
template <class T>
std::optional<lu::StreamedSolve> plan_streaming(Frame& frame, Op op, View<T> factors, View<T> b, int64_t bytes) {
  if (b.empty()) return {};
  const lu::StreamedSolve plan = lu::plan_streamed_solve(frame.group(), op, factors, b, bytes, frame.options());
  const Routine routine = plan.batch_width == b.n ? Routine::getrs : Routine::getrs_in_blocks;
  const bool pays = offloads(Problem::of<T>(routine, b.m, plan.batch_width), frame.settings().least_offloaded());
  if (plan.bytes <= bytes && pays) return plan;
  if (frame.settings().allows_fallback()) return {};
  throw lu::lack_of_room("a reproducible solve", plan.bytes, bytes, frame.options());
}

Pivoting pivoting_of(const void* ipiv) { return ipiv != nullptr ? Pivoting::partial : Pivoting::none; }

template <class T>
int64_t factor_out_of_core(Frame& frame, View<T> a, getrf_int_t* ipiv, View<T> b) {
  const lu::Options& options = frame.options();
  const lu::Ipiv pivots{ipiv, sizeof(*ipiv)};
  const int64_t bytes = frame.room();
  int64_t width = a.n;
  const Work factor = [&](DeviceGroup& group, Workspace& workspace) {
    const lu::Scratch scratch(workspace);
    return lu::factor_host_matrix(group, workspace, a, pivots, width, options).info;
  };
  // A may fit without B.
  if (b.empty() || WorkspaceSizes(frame.group(), factor).least().peak_on_a_device() > bytes)
    width = lu::widest_slab(frame.group(), a, bytes, options);
  const auto plan = plan_streaming(frame, Op::none, a, b, bytes);
  const int64_t info = frame.run(Route::out_of_core, [&](DeviceGroup& group, Workspace& workspace) {
    const int64_t first_zero = factor(group, workspace);
    if (first_zero == 0 && plan) lu::solve_streamed(group, workspace, Op::none, a, pivots, b, *plan, options);
    return first_zero;
  });
  if (info == 0 && !plan && !b.empty()) host::solve_with_factors<T>(Op::none, a, ipiv, b);
  return info;
}

}  // namespace

int64_t run_in_core(Frame& frame, bool on_host, const Work& work) {
  return on_host ? take_first_way(frame, work, [] { return MaybeInfo{}; }) : frame.run(Route::device, work);
}

int64_t run_on_device(Frame& frame, Batch batch, lu::Ipiv ipiv, const Work& work) {
  batch.info.width = sizeof(getrf_int_t);
  if (!frame.is_batch_of_one(batch, frame.group().properties())) return frame.run(Route::device, work);
  return frame.run(Route::device, [&](DeviceGroup& group, Workspace& workspace) {
    return lu::run_batch_of_one(group, workspace, batch, ipiv.device < 0);
  });
}

bool offload_batch(Frame& frame, const lu::HostBatch& host) {
  if (frame.works_on_cpu() || frame.goes_one_by_one(host.batch, frame.placement.start().front()->properties(), false))
    return false;
  const Work work = [&](DeviceGroup& group, Workspace& workspace) {
    lu::run_host_batch(group, workspace, host, frame.options().switches.piece_bytes);
    return 0;
  };
  return frame.try_run(Route::offload, work).has_value();
}

int64_t finished(const Frame& frame, int64_t info) {
  if (frame.settings().progress) frame.settings().progress(1);
  return info;
}

template <class T>
int64_t factor_on_host(Frame& frame, View<T> a, getrf_int_t* ipiv, View<T> b) {
  if (a.empty()) return finished(frame, 0);
  if (!frame.is_placed() || !b.empty()) check_blas_sizes(a, b);
  if (frame.is_placed()) frame.plan_panels<T>(std::min(a.m, a.n), pivoting_of(ipiv), frame.group().properties());
  const auto in_core = [&](DeviceGroup& group, Workspace& workspace) {
    const auto [info, factors] =
        lu::factor_host_matrix(group, workspace, a, {ipiv, sizeof(*ipiv)}, a.n, frame.options());
    if (info == 0)
      lu::solve_system<T>(group, workspace, {.factors = factors}, {Op::none, {0, b.n}, {b}, {b}}, frame.options());
    return info;
  };
  const auto out_of_core = [&] { return factor_out_of_core(frame, a, ipiv, b); };
  const auto on_cpu = [&] {
    const int64_t info = host::factor_matrix(a, ipiv);
    if (info == 0 && !b.empty()) host::solve_with_factors<T>(Op::none, a, ipiv, b);
    return info;
  };
  return finished(frame, take_first_way(frame, in_core, out_of_core, on_cpu));
}

template <class T>
int64_t factor_on_devices(Frame& frame, const lu::DistributedMatrix<T>& a, lu::Ipiv ipiv, View<T> b) {
  if (a.m == 0 || a.n == 0) return finished(frame, 0);
  frame.plan_panels<T>(std::min(a.m, a.n), pivoting_of(ipiv.data), frame.group().properties());
  const lu::Options& options = frame.options();
  const Batch batch =
      lu::batch_of_one(b.empty() ? Batch::Routine::getrf : Batch::Routine::gesv, Op::none, a.parts.front(), ipiv, b);
  return finished(frame, run_on_device(frame, batch, ipiv, [&](DeviceGroup& group, Workspace& workspace) {
                    const lu::Factors<T> factors = lu::factor(group, workspace, a, options);
                    if (!b.empty()) lu::solve(group, workspace, Op::none, factors, b, options);
                    return lu::fetch_results(group, workspace, factors.on_device, ipiv);
                  }));
}

template <class T>
void solve_on_host(Frame& frame, Op op, View<T> factors, const getrf_int_t* ipiv, View<T> b) {
  if (b.empty()) return;
  check_blas_sizes(factors, b);
  const lu::Ipiv pivots{const_cast<getrf_int_t*>(ipiv), sizeof(*ipiv)};
  const auto in_core = [&](DeviceGroup& group, Workspace& workspace) {
    const auto imported = lu::import_factors(group, workspace, lu::loaded<T>(group, workspace, {factors}), pivots, -1);
    lu::solve_system<T>(group, workspace, {.factors = imported}, {op, {0, b.n}, {b}, {b}}, frame.options());
    return 0;
  };
  const auto out_of_core = [&]() -> MaybeInfo {
    const auto plan = plan_streaming(frame, op, factors, b, frame.room());
    if (!plan) return {};
    return frame.try_run(Route::out_of_core, [&](DeviceGroup& group, Workspace& workspace) {
      lu::solve_streamed(group, workspace, op, factors, pivots, b, *plan, frame.options());
      return 0;
    });
  };
  take_first_way(frame, in_core, out_of_core, [&] {
    host::solve_with_factors<T>(op, factors, ipiv, b);
    return 0;
  });
}

template <class T>
int64_t solve_expertly(Frame& frame, lu::ExpertSystem<T>& system) {
  const lu::Options& options = frame.options();
  const Work work = [&](DeviceGroup& group, Workspace& workspace) {
    return lu::gesvx(group, workspace, system, options);
  };
  // The device cannot hold both A and its factors, but still makes those. The CPU does the rest.
  const auto out_of_core = [&]() -> MaybeInfo {
    give_up_device(frame);
    if (system.given == lu::Given::factors) return {};
    const Placement device = frame.placement;
    frame.run_on_host_backend([&](DeviceGroup& group, Workspace& workspace) {
      lu::prepare_for_getrf(group, workspace, system);
      return 0;
    });
    frame.placement = device;
    system.info = factor_on_host(frame, system.factors, static_cast<getrf_int_t*>(system.ipiv.data));
    system.given = lu::Given::factors;
    return {};
  };
  return finished(frame, take_first_way(frame, work, out_of_core));
}

template <class T>
int64_t solve_mixed(Frame& frame, lu::MixedSystem<T>& system) {
  const lu::Options& options = frame.options();
  const Work work = [&](DeviceGroup& group, Workspace& workspace) {
    return lu::gesv_mixed(group, workspace, system, options);
  };
  const auto out_of_core = [&] {
    give_up_device(frame);
    system.iter = static_cast<int>(lu::Fallback::no_room);
    host_backend().device(0).make_stream(Priority::normal)->copy(system.b.stored, system.x.stored);
    return factor_on_host(frame, system.a.stored, static_cast<getrf_int_t*>(system.ipiv.data), system.x.stored);
  };
  if (system.a.on_host) return finished(frame, take_first_way(frame, work, out_of_core));
  if (frame.settings().allows_fallback()) {
    if (const MaybeInfo info = frame.try_run(Route::device, work)) return finished(frame, *info);
    system.iter = static_cast<int>(lu::Fallback::no_room);
  }
  return finished(frame, frame.run(Route::device, work));
}

template <class T>
int64_t run_band(Frame& frame, const lu::SingleBand& call) {
  const Work work = [&](DeviceGroup& group, Workspace& workspace) {
    const lu::BandPanels panels = frame.plan_bands(call.batch, group.properties());
    if (group.properties().is_cpu() && panels.factor + panels.solve > 0)
      host::blas::check_sizes(call.batch.a.ld.value + 1, call.batch.nrhs.value, call.batch.b.ld.value);
    return lu::run_single_band<T>(group, workspace, call, panels, frame.options());
  };
  const lu::BandPanels on_cpu = frame.plan_bands(call.batch, {});
  if (frame.is_placed() || on_cpu.factor + on_cpu.solve > 0) return run_in_core(frame, call.on_host, work);
  // Without panels the CPU needs no streams or workspace.
  return frame.run_on_cpu([&] { return host::run_band<T>(call.batch, 0); });
}

#define INSTANTIATE(T)                                                                            \
  template int64_t run_band<T>(Frame&, const lu::SingleBand&);                                    \
  template int64_t factor_on_host(Frame&, View<T>, getrf_int_t*, View<T>);                        \
  template int64_t factor_on_devices(Frame&, const lu::DistributedMatrix<T>&, lu::Ipiv, View<T>); \
  template int64_t solve_expertly(Frame&, lu::ExpertSystem<T>&);                                  \
  template void solve_on_host(Frame&, Op, View<T>, const getrf_int_t*, View<T>);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)
template int64_t solve_mixed(Frame&, lu::MixedSystem<double>&);
template int64_t solve_mixed(Frame&, lu::MixedSystem<std::complex<double>>&);

}  // namespace getrf::runtime
