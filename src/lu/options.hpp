#pragma once

#include <functional>
#include <optional>

#include "backend/tuning.hpp"

namespace getrf::lu {

/// In the order of getrf_panel.
enum class PanelPlace { automatic, cpu, gpu, lapack };

/// In the order of getrf_math.
enum class Math { automatic, native, integer };

/// Whether a GPU takes a batch in its kernels for batches, or member by member with the algorithms of the single calls.
enum class BatchPath { faster, kernels, one_by_one };

/// For tests and the benchmark. No public call or variable changes these.
struct Switches {
  LeafKind leaf = LeafKind::best;
  BatchPath batch_path = BatchPath::faster;
  bool guard = true;                          ///< false takes every integer product, however inaccurate
  bool portable_products = false;             ///< integer products run as on a card other than Hopper
  bool one_product = false;                   ///< every step of a lone owner is as tuning::WidthRule describes
  int64_t piece_bytes = tuning::piece_bytes;  ///< lowered, small host matrices stream as large ones do
};

/// Describes a matrix that is a slab of a host matrix, from its diagonal down.
struct SlabOptions {
  bool arrives_late = false;  ///< it is copied from the host while it is factored
  int64_t columns_before = 0;
  int64_t columns_after = 0;
  int64_t product_bytes = 0;  ///< if set, the workspace that integer products take and are planned for
};

/// How the algorithms of one call work.
struct Options {
  PanelPlace panel = PanelPlace::automatic;
  Math math = Math::automatic;
  bool reproducible = false;               ///< the bits depend on the matrix alone, not on the devices or the memory
  bool peer_copies = true;                 ///< false goes through the host even between devices that reach each other
  int64_t nb = 0;                          ///< the width of every panel; 0 takes the widths from the tuning table
  int64_t max_device_memory = 0;           ///< bytes that a call on a host matrix may take on each device; 0 for no cap
  std::function<void(double)> progress{};  ///< if set, told on the calling thread what fraction of the work is done
  Pivoting pivoting = Pivoting::partial;
  /// Set if the owners are ranks that have agreed to share panels: this wide, or for 0 as integer products ask.
  std::optional<int64_t> shared_nb{};
  SlabOptions slab{};
  Switches switches{};
};

}  // namespace getrf::lu
