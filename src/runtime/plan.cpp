#include "runtime/plan.hpp"

#include <cmath>

#include "backend/error.hpp"
#include "kernels/batched/batch.hpp"
#include "lu/factor/steps.hpp"
#include "runtime/log.hpp"

namespace getrf::runtime {

/// Up to this size the CPU's own code for batches does without the BLAS, whose bits vary.
constexpr int64_t widest_without_blas = 64;

/// From this order on, any number of members of one size go one by one.
static double any_count_order(const Batch& batch) {
  return (batch.factors() ? tuning::batch_single_getrf_order : tuning::batch_single_solve_order)[batch.precision];
}

bool has_loose_bounds(const Batch& batch, const DeviceProperties& card) {
  if (batch.n.each.data == nullptr || card.is_cpu()) return false;
  if (batch.reproducible) return static_cast<double>(std::min(batch.m.value, batch.n.value)) >= any_count_order(batch);
  // One more, for the copy of a member.
  const double elements =
      static_cast<double>(batch.m.value * (batch.n.value + batch.nrhs.value)) * static_cast<double>(batch.count + 1);
  return card.memory_bytes > 0 &&
         elements * static_cast<double>(batch.element_bytes()) > static_cast<double>(card.memory_bytes);
}

/// Whether the members of a batch are factored sooner in panels, one by one, than by a block or a thread each.
static bool band_panels_pay(const Batch& batch, const DeviceProperties& card) {
  const kernels::BandShape shape(batch);
  const auto size = static_cast<int>(batch.element_bytes());
  const double bytes = static_cast<double>(shape.kl) * static_cast<double>(shape.kv) * size;
  if (card.is_cpu()) return bytes >= tuning::cpu_band_panel_bytes;
  // The count must not choose the bits, and panels would cost a batch of narrow bands far more than they save one.
  if (batch.reproducible && shape.is_narrow(size)) return false;
  if (!batch.reproducible && std::max(shape.m, shape.n) <= tuning::batch_of_one_order[0][batch.precision]) return false;
  const int64_t count = batch.reproducible ? 1 : batch.count;
  const auto time = [&](tuning::BandCost cost, double work) {
    return static_cast<double>(shape.pivots()) * (cost.fixed + cost.each * work);
  };
  const double in_block = shape.is_narrow(size)
                              ? time(tuning::narrow_band_cost[batch.precision],
                                     static_cast<double>(shape.window_slots() * shape.window_warps(size)))
                              : time(tuning::wide_band_cost[batch.precision], bytes);
  const auto members = static_cast<double>(count);
  const auto steps = static_cast<double>(ceil_div(shape.pivots(), tuning::band_width(shape.m, shape.kl, shape.kv)));
  const double in_panels = std::max(
      members * steps * tuning::band_panel_launches,
      std::max(1.0, members / tuning::band_panel_overlap) * time(tuning::band_panel_cost[batch.precision], bytes));
  return in_panels < static_cast<double>(ceil_div(count, std::max(1, card.multiprocessors))) * in_block;
}

/// Whether one band is solved sooner in panels than by a block or a thread for each right-hand side.
static bool band_solve_panels_pay(const Batch& batch, const DeviceProperties& card) {
  const int64_t entries = batch.diagonals.kl + batch.diagonals.kv + 1;
  const int64_t nrhs = batch.nrhs.value;
  if (card.is_cpu()) return entries >= tuning::cpu_band_solve_entries && nrhs >= tuning::cpu_band_solve_columns;
  const bool in_cluster = card.largest_cluster > 0 && nrhs == 1 && !batch.transposed;
  // A block has a warp at least, and the panels' launches need some columns to be repaid.
  const int64_t products = tuning::band_solve_products * ceil_div(tuning::band_solve_width / 2, batch.n.value);
  return entries >= (in_cluster ? tuning::band_solve_entries_in_cluster : tuning::band_solve_entries) ||
         entries + 32 >= products / nrhs;
}

lu::BandPanels Plan::plan_bands(const Batch& batch, const DeviceProperties& card) {
  // A band's panels are too narrow for integer products, and too short to be worth a trip to the CPU.
  options().math = lu::Math::native;
  options().panel = lu::PanelPlace::gpu;
  const auto [kl, ku, kv] = batch.diagonals;
  if (batch.n.value == 0) return {};
  const lu::BatchPath path = settings_.switches.batch_path;
  const auto width = [&](bool pays, int64_t usual) -> int64_t {
    if (path == lu::BatchPath::faster ? !pays : path == lu::BatchPath::kernels) return 0;
    return settings_.nb > 0 ? settings_.nb : usual;
  };
  lu::BandPanels panels;
  if (batch.factors()) {
    panels.factor = width(band_panels_pay(batch, card),
                          card.is_cpu() ? tuning::cpu_band_width(kl) : tuning::band_width(batch.m.value, kl, kv));
  }
  // In one launch, no column's bits depend on the others.
  if (batch.nrhs.value == 0 || settings_.reproducible) return panels;
  panels.solve =
      width(band_solve_panels_pay(batch, card), card.is_cpu() ? tuning::cpu_band_width(kv) : tuning::band_solve_width);
  return panels;
}

void Plan::place_host_problem(const Problem& problem, int ngpu) {
  if (!offloads(problem, settings_.least_offloaded())) return;
  placement = place_host_call(settings_, ngpu);
  // The sizes have not been checked against any memory yet.
  const double bytes = static_cast<double>(problem.m) * static_cast<double>(problem.n) * problem.element_bytes();
  host_matrix_bytes = static_cast<int64_t>(std::min(bytes, 0x1p62));
}

bool Plan::may_offload_batch(const Problem& problem) const {
  // The count and the free memory would choose between the CPU's bits and the GPU's.
  return !settings_.reproducible && offloads_batch(problem, settings_.offload_min);
}

void Plan::place_host_batch(const Problem& problem) {
  if (may_offload_batch(problem)) placement = place_host_call(settings_);
}

bool Plan::is_cpu_batch(const Problem& problem, bool is_one_matrix) const {
  const auto [least, most] = std::minmax(problem.m, problem.n);
  if (least == 0 || problem.count == 0) return true;
  const int64_t largest = is_one_matrix ? tuning::cpu_batch_largest_alone : tuning::cpu_batch_largest_of_stack;
  if (most > (settings_.reproducible ? widest_without_blas : largest)) return false;
  if (problem.nrhs > tuning::cpu_step_fewest_columns && problem.nrhs > cpu_columns_per_step(problem.n)) return false;
  return !offloads(problem,
                   is_one_matrix ? settings_.least_offloaded() : settings_.offload_min.value_or(tuning::never));
}

lu::Options& Plan::options() {
  if (options_) return *options_;
  // The CPU's share of the arithmetic depends on its BLAS, its threads and the call.
  if (settings_.panel == lu::PanelPlace::cpu) allow_other_bits("GETRF_PANEL=cpu");
  if (settings_.panel == lu::PanelPlace::lapack) allow_other_bits("GETRF_PANEL=lapack");
  if (settings_.offload_min > 0) allow_other_bits("GETRF_OFFLOAD_MIN above 0");
  options_ = static_cast<const lu::Options&>(settings_);
  if (settings_.reproducible) options_->panel = lu::PanelPlace::gpu;
  return *options_;
}

void Plan::plan_panels(const tuning::Getrf& table, int64_t pivots, Pivoting pivoting) {
  options().pivoting = pivoting;
  options() = lu::place_panels(options(), table, pivots, static_cast<int>(placement.devices.size()));
  last_path().panel = options().panel;
}

void Plan::use_callers_nb(int64_t nb) {
  if (!options().reproducible) return;
  if (settings_.nb > 0 && settings_.nb != nb)
    allow_other_bits("GETRF_NB=" + std::to_string(settings_.nb) + " and the argument nb=" + std::to_string(nb));
  options().nb = nb;
}

void Plan::forbid_waits() {
  options().panel = lu::PanelPlace::gpu;
  options().progress = nullptr;
}

bool Plan::goes_one_by_one(const Batch& batch, const DeviceProperties& card, bool is_one_matrix) const {
  const auto [least, most] = std::minmax(batch.m.value, batch.n.value);
  if (least == 0 || (!batch.factors() && batch.nrhs.value == 0)) return false;
  if (batch.reproducible && is_one_matrix) return true;
  if (card.is_cpu()) return batch.reproducible && most > widest_without_blas;
  const lu::BatchPath path = settings_.switches.batch_path;
  if (path != lu::BatchPath::faster) return path == lu::BatchPath::one_by_one;

  if (has_loose_bounds(batch, card)) return false;
  const double closeness = static_cast<double>(least) / any_count_order(batch);
  if (batch.reproducible) return closeness >= 1;
  const double order = std::sqrt(static_cast<double>(batch.m.value * least));
  const auto& least_orders =
      batch.factors() ? tuning::batch_least_single_getrf_order : tuning::batch_least_single_solve_order;
  if (order < least_orders[batch.precision]) return false;
  if (batch.count == 1 && batch.factors()) return true;
  if (batch.count == 1 && batch.precision >= 2 && order >= tuning::batch_single_complex_order) return true;
  // The kernels take a long time for one member, and less than a single call does for each further one. That saving
  // shrinks as deep products take over, but members that vary may be far smaller than their bounds.
  const bool has_products = batch.factors() || batch.nrhs.value > tuning::batch_single_solve_columns;
  const double saving = has_products && batch.n.each.data == nullptr ? 1 - closeness * closeness : 1;
  const double idle_share = batch.factors() ? 1 : std::max(0.0, 1 - static_cast<double>(batch.nrhs.value) / order);
  return static_cast<double>(batch.count) * saving <= idle_share * order / tuning::batch_order_per_single_member;
}

bool Plan::is_batch_of_one(const Batch& batch, const DeviceProperties& card) {
  const lu::Options& asked = options();
  // Each of these asks for something that only the blocked algorithms have.
  if (asked.reproducible || asked.nb > 0 || asked.math == lu::Math::integer || asked.switches.leaf != LeafKind::best)
    return false;
  if (batch.factors() && asked.panel != lu::PanelPlace::gpu) return false;
  const int64_t largest = tuning::batch_of_one_order[static_cast<size_t>(batch.routine)][batch.precision];
  return tuning::is_like_h100(card) && placement.devices.size() == 1 && batch.nrhs.value <= Batch::largest_size &&
         std::max(batch.m.value, batch.n.value) <= largest && !goes_one_by_one(batch, card, false);
}

void Plan::allow_other_bits(const std::string& cause) const {
  if (!settings_.allows_fallback())
    throw Error(GETRF_ERROR_SETTING, "GETRF_REPRODUCIBLE=1 cannot keep the same bits with " + cause);
}

}  // namespace getrf::runtime
