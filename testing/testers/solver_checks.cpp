#include "testing/testers/solver_checks.hpp"

#include <fmt/core.h>

#include <atomic>
#include <memory>

#include "testing/testers/measures.hpp"

namespace getrf::testers {
namespace {

/// A X, by columns.
template <class T>
std::vector<ProductEntry> extended_product(const Source<T>& a, Matrix<T> x) {
  constexpr int64_t width = 256;
  std::vector<ProductEntry> product(a.m * x.n);
  std::vector<T> rows(a.m * std::min(width, a.n));
  for (int64_t first = 0; first < a.n && x.n > 0; first += width) {
    const int64_t count = std::min(width, a.n - first);
    for_each_column(a, first, count, [&](int64_t j, std::span<const Wide<T>> column) {
      for (int64_t i = 0; i < a.m; ++i) rows[i * count + j - first] = static_cast<T>(column[i]);
    });
#pragma omp parallel for num_threads(threads_for(a.m))
    for (int64_t i = 0; i < a.m; ++i) {
      for (int64_t k = 0; k < x.n; ++k) {
        ProductEntry sum = product[i + k * a.m];
        for (int64_t j = 0; j < count; ++j) sum.add(rows[i * count + j], x(first + j, k));
        product[i + k * a.m] = sum;
      }
    }
  }
  return product;
}

template <class T>
double infinity_norm(const Source<T>& a) {
  SharedSum<double> sums(a.m, a.n);
  for_each_column(a, 0, a.n, [&](int64_t, std::span<const Wide<T>> column) {
    double* const mine = sums.mine();
    for (int64_t i = 0; i < a.m; ++i) mine[i] += std::abs(column[i]);
  });
  return largest(sums.total());
}

/// Of each column.
template <class T>
std::vector<BackwardErrors> errors_of_columns(const Source<T>& a, const Solution<T>& solution) {
  const Matrix<T> x = solution.x;
  const std::vector<ProductEntry> product = extended_product(a, x);
  const double norm_of_a = infinity_norm(a);
  const long double floor = static_cast<long double>(a.n + 1) * std::numeric_limits<Real<T>>::min();
  std::vector<BackwardErrors> errors(x.n);
  for_each_column(solution.b, 0, x.n, [&](int64_t k, std::span<const Wide<T>> b) {
    errors[k] = backward_errors(norm_of_a, std::span(x.column(k), x.m), std::span(product).subspan(k * a.m), b, floor);
  });
  return errors;
}

double worst_of(const std::vector<BackwardErrors>& columns, double BackwardErrors::*measure) {
  double worst = 0;
  for (const BackwardErrors& errors : columns) worst = worse(worst, errors.*measure);
  return worst;
}

template <class T>
Source<T> equilibrated(const Source<T>& a, const Report<T>& report) {
  return {a.m, a.n, [&](int64_t j, std::span<Wide<T>> column) {
            a.write_column(j, column);
            for (int64_t i = 0; i < a.m; ++i) {
              column[i] =
                  Wide<T>(static_cast<T>(column[i])) * double{report.row_scales[i]} * double{report.column_scales[j]};
            }
          }};
}

template <class T>
bool is_unchanged(const Source<T>& a, Matrix<T> stored) {
  std::atomic<bool> same = true;
  for_each_column(a, 0, a.n, [&](int64_t j, std::span<const Wide<T>> column) {
    const auto is_same = [](Wide<T> entry, T found) { return entry == Wide<T>(found); };
    if (!std::equal(column.begin(), column.end(), stored.column(j), is_same)) same = false;
  });
  return same;
}

}  // namespace

template <class T>
Source<T> right_sides_for(const Source<T>& a, const Source<T>& x) {
  std::vector<T> entries(x.m * x.n);
  const Matrix<T> stored{entries.data(), x.m, x.n, x.m};
  fill(x, stored);
  const auto product = std::make_shared<const std::vector<ProductEntry>>(extended_product(a, stored));
  return {a.m, x.n, [product](int64_t k, std::span<Wide<T>> column) {
            for (size_t i = 0; i < column.size(); ++i) {
              const ProductEntry& entry = (*product)[i + k * column.size()];
              column[i] = static_cast<double>(entry.value.real());
              if constexpr (is_complex<T>) column[i].imag(static_cast<double>(entry.value.imag()));
            }
          }};
}

template <class T>
std::vector<double> forward_errors(const Solution<T>& solution) {
  std::vector<double> errors(solution.x.n);
  for_each_column(solution.exact, 0, solution.x.n, [&](int64_t k, std::span<const Wide<T>> exact) {
    double error = 0;
    double size = 0;
    for (int64_t i = 0; i < solution.x.m; ++i) {
      error = worse(error, std::abs(Wide<T>(solution.x(i, k)) - exact[i]));
      size = worse(size, std::abs(solution.x(i, k)));
    }
    errors[k] = relative(error, size);
  });
  return errors;
}

template <class T>
Verdict check_gesvx(const Source<T>& a, const Factors<T>& factors, Check check, double tolerance) {
  const Report<T>& report = factors.report;
  const Verdict of_factors =
      check_factors<T>(equilibrated(a, report), {factors.lu, factors.pivots, factors.info, {}}, check, tolerance);
  if (!of_factors.ok) return {of_factors.error, false, "the factors are wrong, and the error is theirs"};
  if (factors.info != 0) return of_factors;

  const std::vector<BackwardErrors> backward = errors_of_columns(a, *factors.solution);
  const std::vector<double> forward = forward_errors(*factors.solution);
  const double limit = tolerance * unit_roundoff<T>;
  const double error = worst_of(backward, &BackwardErrors::componentwise);
  for (size_t k = 0; k < forward.size(); ++k) {
    const auto fail = [&](const char* cause) { return Verdict{error, false, fmt::format("column {}: {}", k, cause)}; };
    const double measured = backward[k].componentwise;
    // Refinement need not converge on a matrix that is singular to working precision.
    const bool excused = report.rcond < unit_roundoff<T> && backward[k].normwise < limit * std::sqrt(a.n);
    if (!(measured < limit || excused)) return fail("the backward error is too large");
    // The 2 leaves room for another magnitude of complex numbers.
    if (!(measured < 2 * report.berr[k] + limit && report.berr[k] < 2 * measured + limit))
      return fail("berr is not the backward error");
    if (!(std::min(forward[k], 1.0) <= report.ferr[k])) return fail("ferr does not cover the error");
  }
  return {error, true, ""};
}

template <class T>
Verdict check_mixed(const Source<T>& a, const Factors<T>& factors, Check check, double tolerance) {
  if (factors.info != 0) return check_factors(a, factors, check, tolerance);
  const double error = worst_of(errors_of_columns(a, *factors.solution), &BackwardErrors::normwise);
  if (factors.report.iter < 0) {
    const Verdict verdict = check_factors(a, factors, check, tolerance);
    return {error, verdict.ok, verdict.note};
  }
  if (!is_unchanged(a, factors.lu)) return {error, false, "A has changed, although iter is not negative"};
  if (!row_order(factors.pivots, a.m)) return {error, false, "a pivot is out of range"};
  // At the smallest orders, rounding in the solver's own residual is as large as LAPACK's limit.
  const double limit = std::max(std::sqrt(static_cast<double>(a.n)), 4.0) * unit_roundoff<T>;
  return {error, error < limit * tolerance / default_tolerance, ""};
}

#define INSTANTIATE(T)                                                              \
  template Source<T> right_sides_for(const Source<T>&, const Source<T>&);           \
  template std::vector<double> forward_errors(const Solution<T>&);                  \
  template Verdict check_gesvx(const Source<T>&, const Factors<T>&, Check, double); \
  template Verdict check_mixed(const Source<T>&, const Factors<T>&, Check, double);
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
