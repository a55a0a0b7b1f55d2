// The part of the plan that follows from sizes alone. It needs no runtime, so the interposer asks it before it loads
// libgetrf.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "backend/tuning.hpp"

namespace getrf::runtime {

enum class Routine {
  getrf,
  getrs,
  getrs_on_ranks,
  getrs_in_blocks,
  gesv,
  getri,
  gecon,
  geequ,
  gerfs,
  gesvx,
  gesvx_factored,
  gesv_mixed,
  gbtrf,
  gbtrs,
  gbsv
};

/// What a call is asked to do.
struct Problem {
  Routine routine = Routine::getrf;
  size_t precision = 0;  ///< as tuning::precision
  int64_t m = 0;         ///< of a band, the rows of its array
  int64_t n = 0;
  int64_t nrhs = 0;
  int64_t count = 1;
  int64_t kl = 0;  ///< of a band

  [[nodiscard]] constexpr int element_bytes() const { return std::array{4, 8, 8, 16}[precision]; }
  [[nodiscard]] constexpr bool is_band() const {
    return routine == Routine::gbtrf || routine == Routine::gbtrs || routine == Routine::gbsv;
  }

  /// Of a square matrix.
  template <class T>
  static constexpr Problem of(Routine routine, int64_t n, int64_t nrhs = 0) {
    return {routine, tuning::precision<T>, n, n, nrhs};
  }
};

/// The least order of a host matrix that goes to a device; empty leaves it to the tuning table.
using OffloadMin = std::optional<int64_t>;

/// When a routine's host matrix goes to a device.
struct OffloadRule {
  int64_t orders = 1;             ///< from this many times the least order,
  int64_t columns = 0;            ///< with this many right-hand sides,
  int64_t bytes = tuning::never;  ///< or with fewer, if the matrix's bytes times their number reach this
};

constexpr OffloadRule offload_rule(Routine routine) {
  constexpr OffloadRule factors{1};
  constexpr OffloadRule few_passes{tuning::offload_factor_of_estimates};
  // The CPU has read the matrix twice before it could be sent once.
  constexpr OffloadRule two_passes{tuning::never};
  switch (routine) {
    case Routine::getrs:
      return {.columns = tuning::offload_min_nrhs, .bytes = tuning::offload_solve_bytes};
    case Routine::getrs_on_ranks:   // whose factors may first have to move to one row of processes
    case Routine::getrs_in_blocks:  // which sends them again for each block of columns
    case Routine::gbtrs:
      return {.columns = tuning::offload_min_nrhs};
    case Routine::gecon:
    case Routine::gerfs:
    case Routine::gesvx_factored:
      return few_passes;
    case Routine::geequ:
      return two_passes;
    default:
      return factors;
  }
}

/// A GPU takes about as long for a column of a narrow band as for one of a wide band, and the CPU does not.
constexpr bool is_wide_band(const Problem& problem) {
  const int64_t kl = std::min(problem.kl, problem.n - 1);
  const int64_t kv = std::min(problem.m - problem.kl - 1, problem.n - 1);
  const int64_t members = std::clamp<int64_t>(problem.count, 1, tuning::band_offload_members);
  return kl > 0 && kv >= ceil_div(tuning::band_offload_multiplies[problem.precision] * members, kl);
}

/// Whether a matrix in host memory is worked on by a device.
constexpr bool offloads(const Problem& problem, OffloadMin offload_min) {
  const OffloadRule rule = offload_rule(problem.routine);
  const int64_t order = problem.is_band() && problem.m > 0 ? problem.n : std::min(problem.m, problem.n);
  if (order > 0 && problem.is_band() && offload_min != 0 && !is_wide_band(problem)) return false;
  if (order <= 0 || order / rule.orders < offload_min.value_or(tuning::offload_min[problem.precision])) return false;
  if (problem.nrhs >= std::min<int64_t>(rule.columns, offload_min == 0 ? 1 : tuning::never)) return true;
  return problem.nrhs > 0 && order >= rule.bytes / problem.element_bytes() / problem.nrhs / order;
}

/// Whether the members of a batch in host memory pass through a device together.
constexpr bool offloads_batch(const Problem& problem, OffloadMin offload_min) {
  const auto least = static_cast<double>(offload_min.value_or(tuning::offload_min[problem.precision]));
  const auto order = static_cast<double>(std::min(problem.m, problem.n));
  const auto rows = static_cast<double>(problem.m);
  const double elements = rows * static_cast<double>(problem.n);
  const double bytes = (elements + rows * static_cast<double>(problem.nrhs)) * problem.element_bytes();
  if (problem.count < 2 || order <= 0 || bytes > tuning::host_batch_member_bytes) return false;
  if (problem.nrhs < std::min(offload_rule(problem.routine).columns, least == 0 ? 1 : tuning::never)) return false;
  const double side = least * tuning::host_batch_order_factor;
  return order >= least || (order * tuning::host_batch_order_divisor >= least &&
                            elements * static_cast<double>(problem.count) >= side * side);
}

/// The right-hand sides of a solve on the CPU that can be interrupted, at a time.
constexpr int64_t cpu_columns_per_step(int64_t n) {
  const int64_t columns = tuning::cpu_step_multiplies / std::max<int64_t>(1, n * n);
  return std::clamp<int64_t>(columns, tuning::cpu_step_fewest_columns, 1 << 30);
}

/// As many members of a stack as stay in the cache between their copy and their use, and the same for every thread.
constexpr int64_t members_per_step(const Problem& problem, int threads) {
  const int64_t elements = std::max<int64_t>(1, problem.m * (problem.n + problem.nrhs));
  return std::min(problem.count, threads * ceil_div(tuning::cpu_cache_bytes / problem.element_bytes(), elements));
}

/// Whether a host call ends sooner than an interpreter's lock changes hands, so that it also costs little to repeat.
constexpr bool is_brief(int64_t elements) { return elements <= tuning::most_elements_with_gil; }

/// Whether plain loops find the gradient of a solve's matrices sooner than a framework's product.
constexpr bool forms_gradient(int64_t elements, int64_t columns, bool on_host) {
  const int64_t most = on_host ? tuning::cpu_gradient_multiplies : tuning::gradient_multiplies;
  return columns <= tuning::gradient_most_columns && elements <= most / columns;
}

/// Whether ranks factor a matrix sooner in a copy with wider blocks.
constexpr bool has_too_narrow_blocks(int64_t m, int64_t n, int64_t nb) {
  return nb < tuning::mpi_narrowest_block && std::min(m, n) >= tuning::mpi_redistribute_min;
}

/// Whether libgetrf is faster than cuSOLVER and cuBLAS on matrices that are on the device.
constexpr bool beats_vendor(const Problem& problem, OffloadMin offload_min) {
  const int64_t order = std::min(problem.m, problem.n);
  if (offload_min) return order >= std::max<int64_t>(1, *offload_min);
  return order > tuning::preload_tiny_order || order * problem.count >= tuning::preload_tiny_columns;
}

/// A caller with routines of its own leaves a GPU that is not running alone, until the problems that it would have
/// offloaded pay for starting it. This adds one to their `elements`.
inline bool pays_for_starting(const Problem& problem, std::atomic<int64_t>& elements) {
  constexpr int64_t enough = tuning::preload_start_elements;
  return elements >= enough || (elements += problem.m * problem.n) >= enough;
}

}  // namespace getrf::runtime
