#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "testing/testers/pivots.hpp"
#include "testing/testers/random.hpp"
#include "testing/testers/scalar.hpp"
#include "testing/testers/verdict.hpp"

// The measures by which all tests, testers and benchmarks judge factors and solutions. They see only vectors, so
// whoever holds a matrix supplies its products. A NaN or an infinity gives an error that is below no limit.
namespace getrf::testers {

/// As in LAPACK's solvers, the infinity norm takes |re| + |im| of a complex entry.
enum class Norm : uint8_t { one, two, infinity };

/// In extended precision, where no square of a double overflows or underflows.
template <class Values>
long double norm(Norm kind, const Values& values) {
  long double result = 0;
  for (const auto value : values) {
    const long double re = std::real(value);
    const long double im = std::imag(value);
    if (kind == Norm::infinity) {
      result = worse(result, std::abs(re) + std::abs(im));
    } else {
      result += kind == Norm::two ? re * re + im * im : std::sqrt(re * re + im * im);
    }
  }
  return kind == Norm::two ? std::sqrt(result) : result;
}

template <class Values>
double largest(const Values& values) {
  return static_cast<double>(norm(Norm::infinity, values));
}

/// An exact result has no error, even where its size is 0.
inline double relative(long double error, long double size) {
  if (!std::isfinite(size)) return std::numeric_limits<double>::quiet_NaN();
  return error == 0 ? 0 : static_cast<double>(error / size);
}

/// Side by side.
template <class W>
std::vector<W> gaussian_columns(int64_t m, int64_t n, Seed seed) {
  std::vector<W> columns(m * n);
  for (int64_t k = 0; k < m * n; ++k) {
    const RandomColumn random(seed, k / m);
    columns[k] = random.normal(k % m);
    if constexpr (is_complex<W>) columns[k].imag(random.normal(k % m, 1));
  }
  return columns;
}

/// max|P A V - L (U V)| / max|A V|, from those products with a few columns V. See row_order for P.
template <class W>
double probe_error(std::span<const int64_t> order, const std::vector<W>& av, std::vector<W> luv) {
  for (size_t first = 0; first < av.size(); first += order.size()) {
    for (size_t i = 0; i < order.size(); ++i) luv[first + i] -= av[first + order[i]];
  }
  return relative(norm(Norm::infinity, luv), norm(Norm::infinity, av));
}

/// |A x - b| / (|A| |x|), for one column. The residual replaces the product A x.
template <class Product, class X, class B>
double normwise_error(Norm kind, long double norm_of_a, const X& x, Product&& ax, const B& b) {
  for (size_t i = 0; i < ax.size(); ++i) ax[i] -= b[i];
  return relative(norm(kind, ax), norm_of_a * norm(kind, x));
}

/// For |A x - b| / (N |A| |x|) in the Frobenius norm. In single precision, with N in the thousands, any x at all would
/// be below the limit of the factors itself.
inline double limit_of_solution(double limit, int64_t n) { return limit / std::sqrt(static_cast<double>(n)); }

/// An entry of a product, in extended precision, with the sizes of each part's terms. Floating point keeps the error of
/// a part to a multiple of u times its own terms.
struct ProductEntry {
  std::complex<long double> value;
  long double real_terms = 0;
  long double imaginary_terms = 0;

  template <class T>
  void add(T a, T x) {
    const auto term = [](long double left, long double right, long double& terms) {
      terms += std::abs(left * right);
      return left * right;
    };
    value += term(std::real(a), std::real(x), real_terms);
    if constexpr (is_complex<T>) {
      value += std::complex(-term(a.imag(), x.imag(), real_terms),
                            term(a.real(), x.imag(), imaginary_terms) + term(a.imag(), x.real(), imaginary_terms));
    }
  }

  // Of an entry that should be 0, against its terms. `floor` allows for terms that underflow.
  [[nodiscard]] double error(long double floor) const {
    return relative(std::abs(value.real()) + std::abs(value.imag()), real_terms + imaginary_terms + floor);
  }
  [[nodiscard]] double error_of_worse_part(long double floor) const {
    return worse(relative(std::abs(value.real()), real_terms + floor),
                 relative(std::abs(value.imag()), imaginary_terms + floor));
  }
};

/// Of one column of a solution.
struct BackwardErrors {
  double normwise = 0;       ///< in the infinity norm
  double componentwise = 0;  ///< the largest |A x - b| / (|A| |x| + |b|)
  double of_parts = 0;       ///< the same, with each part of a complex entry on its own
};

template <class W, class X>
BackwardErrors backward_errors(double norm_of_a, const X& x, std::span<const ProductEntry> ax, std::span<const W> b,
                               long double floor = 0) {
  BackwardErrors errors;
  std::vector<std::complex<long double>> product;
  for (size_t i = 0; i < b.size(); ++i) {
    ProductEntry residual = ax[i];
    product.push_back(residual.value);
    residual.add(b[i], W(-1));
    errors.componentwise = worse(errors.componentwise, residual.error(floor));
    errors.of_parts = worse(errors.of_parts, residual.error_of_worse_part(floor));
  }
  errors.normwise = normwise_error(Norm::infinity, norm_of_a, x, product, b);
  return errors;
}

}  // namespace getrf::testers
