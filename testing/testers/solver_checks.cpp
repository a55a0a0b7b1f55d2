#include "testing/testers/solver_checks.hpp"

#include <fmt/core.h>

#include <atomic>
#include <memory>

#include "testing/testers/measures.hpp"
#include "testing/testers/pivots.hpp"

namespace getrf::testers {
namespace {

/// An entry of A X, and of |A| |X|. As in LAPACK's solvers, a complex magnitude is |re| + |im|.
struct ProductEntry {
  long double re = 0;
  long double im = 0;
  long double size = 0;
};

template <class T>
ProductEntry add_dot_product(ProductEntry sum, std::span<const T> row, const T* x) {
  for (size_t j = 0; j < row.size(); ++j) {
    const long double re = std::real(row[j]);
    const long double im = std::imag(row[j]);
    if constexpr (is_complex<T>) {
      sum.re += re * x[j].real() - im * x[j].imag();
      sum.im += re * x[j].imag() + im * x[j].real();
    } else {
      sum.re += re * x[j];
    }
    sum.size += (std::abs(re) + std::abs(im)) * pivot_measure(x[j]);
  }
  return sum;
}

/// By columns.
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
      const auto row = std::span<const T>(rows).subspan(i * count, count);
      for (int64_t k = 0; k < x.n; ++k) product[i + k * a.m] = add_dot_product(product[i + k * a.m], row, &x(first, k));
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

/// Of each column of a solution.
struct BackwardErrors {
  std::vector<double> componentwise;  ///< the largest |r| / (|A| |x| + |b|)
  std::vector<double> normwise;       ///< |r| / (|A| |x|), in the infinity norm
};

template <class T>
BackwardErrors backward_errors(const Source<T>& a, const Solution<T>& solution) {
  const Matrix<T> x = solution.x;
  const std::vector<ProductEntry> product = extended_product(a, x);
  const double norm = infinity_norm(a);
  // What products that underflow can lose.
  const long double floor = static_cast<long double>(a.n + 1) * std::numeric_limits<Real<T>>::min();
  BackwardErrors errors{std::vector<double>(x.n), std::vector<double>(x.n)};
  for_each_column(solution.b, 0, x.n, [&](int64_t k, std::span<const Wide<T>> b) {
    double x_norm = 0;
    for (int64_t i = 0; i < a.n; ++i) x_norm = worse(x_norm, pivot_measure(x(i, k)));
    for (int64_t i = 0; i < a.m; ++i) {
      const auto [re, im, size] = product[i + k * a.m];
      const long double residual = std::abs(std::real(b[i]) - re) + std::abs(std::imag(b[i]) - im);
      if (residual == 0) continue;
      errors.componentwise[k] =
          worse(errors.componentwise[k], static_cast<double>(residual / (size + pivot_measure(b[i]) + floor)));
      errors.normwise[k] = worse(errors.normwise[k], static_cast<double>(residual / norm / x_norm));
    }
  });
  return errors;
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
              column[i] = static_cast<double>(entry.re);
              if constexpr (is_complex<T>) column[i].imag(static_cast<double>(entry.im));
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
    errors[k] = relative(error, size, 1);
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

  const auto [componentwise, normwise] = backward_errors(a, *factors.solution);
  const std::vector<double> forward = forward_errors(*factors.solution);
  const double limit = tolerance * unit_roundoff<T>;
  const double error = largest(componentwise);
  for (size_t k = 0; k < forward.size(); ++k) {
    const auto fail = [&](const char* cause) { return Verdict{error, false, fmt::format("column {}: {}", k, cause)}; };
    const double measured = componentwise[k];
    // Refinement need not converge on a matrix that is singular to working precision.
    const bool excused = report.rcond < unit_roundoff<T> && normwise[k] < limit * std::sqrt(static_cast<double>(a.n));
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
  const double error = largest(backward_errors(a, *factors.solution).normwise);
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
