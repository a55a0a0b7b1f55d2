#pragma once

#include <functional>

#include "lu/device_group.hpp"
#include "lu/workspace.hpp"

namespace getrf::runtime {

/// Algorithms in a row, which return LAPACK's info. It runs on a counting workspace first, and then on memory.
using Work = std::function<int64_t(lu::DeviceGroup&, lu::Workspace&)>;

/// The workspaces in which a piece of work can run. Any size from the least to the preferred will do, and more is
/// faster. The two differ only for integer products and shared panels.
class WorkspaceSizes {
 public:
  WorkspaceSizes(lu::DeviceGroup& group, const Work& work) : group_(group), work_(work), modest_(count(0)) {}

  [[nodiscard]] lu::Workspace least() const { return with_spare(-tuning::never / 2); }
  [[nodiscard]] lu::Workspace preferred() const { return with_spare(tuning::never / 2); }
  /// Between those two. It has just enough for integer products to beat native ones.
  [[nodiscard]] const lu::Workspace& modest() const { return modest_; }

  /// The fastest that takes at most these bytes on each device, or else the least.
  [[nodiscard]] lu::Workspace within(int64_t bytes) const {
    const int64_t modest = modest_.peak_on_a_device();
    // Algorithms round their pieces, and may not have used all that they were allowed.
    for (int64_t less = 0; less < bytes + tuning::integer_needed_bytes && bytes > 0 && modest_.wants_spare;) {
      lu::Workspace sizes = count(bytes - modest - less);
      if (sizes.peak_on_a_device() <= bytes) return sizes;
      less = 2 * less + sizes.peak_on_a_device() - bytes;
    }
    return least();
  }

 private:
  [[nodiscard]] lu::Workspace with_spare(int64_t spare) const { return modest_.wants_spare ? count(spare) : modest_; }

  [[nodiscard]] lu::Workspace count(int64_t spare) const {
    lu::Workspace sizes;
    sizes.spare = spare;
    work_(group_, sizes);
    return sizes;
  }

  lu::DeviceGroup& group_;
  const Work& work_;
  lu::Workspace modest_;
};

}  // namespace getrf::runtime
