#pragma once

#include <getrf/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "lu/options.hpp"

namespace getrf::runtime {

/// What the environment variables and a handle's setters decide.
struct Settings {
  getrf_backend backend = GETRF_BACKEND_AUTO;
  std::vector<int> devices;  ///< the physical device of each logical one; empty for all of them
  lu::PanelPlace panel = lu::PanelPlace::automatic;
  int64_t nb = 0;                      ///< 0 leaves it to the tuning table
  int64_t max_device_memory = 0;       ///< 0 for no cap
  std::optional<int64_t> offload_min;  ///< empty leaves it to the tuning table
  bool log = false;
  std::string trace;
  std::function<void(double)> progress;

  // Only tests and the benchmark set these.
  Backend* backend_override = nullptr;  ///< stands in for CUDA; call getrf_release before destroying it
  LeafKind leaf = LeafKind::best;
  bool peer_copies = true;
  int64_t piece_bytes = lu::Options{}.piece_bytes;

  [[nodiscard]] lu::Options options(Pivoting pivoting) const {
    return {.panel = panel,
            .nb = nb,
            .pivoting = pivoting,
            .leaf = leaf,
            .peer_copies = peer_copies,
            .max_device_memory = max_device_memory,
            .progress = progress,
            .piece_bytes = piece_bytes};
  }
};

}  // namespace getrf::runtime
