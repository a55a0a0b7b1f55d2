#pragma once

#include <optional>
#include <ostream>
#include <vector>

#include "lu/factor/getrf.hpp"
#include "padded_matrix.hpp"

namespace getrf::testing {

/// A random host matrix, and how to factor it.
struct HostProblem {
  int64_t m = 0;
  int64_t n = 0;
  int64_t padding = 1;
  std::vector<int64_t> zero_columns{};
  bool pinned = false;
  lu::Options options{};

  [[nodiscard]] PaddedMatrix<double> input() const;
  [[nodiscard]] int64_t bytes() const { return m * n * static_cast<int64_t>(sizeof(double)); }
  friend std::ostream& operator<<(std::ostream& out, const HostProblem& p);
};

struct HostResult {
  PaddedMatrix<double> factors;
  std::vector<int64_t> ipiv;
  lu::Outcome outcome{};
  std::optional<getrf_status> failure{};
};

/// Leaves the team idle, whatever happens.
HostResult factor(lu::DeviceGroup& team, const HostProblem& p, const lu::FactorsHook<double>& hook = {});

::testing::AssertionResult is_correct(const HostProblem& p, HostResult result);
::testing::AssertionResult same_bits(HostResult actual, HostResult expected);

}  // namespace getrf::testing
