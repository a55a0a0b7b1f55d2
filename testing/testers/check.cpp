#include "testing/testers/check.hpp"

#include <limits>

#include "testing/testers/residuals.hpp"

namespace getrf::testers {

template <class T>
Verdict check_factors(const Source<T>& a, const Factors<T>& factors, Check check, double tolerance) {
  if (a.m == 0 || a.n == 0) return {0, factors.info == 0, ""};
  auto order = row_order(factors.pivots, a.m);
  if (!order) return {std::numeric_limits<double>::quiet_NaN(), false, "a pivot is out of range"};

  const Residuals<T> residuals(ScaledSource<T>(a), {factors.lu}, std::move(*order));
  const auto judge = [&](std::optional<double> error, double limit) {
    return residuals.judge(error, limit, factors.info, !factors.pivots.empty());
  };
  const double limit = tolerance * unit_roundoff<T>;
  // Rounding errors add up like a random walk.
  if (check == Check::componentwise) return judge(residuals.componentwise(), limit * std::sqrt(std::min(a.m, a.n)));
  const auto in_full = check == Check::factorization ? std::optional(residuals.factorization()) : std::nullopt;
  const Matrix<T> x = factors.x();
  if (x.n == 0 || factors.info != 0) return judge(in_full || a.m != a.n ? in_full : residuals.solve(), limit);

  std::vector<Wide<T>> wide_x(x.m * x.n);
  std::vector<Wide<T>> b(x.m * x.n);
  for_each_column(factors.solution->b, 0, x.n, [&](int64_t j, std::span<const Wide<T>> column) {
    std::copy_n(x.column(j), x.m, &wide_x[j * x.m]);
    std::ranges::copy(column, &b[j * x.m]);
  });
  const double error = residuals.a.solution_error(std::move(wide_x), std::move(b));
  return judge_solution(error, a.n, limit, judge(in_full, limit));
}

#define INSTANTIATE(T) template Verdict check_factors(const Source<T>&, const Factors<T>&, Check, double);
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
