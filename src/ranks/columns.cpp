// A rank's work on its own columns.
#include <algorithm>
#include <optional>

#include "lu/operand.hpp"
#include "lu/reproducible.hpp"
#include "lu/results.hpp"
#include "ranks/factor.hpp"
#include "ranks/redistribution.hpp"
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

/// Sets options.shared_nb if all ranks would join the same panels, and have room for them. Collective.
template <class T>
void agree_on_sharing(const Job& job, runtime::Frame& frame, int64_t block, const runtime::Work& work) {
  lu::Options& options = frame.options();
  const int64_t asked = job.handle.settings.nb;
  // Stands for the widths, and is 0 for none.
  uint64_t checksum = asked > block ? 1 : 0;
  if (asked == 0) {
    for (const tuning::WidthRule& rule :
         lu::integer_widths<T>(frame.group().properties(), options, job.task.m, job.task.n)) {
      for (const int64_t value : {rule.trailing, rule.width, rule.trailing_to_widen})
        checksum = checksum * 1'000'003 + value;
    }
  }
  job.communicator.checkpoint();
  if (!job.communicator.all_have(static_cast<int64_t>(checksum)) || checksum == 0) return;
  const auto bytes = [&] { return runtime::WorkspaceSizes(frame.group(), work).modest().peak_on_a_device(); };
  const int64_t without = bytes();
  options.shared_nb = asked;
  // Their products need as much again as they do.
  const int64_t wanted = without + 2 * std::max<int64_t>(0, bytes() - without);
  const bool has_room = frame.room(wanted) >= wanted;
  job.communicator.checkpoint();
  if (!job.communicator.all(has_room)) options.shared_nb.reset();
}

void require_the_same_arithmetic(const Job& job, const runtime::Plan& plan, const DeviceProperties& device) {
  job.communicator.checkpoint();
  if (!job.communicator.all_have(lu::model_of(device))) plan.allow_other_bits("devices of different models");
  if (!job.communicator.all_have(static_cast<int>(job.handle.settings.math)))
    plan.allow_other_bits("ranks that differ in GETRF_MATH");
}

/// Factors the rank's part on its device, and waits for all ranks. Sets the job's pivots, and returns info.
template <class T>
int64_t factor_in_core(Job& job, lu::DeviceGroup& group, lu::Workspace& workspace, const lu::Factors<T>& factors,
                       const Operands& operands, bool in_place, DeviceTransport& nccl, const lu::Options& options) {
  const lu::Scratch scratch(workspace);
  lu::Results results(group, workspace, std::ssize(job.pivots));
  factor_together(job, group, workspace, factors, operands.first_rank, in_place && !operands.a_is_copy, nccl, options);
  if (workspace.counting) return 0;
  results.fetch_pivots(factors.on_device, 0);
  results.fetch_info(factors.on_device);
  group.synchronize_updates();
  results.store_pivots({job.pivots.data(), sizeof(int64_t)});
  return first_zero_of_all(job, results.info());
}

/// The width of the slabs if some rank has no room for `in_core`, or else 0. Collective.
template <class T>
int64_t agree_on_slabs(const Job& job, runtime::Frame& frame, const runtime::Work& in_core, View<T> a,
                       const lu::Ranks<T>* ranks) {
  const int64_t needed = runtime::WorkspaceSizes(frame.group(), in_core).least().peak_on_a_device();
  const bool fits = frame.room(needed) >= needed;
  job.communicator.checkpoint();
  if (job.communicator.all(fits)) return 0;
  const int64_t width = lu::widest_slab(frame.group(), a, frame.room(), frame.options(), ranks);
  job.communicator.checkpoint();
  return job.communicator.minimum(width);
}

/// Room on the device with the rank's columns in it.
template <class T>
View<T> copy_to_device(lu::DeviceGroup& group, lu::Workspace& workspace, const lu::Operand<T>& a) {
  const View<T> copy = workspace.device[0].take_matrix<T>(a.m(), a.n());
  if (!copy.empty())
    group.host_stage("upload", [&] { lu::load(group, workspace, a, lu::DistributedMatrix<T>::whole(copy)); });
  return copy;
}

}  // namespace

template <class T>
void work_on_columns(Job& job, const Operands& operands) {
  const Task& task = job.task;
  const int size = job.communicator.size();
  const int owner = (job.communicator.rank() - operands.first_rank + size) % size;
  job.pivots.resize(std::min(task.m, task.n));
  runtime::Frame frame(job.handle);
  frame.placement = operands.on_device ? runtime::Devices(frame.settings(), runtime::Memory::device).first(1)
                                       : runtime::place_host_call(frame.settings());
  lu::Options& options = frame.options();
  options.progress = nullptr;
  if (options.reproducible) options.nb = job.nb;
  if (!options.reproducible && size > 1) options.nb = panel_width(operands.nb, options.nb);
  const DeviceProperties& device = frame.group().properties();
  if (options.reproducible) require_the_same_arithmetic(job, frame, device);
  DeviceTransport nccl(job.communicator, job.small ? runtime::Link::mpi : frame.settings().link,
                       *frame.placement.backend, frame.group()[0]);
  runtime::last_path().link = nccl ? runtime::Link::nccl : runtime::Link::mpi;
  const std::vector<SolveBatch> batches = plan_batches(job, operands, sizeof(T));
  const lu::Operand<T> given{elements_of<T>(operands.a), !operands.on_device};
  const bool in_place =
      device.is_cpu() || (operands.on_device && !operands.a_grid && lu::is_usable_in_place(device, given));
  const runtime::Work work = [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    const auto redistribute = [&](const std::optional<GridLayout>& grid, View<std::byte> part, int64_t nb) {
      std::optional<Redistribution<T>> on_row;
      if (grid) on_row.emplace(job, nccl, group, workspace, *grid, elements_of<T>(part), nb).load();
      return on_row;
    };
    const auto a_on_row = redistribute(operands.a_grid, operands.a, operands.nb);
    const auto b_on_row = redistribute(operands.b_grid, operands.b, operands.b_nb);
    const View<T> own = a_on_row ? a_on_row->copy() : in_place ? given.stored : copy_to_device(group, workspace, given);
    const lu::DistributedMatrix<T> a{task.m, task.n, {size, operands.nb}, {own}, owner};
    const lu::Factors<T> factors =
        task.factors ? lu::reserve_factors(workspace, a)
                     : lu::import_factors(group, workspace, a, {job.pivots.data(), sizeof(int64_t)}, -1);
    const int64_t info =
        task.factors ? factor_in_core(job, group, workspace, factors, operands, in_place, nccl, options) : 0;
    if (info == 0 && task.nrhs > 0) {
      const lu::Operand<T> b{b_on_row ? b_on_row->copy() : elements_of<T>(operands.b), !operands.on_device};
      solve_part(job, group, workspace, factors, batches, b, operands.b_is_copy, nccl, options);
      if (b_on_row && !workspace.counting) job.overwritten = true;
      if (b_on_row) b_on_row->store();
    }
    if (!task.factors) return info;
    if (!workspace.counting && !operands.a_is_copy) job.overwritten = true;
    if (a_on_row) a_on_row->store();
    if (a_on_row || in_place || own.empty()) return info;
    group.host_stage("download", [&] { lu::store(group, workspace, lu::DistributedMatrix<T>::whole(own), given); });
    return info;
  };
  const bool may_vary = task.factors && !options.reproducible;
  const lu::Ranks<T> all = ranks_for_slabs<T>(job, frame.group(), operands, owner, nccl);
  const lu::Ranks<T>* const ranks = size > 1 ? &all : nullptr;
  const int64_t slab_width =
      may_vary && !operands.on_device && !job.small ? agree_on_slabs(job, frame, work, given.stored, ranks) : 0;
  const runtime::Work in_slabs = [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    if (!workspace.counting) job.overwritten = !operands.a_is_copy;
    const lu::Ipiv pivots{job.pivots.data(), sizeof(int64_t)};
    const int64_t info =
        lu::factor_host_matrix(group, workspace, given.stored, pivots, slab_width, options, ranks).info;
    return workspace.counting ? 0 : first_zero_of_all(job, info);
  };
  if (may_vary && size > 1 && slab_width == 0) agree_on_sharing<T>(job, frame, operands.nb, work);
  using runtime::Route;
  try {
    job.info = slab_width > 0 ? frame.run(Route::out_of_core, in_slabs)
                              : frame.run(operands.on_device ? Route::device
                                          : job.offloads     ? Route::offload
                                                             : Route::cpu,
                                          work);
  } catch (const TransportError&) {
    frame.abandon_pinned_memory();  // requests that can be neither finished nor cancelled still use it
    throw;
  }
  if (slab_width == 0 || job.info != 0 || task.nrhs == 0) return;
  // The CPUs have the factors at hand, and the devices have no room for them.
  const runtime::Path path = runtime::last_path();
  job.task.factors = false;
  job.turn_to_cpu();
  job.small = true;
  work_on_columns<T>(job, operands);
  runtime::last_path() = path;
}

#define INSTANTIATE(T) template void work_on_columns<T>(Job&, const Operands&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::ranks
