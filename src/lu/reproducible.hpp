// What Options::reproducible fixes besides the order of each sum.
#pragma once

#include "lu/factor/steps.hpp"

namespace getrf::lu {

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

}  // namespace getrf::lu
