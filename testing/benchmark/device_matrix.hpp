#pragma once

#include <getrf/types.h>

#include <complex>
#include <cstdint>
#include <vector>

// The benchmark's random matrix, made and checked on the current device without a second copy.
namespace getrf::benchmark {

/// Block column j, nb wide, lies in parts[j mod count]. An ordinary matrix is one part.
template <class T>
struct DeviceMatrix {
  T* parts[GETRF_MAX_DEVICES] = {};  // NOLINT(*-avoid-c-arrays): kernels cannot index a std::array
  int64_t count = 1;
  int64_t nb = 1;
  int64_t m = 0;
  int64_t n = 0;
  int64_t ld = 1;
};

/// Writes the random matrix, uniform in (0, 1), and waits for the end.
template <class T>
void fill_random(const DeviceMatrix<T>& a);

/// Writes random integers from -4 to 4, whose products are exact, and waits for the end.
template <class T>
void fill_integers(const DeviceMatrix<T>& a);

/// Serves real matrices too, with imaginary parts of zero.
using Vector = std::vector<std::complex<double>>;

enum class Operand : uint8_t {
  original,    ///< what fill_random wrote, made again from its seed
  transposed,  ///< the transpose of that, for a square matrix
  held,        ///< what the matrix now holds
  magnitudes,  ///< the moduli of that
  lower,       ///< L of the factors that the matrix now holds
  upper
};

/// The operand times x, summed with compensation so that the error of a check is the factors' and not its own.
template <class T>
Vector multiply(Operand operand, const DeviceMatrix<T>& a, const Vector& x);

}  // namespace getrf::benchmark
