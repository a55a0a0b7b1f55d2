#pragma once

#include <cstdint>

// Square matrices without padding on the current device, in double or double complex. Both calls wait.
namespace getrf::benchmark {

enum class Spectrum : uint8_t {
  geometric,  ///< the singular values fall evenly on a logarithmic scale
  one_small   ///< all but one are 1
};

/// Writes a dense circulant with singular values from 1 to 1 / condition. Its eigenvalues have random phases.
template <class T>
void fill_conditioned(T* a, int64_t n, double condition, Spectrum spectrum);

/// |b - A x| / (|A| |x|) in the infinity norm, summed with compensation. NaN if there is one.
template <class T>
double backward_error(const T* a, int64_t n, const T* x, const T* b);

}  // namespace getrf::benchmark
