// Times cusolverDnXgetrf and cusolverDnXgetrs. It links no libgetrf: run it by itself, and again under getrf-run.
#include <fmt/core.h>

#include <iostream>

#include "testing/benchmark/device_matrix.hpp"
#include "testing/benchmark/race.hpp"
#include "testing/benchmark/square_cases.hpp"
#include "testing/testers/cusolver_lu.hpp"
#include "testing/testers/measures.hpp"

namespace getrf::benchmark {
namespace {

template <class T>
void time_case(char precision, int64_t n) {
  constexpr int runs = 9;
  const std::shared_ptr<T> memory = testers::cuda_array<T>(n * (n + 1));
  const DeviceMatrix<T> a{.parts = {memory.get()}, .m = n, .n = n, .ld = n};
  const DeviceMatrix<T> b{.parts = {memory.get() + n * n}, .m = n, .n = 1, .ld = n};
  testers::CusolverLu<T> lu({a.parts[0], n, n, n});
  const double factor_ms = median_ms([&] { fill_random(a); }, [&] { lu.enqueue_factor(); }, runs);
  const double solve_ms = median_ms([&] { fill_random(b); },
                                    [&] {
                                      lu.enqueue_solve({b.parts[0], n, 1, n}, 'N');
                                    },
                                    runs);

  const auto probe = testers::gaussian_columns<testers::Wide<T>>(n, 1, testers::Seed::probe);
  const Vector v(probe.begin(), probe.end());
  const double error =
      testers::probe_error(testers::row_order(lu.pivots(), n).value(), multiply(Operand::original, a, v),
                           multiply(Operand::lower, a, multiply(Operand::upper, a, v)));
  std::cout << fmt::format("{:>4} {:>6} {:>9.3f} {:>9.3f} {:>9.3f}\n", precision, n, factor_ms, solve_ms,
                           error / (static_cast<double>(n) * testers::unit_roundoff<T>));
}

}  // namespace
}  // namespace getrf::benchmark

int main(int argc, char** argv) {
  using namespace getrf::benchmark;
  return run_square_cases(argc, argv, "type      n  getrf_ms  getrs_ms  residual\n",
                          []<class T>(T, char precision, int64_t n) { time_case<T>(precision, n); });
}
