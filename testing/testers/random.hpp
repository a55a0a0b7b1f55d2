#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/common/host_device.hpp"

namespace getrf::testers {

/// Each use of random numbers has its own seed: a right-hand side drawn like the matrix would be its first column.
enum class Seed : uint8_t { matrix, right_side, probe, spectrum, left_basis, right_basis };

/// Output number `counter` of SplitMix64.
GETRF_HOST_DEVICE uint64_t mix(uint64_t key, int64_t counter) {
  uint64_t bits = key + (static_cast<uint64_t>(counter) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// Column j of an endless random matrix, whose entries can be had in any order, on the host or on a GPU.
class RandomColumn {
 public:
  GETRF_HOST_DEVICE RandomColumn(Seed seed, int64_t j) : key_(mix(mix(0, static_cast<int64_t>(seed)), j)) {}

  /// Uniform in (0, 1). Part 0 is the real part of the entry and part 1 the imaginary.
  [[nodiscard]] GETRF_HOST_DEVICE double uniform(int64_t i, int part = 0) const {
    return (static_cast<double>(static_cast<int64_t>(mix(key_, 2 * i + part) >> 12U)) + 0.5) * 0x1p-52;
  }

  /// Standard normal, by the Box-Muller transform.
  [[nodiscard]] double normal(int64_t i, int part = 0) const {
    const double angle = 2 * std::numbers::pi * uniform(i, 1);
    return std::sqrt(-2 * std::log(uniform(i, 0))) * (part == 0 ? std::cos(angle) : std::sin(angle));
  }

 private:
  uint64_t key_;
};

}  // namespace getrf::testers
