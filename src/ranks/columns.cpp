// A rank's work on its own columns.
#include <algorithm>
#include <limits>
#include <optional>

#include "lu/operand.hpp"
#include "lu/reproducible.hpp"
#include "lu/results.hpp"
#include "ranks/node_link.hpp"
#include "ranks/ring_link.hpp"
#include "ranks/solve.hpp"
#include "runtime/frame.hpp"

namespace getrf::ranks {
namespace {

/// Every rank must cut the same panels, whatever its device: a block is one panel, or a few of equal width.
int64_t panel_width(int64_t block, int64_t asked) {
  return asked > 0 ? std::min(asked, block) : ceil_div(block, ceil_div(block, tuning::mpi_widest_panel));
}

template <class T>
View<T> elements_of(View<std::byte> a) {
  constexpr auto size = static_cast<int64_t>(sizeof(T));
  return {reinterpret_cast<T*>(a.data), a.m / size, a.n, a.ld / size};
}

/// The memory for a NodeLink if all ranks can use one, else null.
template <class T>
std::byte* share_memory(Job& job, Device& device, int64_t panel_width) {
  if (!job.task.factors) return nullptr;
  // The ranks of a NodeLink meet at every step, and one that computes on its CPU would keep the others waiting.
  const bool can = job.on_first_node && !device.properties().is_cpu() && job.task.limits.share_memory;
  job.communicator.checkpoint();
  if (!job.communicator.all(can) || job.communicator.size() == 1) return nullptr;
  const int64_t widest = std::min({panel_width, job.task.m, job.task.n});
  return job.shared_memory.reserve(job.communicator, device, 2 * PanelMessage<T>::largest(job.task.m, widest));
}

void require_the_same_arithmetic(const Job& job, const runtime::Plan& plan, const DeviceProperties& device) {
  job.communicator.checkpoint();
  if (!job.communicator.all_have(lu::model_of(device))) plan.allow_other_bits("devices of different models");
  if (!job.communicator.all_have(static_cast<int>(job.handle.settings.math)))
    plan.allow_other_bits("ranks that differ in GETRF_MATH");
}

/// Factors the rank's part on its device, and waits for all ranks. Sets the job's pivots, and returns info.
template <class T>
int64_t factor_part(Job& job, lu::DeviceGroup& group, lu::Workspace& workspace, const lu::Factors<T>& factors,
                    const Operands& operands, std::byte* shared, const lu::Options& options) {
  const Communicator& communicator = job.communicator;
  const int64_t message_bytes = job.task.limits.message_bytes;
  const lu::Scratch scratch(workspace);
  const lu::Factorization<T> f(group, workspace, factors, options);
  runtime::last_path().panel = f.options.panel;
  lu::Results results(group, workspace, std::ssize(job.pivots));
  std::optional<RingLink<T>> ring;
  if (shared == nullptr) ring.emplace(f, workspace, communicator, operands.first_rank, message_bytes);
  if (workspace.counting) return 0;

  communicator.checkpoint();
  job.overwritten = group.properties().is_cpu() && !operands.a_is_copy;
  // Another rank may stop the driver, and then reports its failure at the next checkpoint.
  if (ring ? ring->run_driver() : NodeLink<T>(f, communicator, shared, message_bytes).run_driver()) {
    results.fetch_pivots(factors.on_device, 0);
    results.fetch_info(factors.on_device);
  }
  group.synchronize();
  communicator.checkpoint();

  constexpr int64_t none = std::numeric_limits<int64_t>::max();
  const int64_t first_zero = communicator.minimum(results.info() != 0 ? results.info() : none);
  results.store_pivots({job.pivots.data(), sizeof(int64_t)});
  return first_zero == none ? 0 : first_zero;
}

/// Sends the rank's columns to its device, unless that is the CPU. Leaves `a` where they are then.
template <class T>
void upload(lu::DeviceGroup& group, lu::Workspace& workspace, View<T>& a) {
  if (group.properties().is_cpu()) return;
  const View<T> on_host = std::exchange(a, workspace.device[0].take_matrix<T>(a.m, a.n));
  if (a.empty()) return;
  group.host_stage("upload", [&] { lu::load(group, workspace, {on_host}, lu::DistributedMatrix<T>::whole(a)); });
}

}  // namespace

template <class T>
void work_on_columns(Job& job, const Operands& operands) {
  const Task& task = job.task;
  const int size = job.communicator.size();
  const int owner = (job.communicator.rank() - operands.first_rank + size) % size;
  job.pivots.resize(std::min(task.m, task.n));
  runtime::Frame frame(job.handle);
  frame.placement = runtime::place_host_call(frame.settings());
  lu::Options& options = frame.options();
  if (options.reproducible) options.nb = job.nb;
  if (!options.reproducible && size > 1) options.nb = panel_width(operands.nb, options.nb);
  Device& device = frame.group()[0].device;
  if (options.reproducible) require_the_same_arithmetic(job, frame, device.properties());
  std::byte* const shared = share_memory<T>(job, device, options.nb);
  const std::vector<SolveBatch> batches = plan_batches(job, operands, sizeof(T));
  const auto work = [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    lu::DistributedMatrix<T> a{task.m, task.n, {size, operands.nb}, {elements_of<T>(operands.a)}, owner};
    upload(group, workspace, a.parts.front());
    const lu::Factors<T> factors =
        task.factors ? lu::reserve_factors(workspace, a)
                     : lu::import_factors(group, workspace, a, {job.pivots.data(), sizeof(int64_t)}, -1);
    const int64_t info = task.factors ? factor_part(job, group, workspace, factors, operands, shared, options) : 0;
    if (info == 0 && task.nrhs > 0) {
      solve_part(job, group, workspace, factors, batches, elements_of<T>(operands.b), operands.b_is_copy, options);
    }
    if (!task.factors) return info;
    if (!workspace.counting && !operands.a_is_copy) job.overwritten = true;
    if (group.properties().is_cpu() || operands.a.empty()) return info;
    const auto own = lu::DistributedMatrix<T>::whole(a.parts.front());
    group.host_stage("download", [&] { lu::store(group, workspace, own, {elements_of<T>(operands.a)}); });
    return info;
  };
  try {
    job.info = frame.run(job.offloads ? runtime::Route::offload : runtime::Route::cpu, work);
  } catch (const TransportError&) {
    frame.abandon_pinned_memory();  // requests that can be neither finished nor cancelled still use it
    throw;
  }
}

#define INSTANTIATE(T) template void work_on_columns<T>(Job&, const Operands&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::ranks
