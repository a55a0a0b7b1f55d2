#include "host_problem.hpp"

#include <algorithm>

namespace getrf::testing {

PaddedMatrix<double> HostProblem::input() const {
  Random random(m * n);
  PaddedMatrix<double> a = random_matrix<double>(random, m, n, padding);
  for (int64_t i = 0; i < std::min(m, n) && options.pivoting == Pivoting::none; ++i) {
    a(i, i) += static_cast<double>(m + n);
  }
  for (const int64_t column : zero_columns) std::fill_n(&a(0, column), m, 0);
  return a;
}

std::ostream& operator<<(std::ostream& out, const HostProblem& p) {
  return out << (p.pinned ? "pinned " : "pageable ") << p.m << " x " << p.n << ", nb " << p.options.nb << ", cap "
             << p.options.max_device_memory << ", pieces of " << p.options.piece_bytes
             << (p.options.panel == lu::PanelPlace::cpu ? ", CPU panels" : "");
}

HostResult factor(lu::DeviceGroup& team, const HostProblem& p, const lu::FactorsHook<double>& hook) {
  HostResult result{p.input(), std::vector<int64_t>(std::min(p.m, p.n))};
  const View<double> storage = result.factors.storage();
  lu::Buffer pinned = lu::Buffer::pinned(team.backend());
  double* memory = storage.data;
  if (p.pinned) {
    memory = reinterpret_cast<double*>(pinned.reserve(storage.bytes().m).data());
    std::copy_n(storage.data, storage.m, memory);
  }
  try {
    team.start_after(nullptr);
    result.outcome = lu::factor_host_matrix(team, result.factors.within(memory), {result.ipiv.data(), sizeof(int64_t)},
                                            p.options, hook);
  } catch (const Error& error) {
    result.failure = error.status();
    try {
      team.synchronize();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is the same failure
    }
  }
  if (p.pinned) std::copy_n(memory, storage.m, storage.data);
  return result;
}

::testing::AssertionResult is_correct(const HostProblem& p, HostResult result) {
  if (result.failure) return ::testing::AssertionFailure() << "the call failed with " << *result.failure;
  const Pivots pivots{result.ipiv.data(), 0, std::ssize(result.ipiv)};
  const int64_t first_zero = p.zero_columns.empty() ? pivots.count : std::ranges::min(p.zero_columns);
  if (result.outcome.info != (first_zero < pivots.count ? first_zero + 1 : 0)) {
    return ::testing::AssertionFailure() << "info is " << result.outcome.info;
  }
  if (auto intact = result.factors.guards_are_intact(); !intact) return intact;
  for (int64_t& row : result.ipiv) --row;
  return is_lu_of<double>(result.factors.view(), pivots, p.input().view(), p.options.pivoting);
}

::testing::AssertionResult same_bits(HostResult actual, HostResult expected) {
  if (actual.failure) return ::testing::AssertionFailure() << "the call failed with " << *actual.failure;
  if (actual.outcome.info != expected.outcome.info || actual.ipiv != expected.ipiv) {
    return ::testing::AssertionFailure() << "info or the pivots differ";
  }
  return matches<double>(actual.factors.storage(), expected.factors.storage());
}

}  // namespace getrf::testing
