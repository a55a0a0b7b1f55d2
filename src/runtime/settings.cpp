#include "runtime/settings.hpp"

#include "lu/reproducible.hpp"

namespace getrf::runtime {

lu::Options Settings::options() const {
  if (reproducible) {
    // The CPU's share of the arithmetic would depend on its BLAS, its threads and the call.
    if (panel == lu::PanelPlace::cpu) lu::refuse_as_not_reproducible("GETRF_PANEL=cpu");
    if (panel == lu::PanelPlace::lapack) lu::refuse_as_not_reproducible("GETRF_PANEL=lapack");
    if (offload_min > 0) lu::refuse_as_not_reproducible("GETRF_OFFLOAD_MIN above 0");
  }
  return *static_cast<const lu::Options*>(this);
}

}  // namespace getrf::runtime
