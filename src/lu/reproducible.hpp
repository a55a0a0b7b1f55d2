// What Options::reproducible fixes besides the order of each sum.
#pragma once

#include <string>

#include "backend/error.hpp"
#include "lu/factor/steps.hpp"

namespace getrf::lu {

/// Throws, for a setting or circumstance with which the bits would differ.
[[noreturn]] inline void refuse_as_not_reproducible(const std::string& what) {
  throw Error(GETRF_ERROR_SETTING, "GETRF_REPRODUCIBLE=1 cannot keep the same bits with " + what);
}

/// Equal for two devices that give the same bits. The three sizes decide how wide a panel's leaves are.
constexpr int64_t model_of(const DeviceProperties& device) {
  const int64_t kind = 4 * device.generation + (device.slow_double ? 2 : 0) + (device.has_int8_gemm ? 1 : 0);
  return kind << 48 | int64_t{device.multiprocessors} << 32 | int64_t{device.largest_cluster} << 24 |
         device.shared_bytes;
}

/// The width of the block columns of a reproducible factorization or solve, on one device as on several.
template <class T>
int64_t reproducible_nb(const Options& options, int64_t m, int64_t n) {
  return options.nb > 0 ? options.nb : suggested_nb<T>(m, n);
}

/// The options for a matrix that the caller has dealt out `nb` columns at a time, even if to one device.
inline Options with_callers_nb(Options options, int64_t nb) {
  if (!options.reproducible) return options;
  if (options.nb > 0 && options.nb != nb) {
    refuse_as_not_reproducible("GETRF_NB=" + std::to_string(options.nb) + " and the argument nb=" + std::to_string(nb));
  }
  options.nb = nb;
  return options;
}

}  // namespace getrf::lu
