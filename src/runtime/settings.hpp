#pragma once

#include <getrf/types.h>

#include <optional>
#include <string>
#include <vector>

#include "lu/options.hpp"

namespace getrf::runtime {

/// What the environment variables and a handle's setters decide.
struct Settings : lu::Options {
  /// Throws GETRF_ERROR_SETTING if the settings contradict each other.
  [[nodiscard]] lu::Options options() const;

  getrf_backend backend = GETRF_BACKEND_AUTO;
  std::vector<int> devices;            ///< the physical device of each logical one; empty for all of them
  std::optional<int64_t> offload_min;  ///< empty leaves it to the tuning table
  bool log = false;
  std::string trace;

  /// Stands in for CUDA in tests and the benchmark. Call getrf_release before destroying it.
  Backend* backend_override = nullptr;
};

}  // namespace getrf::runtime
