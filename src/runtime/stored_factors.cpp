#include "runtime/stored_factors.hpp"

#include "lu/reproducible.hpp"
#include "lu/results.hpp"
#include "runtime/routes.hpp"

namespace getrf::runtime {

template <class T>
StoredFactors<T>::StoredFactors(Frame& frame, const lu::Operand<T>& a, getrf_int_t options) : options_(options) {
  n = a.n();
  placement = frame.placement;
  if (n == 0) return;
  const std::vector<Device*> devices =
      placement.backend != nullptr ? placement.start() : std::vector{&host_backend().device(0)};
  const lu::BlockCyclic layout{static_cast<int>(devices.size()), lu::reproducible_nb<T>(frame.settings(), n, n)};
  if (refines() && layout.owners > 1) frame.allow_other_bits("refinement on several devices");
  if (has(GETRF_OVERWRITE)) own_ = a;
  works_in_own_ =
      has(GETRF_OVERWRITE) && layout.owners == 1 && lu::is_usable_in_place(devices.front()->properties(), a);
  lu::Workspace memory;
  lay_out(memory, layout);
  for (int i = 0; i < layout.owners; ++i) {
    // The CPU's "pinned" memory is the same as its own, and runs out with the right code.
    Buffer& buffer = memory_.emplace_back(*devices[i], placement.backend != nullptr ? Memory::device : Memory::host);
    const int64_t bytes = memory.device[i].peak();
    memory.device[i] = lu::Arena(making_room([&] { return buffer.reserve(bytes); }), bytes);
  }
  lay_out(memory, layout);
}

template <class T>
StoredFactors<T>::~StoredFactors() {
  if (placement.backend == nullptr || !is_lost(*placement.backend)) return;
  for (Buffer& buffer : memory_) buffer.abandon();
  abandon(workspace_);
}

template <class T>
void StoredFactors<T>::lay_out(lu::Workspace& memory, const lu::BlockCyclic& layout) {
  matrix_ = works_in_own_ ? lu::DistributedMatrix<T>::whole(own_.stored) : lu::take_distributed<T>(memory, n, layout);
  lu_ = refines() ? lu::take_distributed<T>(memory, n, layout) : matrix_;
  integers_ = memory.device[0].take<int64_t>(2 * n + 1);
}

template <class T>
bool StoredFactors<T>::holds(const lu::Operand<T>& a) const {
  if (own_.stored.empty() || a.stored.empty()) return false;
  const View<std::byte> own = own_.stored.bytes();
  const View<std::byte> other = a.stored.bytes();
  const auto offset =
      static_cast<int64_t>(reinterpret_cast<uintptr_t>(other.data) - reinterpret_cast<uintptr_t>(own.data));
  for (int64_t j = 0; j < other.n; ++j) {
    const int64_t start = offset + j * other.ld;
    const int64_t first_to_end_later = start < own.m ? 0 : (start - own.m) / own.ld + 1;
    if (first_to_end_later < own.n && first_to_end_later * own.ld < start + other.m) return true;
  }
  return false;
}

template <class T>
auto StoredFactors<T>::lock_to_read() -> ReadLock {
  const std::scoped_lock first_in_line(turn_);
  return ReadLock(mutex_);
}

template <class T>
bool StoredFactors<T>::is_filled() {
  const ReadLock lock = lock_to_read();
  return filled_ || n == 0;
}

template <class T>
bool StoredFactors<T>::is_in_lower_precision() {
  const ReadLock lock = lock_to_read();
  return system_.is_single();
}

template <class T>
bool StoredFactors<T>::has_norms() {
  const ReadLock lock = lock_to_read();
  return n == 0 || !system_.norms.column_maxima.empty();
}

template <class T>
int64_t StoredFactors<T>::run(Frame& frame, const Work& work) {
  if (placement.backend == nullptr) return frame.run_on_host_backend(work);
  if (is_lost(*placement.backend)) throw Error(GETRF_ERROR_NO_DEVICE, "the factors are on a GPU of the parent process");
  return frame.run(Route::device, work);
}

template <class T>
template <class F>
void StoredFactors<T>::keep_pivots(lu::DeviceGroup& group, lu::Factors<F>& factors) {
  const lu::PivotsAndInfo kept{{integers_, 0, n}, integers_ + 2 * n};
  Stream& stream = *group[0].update;
  stream.copy(factors.on_device.front().pivots.view(), kept.pivots.view());
  stream.copy(Input<int64_t>{factors.order, n, 1, n}, View<int64_t>{integers_ + n, n, 1, n});
  stream.copy(one(factors.on_device.front().info), one(kept.info));
  factors.on_device = {kept};
  factors.order = integers_ + n;
}

template <class T>
void StoredFactors<T>::keep(Frame& frame, const Algorithm<lu::System<T>>& factor) {
  run(frame, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    filled_ = filled_ && workspace.counting;
    lu::System<T> next = factor(group, workspace);
    if (workspace.counting) return 0;
    next.is_single() ? keep_pivots(group, next.single) : keep_pivots(group, next.factors);
    system_ = std::move(next);
    return 0;
  });
  filled_ = true;
  served_ = system_.is_single() ? Need::nothing : Need::own_precision;
}

template <class T>
int64_t StoredFactors<T>::fill(Frame& frame, const lu::Operand<T>& a) {
  const lu::Options& options = frame.options();
  if (n == 0) return finished(frame, 0);
  lu::Choices<T> choices{
      .a = matrix_, .lu = lu_, .lower_precision = has(GETRF_LOWER_PRECISION) && lu::has_lower_precision<T>};
  if (has(GETRF_EQUILIBRATE)) choices.equilibrate = lu::ScaleFactors::powers_of_two;
  frame.swap_workspace(workspace_);
  keep(frame, [&](auto& group, auto& workspace) { return lu::make_system(group, workspace, a, choices, options); });
  if (frame.outgrows_cache()) frame.swap_workspace(workspace_);
  return finished(frame, system_.info);
}

template <class T>
int64_t StoredFactors<T>::restore(Frame& frame, const lu::Saved<T>& saved) {
  if (n == 0) return 0;
  keep(frame, [&](auto& group, auto& workspace) {
    return lu::restore_system(group, workspace, saved, {matrix_, lu_});
  });
  return system_.info;
}

template <class T>
auto StoredFactors<T>::lock_for(Frame& frame, Need need) -> ReadLock {
  lu::Options options = frame.options();
  options.progress = nullptr;
  const auto checked = [&](ReadLock lock) {
    if (!filled_) throw Error(GETRF_ERROR_DEVICE, "the factors were lost in a call that failed on another thread");
    return lock;
  };
  if (ReadLock lock = checked(lock_to_read()); served_ >= need) return lock;
  {
    const std::scoped_lock first_in_line(turn_);
    const std::scoped_lock alone(mutex_);
    const auto trial = [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
      return lu::approximates_inverse(group, workspace, system_, options) ? 1 : 0;
    };
    if (filled_ && served_ < need && need == Need::approximate_inverse && run(frame, trial) == 1) served_ = need;
    if (filled_ && served_ < need) {
      keep(frame, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
        lu::System<T> system = system_;
        lu::factor_system(group, workspace, system, lu_, options);
        return system;
      });
    }
  }
  return checked(lock_to_read());
}

template <class T>
int64_t StoredFactors<T>::solve_columns(Frame& frame, int64_t count, Need need,
                                        const Algorithm<lu::Solved, Range>& solve) {
  if (n == 0) return 0;
  // A matrix that turns out singular must do so before the first batch is stored.
  if (count > 0 && count > lu::refinement_batch_width(n * int64_t{sizeof(T)}, count, frame.settings()))
    need = Need::approximate_inverse;
  for (Range left{0, count};; need = Need::own_precision) {
    const ReadLock lock = lock_for(frame, need);
    if (system_.info != 0 || left.empty()) return system_.info;
    left.begin =
        run(frame, [&](lu::DeviceGroup& group, lu::Workspace& workspace) { return solve(group, workspace, left).end; });
    if (left.empty()) return 0;
  }
}

template <class T>
int64_t StoredFactors<T>::solve(Frame& frame, Op op, const lu::Operand<T>& b, double* forward_errors,
                                double* backward_errors) {
  const lu::Options& options = frame.options();
  for (double* const errors : {forward_errors, backward_errors}) {
    if (errors != nullptr && n == 0) std::fill_n(errors, b.n(), 0);
  }
  const Need need = forward_errors != nullptr ? Need::approximate_inverse : Need::nothing;
  return solve_columns(frame, b.n(), need, [&](lu::DeviceGroup& group, lu::Workspace& workspace, Range columns) {
    lu::RightHandSides<T> sides{op, columns, b, b};
    sides.forward_errors = forward_errors;
    sides.backward_errors = backward_errors;
    return lu::solve_system(group, workspace, system_, sides, options);
  });
}

template <class T>
int64_t StoredFactors<T>::schur(Frame& frame, const lu::Operand<T>& b, const lu::Operand<T>& c,
                                const lu::Operand<T>& d) {
  const lu::Options& options = frame.options();
  return solve_columns(frame, d.m() > 0 ? d.n() : 0, Need::nothing,
                       [&](lu::DeviceGroup& group, lu::Workspace& workspace, Range columns) {
                         return lu::schur_complement(group, workspace, system_, columns, b, c, d, options);
                       });
}

template <class T>
int64_t StoredFactors<T>::invert(Frame& frame, const lu::Operand<T>& x) {
  if (n == 0) return 0;
  const lu::Options& options = frame.options();
  const ReadLock lock = lock_for(frame, Need::own_precision);
  if (system_.info != 0) return system_.info;
  return run(frame, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    lu::invert_system(group, workspace, system_, x, options);
    return 0;
  });
}

template <class T>
lu::Determinant<T> StoredFactors<T>::determinant(Frame& frame) {
  lu::Determinant<T> result;
  if (n == 0) return result;
  const ReadLock lock = lock_for(frame, Need::own_precision);
  run(frame, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    if (!workspace.counting) result = lu::determinant(group, system_);
    return 0;
  });
  return result;
}

template <class T>
void StoredFactors<T>::get(Frame& frame, const lu::Operand<T>& lu, lu::Ipiv ipiv, Real<T>* row_scales,
                           Real<T>* column_scales) {
  if (n == 0) return;
  const bool wants_factors = !lu.stored.empty() || ipiv.data != nullptr;
  const ReadLock lock = lock_for(frame, wants_factors ? Need::own_precision : Need::nothing);
  if (wants_factors) {
    run(frame, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
      lu::store(group, workspace, lu_, lu);
      return lu::fetch_results(group, workspace, system_.factors.on_device, ipiv);
    });
  }
  for (const auto& [from, to] :
       {std::pair(&system_.scaling.rows, row_scales), std::pair(&system_.scaling.columns, column_scales)}) {
    if (to != nullptr) from->empty() ? std::fill_n(to, n, 1) : std::copy_n(from->begin(), n, to);
  }
}

template <class T>
void StoredFactors<T>::get_matrix(Frame& frame, void* rows) {
  if (n == 0) return;
  run(frame, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    lu::store(group, workspace, matrix_, {.stored = {static_cast<T*>(rows), n, n, n}, .by_rows = true});
    return 0;
  });
}

template <class T>
double StoredFactors<T>::estimate(Frame& frame, Need need, const Algorithm<double>& figure) {
  double value = 1;
  for (; n > 0; need = Need::own_precision) {
    const ReadLock lock = lock_for(frame, need);
    run(frame, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
      value = figure(group, workspace);
      return 0;
    });
    if (value > 0 || !system_.is_single()) break;
  }
  return value;
}

template <class T>
double StoredFactors<T>::rcond(Frame& frame, lu::Norm norm) {
  return estimate(frame, Need::approximate_inverse, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    return lu::estimate_condition(group, workspace, norm, system_, frame.options());
  });
}

template <class T>
double StoredFactors<T>::reciprocal_pivot_growth(Frame& frame) {
  return estimate(frame, Need::nothing, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
    return lu::reciprocal_pivot_growth(group, workspace, system_);
  });
}

#define INSTANTIATE(T) template class StoredFactors<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::runtime
