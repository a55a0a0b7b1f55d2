#pragma once

#include <getrf/types.h>

#include <string>
#include <vector>

#include "lu/options.hpp"
#include "runtime/size_rules.hpp"

namespace getrf::runtime {

/// What carries panels and rows of X between MPI ranks.
enum class Link { automatic, nccl, mpi };

/// What the environment variables and a handle's setters decide. A call's Plan resolves them.
struct Settings : lu::Options {
  /// Whether a call that lacks memory or a working GPU may take another way, which gives other bits.
  [[nodiscard]] bool allows_fallback() const { return !reproducible; }
  /// For the size rules.
  [[nodiscard]] OffloadMin least_offloaded() const { return allows_fallback() ? offload_min : 0; }

  getrf_backend backend = GETRF_BACKEND_AUTO;
  std::vector<int> devices;  ///< the physical device of each logical one; empty for all of them
  OffloadMin offload_min;
  getrf_workspace workspace = GETRF_WORKSPACE_PREFERRED;  ///< what the queries give
  Link link = Link::automatic;
  bool log = false;
  std::string trace;

  /// Stands in for CUDA in tests and the benchmark. Call getrf_release before destroying it.
  Backend* backend_override = nullptr;
};

}  // namespace getrf::runtime
