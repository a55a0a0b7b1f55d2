#pragma once

#include <numeric>

#include "host_problem.hpp"
#include "testing/support/shuffled_backend.hpp"

namespace getrf::testing {

/// Simulated devices with a team on all of them.
struct Machine {
  Machine(int devices, std::uint64_t seed, const ShuffledSettings& settings = {})
      : backend(devices, seed, settings), team(backend, first(devices)) {}

  HostResult factor(const HostProblem& p) { return testing::factor(team, p); }

  static std::vector<int> first(int count) {
    std::vector<int> devices(count);
    std::iota(devices.begin(), devices.end(), 0);
    return devices;
  }

  ShuffledBackend backend;
  lu::DeviceGroup team;
};

}  // namespace getrf::testing
