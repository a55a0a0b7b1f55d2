#pragma once

#include <optional>
#include <string>

#include "lu/band/band.hpp"
#include "runtime/devices.hpp"

namespace getrf::runtime {

/// Where and how one call works, from its problem, its kind of memory, the settings and the card. Every interface gets
/// its answers here, or from size_rules.hpp before the library is loaded. The bytes are counted in workspace_sizes.hpp.
class Plan {
 public:
  explicit Plan(const Settings& settings) : settings_(settings) {}

  [[nodiscard]] const Settings& settings() const { return settings_; }

  /// For host operands: starts `ngpu` devices, or for 0 the home device, unless the problem is for the CPU. It comes
  /// before the operands' checks, which need CUDA to know its memory.
  void place_host_problem(const Problem& problem, int ngpu = 0);
  [[nodiscard]] bool is_placed() const { return placement.backend != nullptr; }
  [[nodiscard]] bool works_on_cpu() const { return !is_placed() || placement.backend == &host_backend(); }

  /// For a batch in host memory: whether its members may pass through a GPU together. Asking starts nothing.
  [[nodiscard]] bool may_offload_batch(const Problem& problem) const;
  /// As place_host_problem, for such a batch.
  void place_host_batch(const Problem& problem);
  /// Whether one that no GPU takes whole is a batch on the CPU. Otherwise each member is a single call.
  [[nodiscard]] bool is_cpu_batch(const Problem& problem, bool is_one_matrix) const;

  /// What the algorithms follow. Work must read it when it runs, since a lack of memory can make the products native.
  /// Throws GETRF_ERROR_SETTING if the settings contradict each other.
  lu::Options& options();
  /// For a call that is placed, and factors a matrix with so many pivots.
  template <class T>
  void plan_panels(int64_t pivots, Pivoting pivoting, const DeviceProperties& card) {
    plan_panels(tuning::getrf<T>(card), pivots, pivoting);
  }
  /// For a matrix that the caller has dealt out `nb` columns at a time, even if to one device.
  void use_callers_nb(int64_t nb);
  /// For work that is only enqueued: neither the panels nor a report may make the host wait.
  void forbid_waits();

  /// Whether a batch goes member by member through the algorithms of the single calls, and not through the kernels for
  /// batches. `is_one_matrix` is for a caller who asked for no batch.
  bool goes_one_by_one(const Batch& batch, const DeviceProperties& card, bool is_one_matrix) const;

  /// Whether a single call on device operands, which is placed and has its panels planned, goes through the kernels for
  /// batches. They take one launch.
  bool is_batch_of_one(const Batch& batch, const DeviceProperties& card);

  /// Which parts of a call on bands go panel by panel through the kernels for dense matrices. Settles the options.
  lu::BandPanels plan_bands(const Batch& batch, const DeviceProperties& card);

  /// Comes before a way that gives other bits, and throws in reproducible mode.
  void allow_other_bits(const std::string& cause) const;

  Placement placement;  ///< without a back end until the call is placed

 protected:
  int64_t host_matrix_bytes = 0;

 private:
  void plan_panels(const tuning::Getrf& table, int64_t pivots, Pivoting pivoting);

  const Settings& settings_;
  std::optional<lu::Options> options_;
};

/// Whether the members vary, and the card could not hold them all at the size of their bounds. In reproducible mode
/// only the bounds count. Kernels whose time follows the members then take them, at about half the speed of the others.
bool has_loose_bounds(const Batch& batch, const DeviceProperties& card);

}  // namespace getrf::runtime
