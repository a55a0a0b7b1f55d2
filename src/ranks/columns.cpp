// A rank's work on its own columns.
#include <algorithm>
#include <functional>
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

/// The parts of work_on_columns. All but the counting of a workspace are collective.
template <class T>
class ColumnWork {
 public:
  /// The frame is placed.
  ColumnWork(Job& job, const Operands& operands, runtime::Frame& frame)
      : job_(job),
        operands_(operands),
        frame_(frame),
        size_(job.communicator.size()),
        owner_((job.communicator.rank() - operands.first_rank + size_) % size_),
        given_{elements_of<T>(operands.a), !operands.on_device},
        nccl_(job.communicator, job.small ? runtime::Link::mpi : frame.settings().link, *frame.placement.backend,
              frame.group()[0]),
        batches_(plan_batches(job, operands, sizeof(T))) {
    runtime::last_path().link = nccl_ ? runtime::Link::nccl : runtime::Link::mpi;
  }

  /// Sets the job's pivots and info. Returns false if it has gone out of core, and so has solved nothing.
  bool run() {
    using runtime::Route;
    const runtime::Work in_core = std::bind_front(&ColumnWork::work_in_core, this);
    const bool may_vary = job_.task.factors && !options().reproducible;
    if (may_vary && !operands_.on_device && !job_.small && !fits_on_all(sizes_of(in_core).least().peak_on_a_device())) {
      job_.info = factor_in_slabs();
      return false;
    }
    if (may_vary && size_ > 1) agree_on_sharing(in_core);
    job_.info = frame_.run(operands_.on_device ? Route::device : job_.offloads ? Route::offload : Route::cpu, in_core);
    return true;
  }

 private:
  lu::Options& options() { return frame_.options(); }
  runtime::WorkspaceSizes sizes_of(const runtime::Work& work) { return {frame_.group(), work}; }

  bool fits_on_all(int64_t bytes) {
    const bool fits = frame_.room(bytes) >= bytes;
    job_.communicator.checkpoint();
    return job_.communicator.all(fits);
  }

  /// Sets options.shared_nb if all ranks would join the same panels, and have room for them.
  void agree_on_sharing(const runtime::Work& work) {
    const int64_t asked = job_.handle.settings.nb;
    // Stands for the widths, and is 0 for none.
    uint64_t checksum = asked > operands_.nb ? 1 : 0;
    if (asked == 0) {
      for (const tuning::WidthRule& rule :
           lu::integer_widths<T>(frame_.group().properties(), options(), job_.task.m, job_.task.n)) {
        for (const int64_t value : {rule.trailing, rule.width, rule.trailing_to_widen})
          checksum = checksum * 1'000'003 + value;
      }
    }
    job_.communicator.checkpoint();
    if (!job_.communicator.all_have(static_cast<int64_t>(checksum)) || checksum == 0) return;
    const int64_t without = sizes_of(work).modest().peak_on_a_device();
    options().shared_nb = asked;
    const int64_t more = std::max<int64_t>(0, sizes_of(work).modest().peak_on_a_device() - without);
    // Their products need as much again as they do.
    if (!fits_on_all(without + 2 * more)) options().shared_nb.reset();
  }

  int64_t work_in_core(lu::DeviceGroup& group, lu::Workspace& workspace) {
    const Task& task = job_.task;
    const auto redistribute = [&](const std::optional<GridLayout>& grid, View<std::byte> part, int64_t nb) {
      std::optional<Redistribution<T>> on_row;
      if (grid) on_row.emplace(job_, nccl_, group, workspace, *grid, elements_of<T>(part), nb).load();
      return on_row;
    };
    const auto a_on_row = redistribute(operands_.a_grid, operands_.a, operands_.nb);
    const auto b_on_row = redistribute(operands_.b_grid, operands_.b, operands_.b_nb);
    const bool in_place = group.properties().is_cpu() ||
                          (operands_.on_device && !a_on_row && lu::is_usable_in_place(group.properties(), given_));
    const View<T> own = a_on_row ? a_on_row->copy() : in_place ? given_.stored : copy_to_device(group, workspace);
    const lu::DistributedMatrix<T> a{task.m, task.n, {size_, operands_.nb}, {own}, owner_};
    const lu::Factors<T> factors =
        task.factors ? lu::reserve_factors(workspace, a) : lu::import_factors(group, workspace, a, pivots(), -1);
    const int64_t info = task.factors ? factor_in_core(group, workspace, factors, in_place) : 0;
    if (info == 0 && task.nrhs > 0) {
      const lu::Operand<T> b{b_on_row ? b_on_row->copy() : elements_of<T>(operands_.b), !operands_.on_device};
      solve_part(job_, group, workspace, factors, batches_, b, operands_.b_is_copy, nccl_, options());
      if (b_on_row && !workspace.counting) job_.overwritten = true;
      if (b_on_row) b_on_row->store();
    }
    if (!task.factors) return info;
    if (!workspace.counting && !operands_.a_is_copy) job_.overwritten = true;
    if (a_on_row) a_on_row->store();
    if (a_on_row || in_place || own.empty()) return info;
    group.host_stage("download", [&] { lu::store(group, workspace, lu::DistributedMatrix<T>::whole(own), given_); });
    return info;
  }

  View<T> copy_to_device(lu::DeviceGroup& group, lu::Workspace& workspace) const {
    const View<T> copy = workspace.device[0].take_matrix<T>(given_.m(), given_.n());
    if (!copy.empty())
      group.host_stage("upload", [&] { lu::load(group, workspace, given_, lu::DistributedMatrix<T>::whole(copy)); });
    return copy;
  }

  int64_t factor_in_core(lu::DeviceGroup& group, lu::Workspace& workspace, const lu::Factors<T>& factors,
                         bool in_place) {
    const lu::Scratch scratch(workspace);
    lu::Results results(group, workspace, std::ssize(job_.pivots));
    factor_together(job_, group, workspace, factors, operands_.first_rank, in_place && !operands_.a_is_copy, nccl_,
                    options());
    if (workspace.counting) return 0;
    results.fetch_pivots(factors.on_device, 0);
    results.fetch_info(factors.on_device);
    group.synchronize_updates();
    results.store_pivots(pivots());
    return first_zero_of_all(job_, results.info());
  }

  int64_t factor_in_slabs() {
    const lu::Ranks<T> all = ranks_for_slabs<T>(job_, frame_.group(), operands_, owner_, nccl_);
    const lu::Ranks<T>* const ranks = size_ > 1 ? &all : nullptr;
    const int64_t widest = lu::widest_slab(frame_.group(), given_.stored, frame_.room(), options(), ranks);
    job_.communicator.checkpoint();
    const int64_t width = job_.communicator.minimum(widest);
    return frame_.run(runtime::Route::out_of_core, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
      if (!workspace.counting) job_.overwritten = !operands_.a_is_copy;
      const int64_t info =
          lu::factor_host_matrix(group, workspace, given_.stored, pivots(), width, options(), ranks).info;
      return workspace.counting ? 0 : first_zero_of_all(job_, info);
    });
  }

  [[nodiscard]] lu::Ipiv pivots() const { return {job_.pivots.data(), sizeof(int64_t)}; }

  Job& job_;
  const Operands& operands_;
  runtime::Frame& frame_;
  int size_;
  int owner_;
  lu::Operand<T> given_;
  DeviceTransport nccl_;
  std::vector<SolveBatch> batches_;
};

void require_the_same_arithmetic(const Job& job, const runtime::Plan& plan, const DeviceProperties& device) {
  job.communicator.checkpoint();
  if (!job.communicator.all_have(lu::model_of(device))) plan.allow_other_bits("devices of different models");
  if (!job.communicator.all_have(static_cast<int>(job.handle.settings.math)))
    plan.allow_other_bits("ranks that differ in GETRF_MATH");
}

}  // namespace

template <class T>
void work_on_columns(Job& job, const Operands& operands) {
  job.pivots.resize(std::min(job.task.m, job.task.n));
  runtime::Frame frame(job.handle);
  frame.placement = operands.on_device ? runtime::Devices(frame.settings(), runtime::Memory::device).first(1)
                                       : runtime::place_host_call(frame.settings());
  lu::Options& options = frame.options();
  options.progress = nullptr;
  if (options.reproducible) options.nb = job.nb;
  if (!options.reproducible && job.communicator.size() > 1) options.nb = panel_width(operands.nb, options.nb);
  if (options.reproducible) require_the_same_arithmetic(job, frame, frame.group().properties());
  try {
    if (ColumnWork<T>(job, operands, frame).run() || job.info != 0 || job.task.nrhs == 0) return;
  } catch (const TransportError&) {
    frame.abandon_pinned_memory();  // requests that can be neither finished nor cancelled still use it
    throw;
  }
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
