#include "testing/testers/check.hpp"

#include <fmt/core.h>

#include <limits>

#include "testing/testers/measures.hpp"
#include "testing/testers/pivots.hpp"
#include "testing/testers/residuals.hpp"

namespace getrf::testers {
namespace {

template <class T>
int64_t first_zero_pivot(Matrix<T> lu) {
  for (int64_t i = 0; i < std::min(lu.m, lu.n); ++i) {
    if (lu(i, i) == T(0)) return i + 1;
  }
  return 0;
}

template <class T>
bool multipliers_are_bounded(Matrix<T> lu) {
  const int64_t k = std::min(lu.m, lu.n);
  int64_t too_large = 0;
#pragma omp parallel for num_threads(threads_for(k)) schedule(static, 1) reduction(+ : too_large)
  for (int64_t j = 0; j < k; ++j) {
    too_large += std::count_if(lu.column(j) + j + 1, lu.column(j) + lu.m, is_too_large_for_l<T>);
  }
  return too_large == 0;
}

Verdict judge_solution(double error, int64_t n, const Findings& of_factors, double limit) {
  if (const Verdict factors = judge(of_factors, limit); !factors.ok)
    return {error, false, fmt::format("the factors are wrong, with an error of {:.2e}", factors.error)};
  // In single precision, at N in the thousands, any x at all has an error below the limit itself.
  if (error * std::sqrt(static_cast<double>(n)) < limit) return {error, true, ""};
  return {error, false, "the factors are right, but the solution is not"};
}

}  // namespace

Verdict judge(const Findings& found, double limit) {
  const double error = found.error.value_or(found.probe);
  const std::string note = found.error ? "" : "there is no system to solve, so the error is max|PAv-L(Uv)|/(N*max|Av|)";
  if (std::isnan(error) || error >= limit) return {error, false, note};
  if (std::isnan(found.probe) || found.probe >= limit)
    return {error, false, fmt::format("max|PAv-L(Uv)|/(N*max|Av|) is {:.2e}", found.probe)};
  if (found.first_zero != found.info)
    return {error, false, fmt::format("info is {}, but the diagonal of U calls for {}", found.info, found.first_zero)};
  if (!found.multipliers_bounded) return {error, false, "a pivot is not the largest of its column"};
  return {error, true, note};
}

template <class T>
Verdict check_factors(const Source<T>& a, const Factors<T>& factors, Check check, double tolerance) {
  if (a.m == 0 || a.n == 0) return {0, factors.info == 0, ""};
  auto order = row_order(factors.pivots, a.m);
  if (!order) return {std::numeric_limits<double>::quiet_NaN(), false, "a pivot is out of range"};

  const Residuals<T> residuals(a, factors.lu, std::move(*order));
  Findings found{{},
                 residuals.probe(),
                 factors.info,
                 first_zero_pivot(factors.lu),
                 factors.pivots.empty() || multipliers_are_bounded(factors.lu)};
  if (check == Check::factorization) found.error = residuals.factorization();
  const double limit = tolerance * unit_roundoff<T>;
  if (check == Check::componentwise) {
    // Rounding errors add up like a random walk.
    found.error = residuals.componentwise();
    return judge(found, limit * std::sqrt(static_cast<double>(std::min(a.m, a.n))));
  }
  if (factors.x().n > 0 && factors.info == 0)
    return judge_solution(residuals.solution(factors.solution->b, factors.x()), a.n, found, limit);
  if (check != Check::factorization && a.m == a.n) found.error = residuals.solve();
  return judge(found, limit);
}

#define INSTANTIATE(T) template Verdict check_factors(const Source<T>&, const Factors<T>&, Check, double);
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
