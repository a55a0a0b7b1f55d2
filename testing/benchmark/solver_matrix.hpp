#pragma once

#include <cstdint>

// Square matrices without padding on the current device, in double or double complex. The call waits.
namespace getrf::benchmark {

enum class Spectrum : uint8_t {
  geometric,  ///< the singular values fall evenly on a logarithmic scale
  one_small   ///< all but one are 1
};

/// Writes a dense circulant with singular values from 1 to 1 / condition. Its eigenvalues have random phases.
template <class T>
void fill_conditioned(T* a, int64_t n, double condition, Spectrum spectrum);

}  // namespace getrf::benchmark
