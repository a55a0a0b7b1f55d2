#include "testing/support/checks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "backend/host/blas.hpp"
#include "testing/support/padded_matrix.hpp"

namespace getrf::testing {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionSuccess;

std::vector<int64_t> rows_from_zero(const Factors& factors) {
  std::vector<int64_t> rows(std::min(factors.lu.m, factors.lu.n));
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = int64_t{factors.ipiv.at(i)} - 1;
  return rows;
}

/// Pivots are chosen by abs(re) + abs(im), under which a complex multiplier's modulus can reach the root of 2.
template <class T>
AssertionResult has_largest_pivots(Input<T> factors, bool complex, double roundoff) {
  const double modulus = (complex ? std::numbers::sqrt2 : 1) * (1 + 8 * roundoff);
  for (int64_t j = 0; j < std::min(factors.m, factors.n); ++j) {
    const Scalar pivot = factors(j, j);
    const double limit = (1 + 32 * roundoff) * magnitude(pivot);
    for (int64_t i = j + 1; i < factors.m; ++i) {
      const Scalar l = factors(i, j);
      if (magnitude(l * pivot) <= limit && l.real() * l.real() + l.imag() * l.imag() <= modulus * modulus) continue;
      return AssertionFailure() << "L(" << i << ", " << j << ") = " << l << " is too large for the pivot " << pivot;
    }
  }
  return AssertionSuccess();
}

/// Turns zeros into A v and L (U v).
void multiply(const Matrix& a, const Matrix& lu, std::span<const Scalar> v, std::span<Scalar> av,
              std::span<Scalar> luv) {
  for (Int j = 0; j < a.n; ++j) {
    for (Int i = 0; i < a.m; ++i) av[i] += a(i, j) * v[j];
    for (Int i = 0; i < std::min(j + 1, a.m); ++i) luv[i] += lu(i, j) * v[j];
  }
  for (Int j = std::min(a.m, a.n) - 1; j >= 0; --j) {
    for (Int i = j + 1; i < a.m; ++i) luv[i] += lu(i, j) * luv[j];
  }
}

}  // namespace

template <class T>
double max_magnitude(Input<T> a) {
  double largest = 0;
  for (int64_t j = 0; j < a.n; ++j) {
    for (int64_t i = 0; i < a.m; ++i) largest = testers::worse(largest, magnitude(a(i, j)));
  }
  return largest;
}

template <class T>
AssertionResult matches(Input<T> actual, Input<T> expected, double absolute, double relative) {
  for (int64_t j = 0; j < expected.n; ++j) {
    for (int64_t i = 0; i < expected.m; ++i) {
      const double tolerance = absolute + relative * magnitude(expected(i, j));
      if (magnitude(actual(i, j) - expected(i, j)) <= tolerance) continue;
      return AssertionFailure() << "entry (" << i << ", " << j << ") is " << actual(i, j) << ", not within "
                                << tolerance << " of " << expected(i, j);
    }
  }
  return AssertionSuccess();
}

bool are_close(std::span<const Scalar> actual, std::span<const Scalar> expected) {
  return std::ranges::equal(actual, expected,
                            [](Scalar x, Scalar y) { return std::abs(x - y) <= 1e-10 * (1 + std::abs(y)); });
}

AssertionResult same_bits(const Factors& first, const Factors& second) {
  if (first.info != second.info || first.ipiv != second.ipiv) return AssertionFailure() << "info or ipiv differs";
  const auto bytes = [](const Factors& factors) { return std::as_bytes(std::span(factors.lu.elements)); };
  return std::ranges::equal(bytes(first), bytes(second)) ? AssertionSuccess() : AssertionFailure() << "factors differ";
}

AssertionResult are_in_range(Pivots pivots, int64_t rows) {
  for (int64_t i = 0; i < pivots.count; ++i) {
    if (pivots.rows[i] >= pivots.first + i && pivots.rows[i] < pivots.first + rows) continue;
    return AssertionFailure() << "pivot " << pivots.first + i << " is row " << pivots.rows[i];
  }
  return AssertionSuccess();
}

AssertionResult pivots_in_range(const Factors& factors) {
  std::vector<int64_t> rows = rows_from_zero(factors);
  return are_in_range({rows.data(), 0, std::ssize(rows)}, factors.lu.m);
}

AssertionResult has_small_residual(const Precision& precision, const Matrix& a, const Factors& factors) {
  if (AssertionResult in_range = pivots_in_range(factors); !in_range) return in_range;
  const Matrix vectors = random_matrix(precision_named('z'), a.n, 2, 271828);
  Matrix av{a.m, vectors.n};
  Matrix luv = av;
  for (Int k = 0; k < vectors.n; ++k) multiply(a, factors.lu, vectors.column(k), av.column(k), luv.column(k));
  const std::vector<int64_t> pivots(factors.ipiv.begin(), factors.ipiv.end());
  const double error = testers::probe_error(testers::row_order(pivots, a.m).value(), av.elements, luv.elements);
  const double of_factors = static_cast<double>(std::min(a.m, a.n)) * precision.roundoff;
  const double of_this_check = static_cast<double>(a.n) * std::numeric_limits<double>::epsilon() / 2;
  if (error <= testers::default_tolerance * (of_factors + of_this_check)) return AssertionSuccess();
  return AssertionFailure() << "max|PAv - LUv| / max|Av| is " << error;
}

AssertionResult is_lu(const Precision& precision, const Matrix& a, const Factors& factors, Int info) {
  if (factors.info != info) {
    return AssertionFailure() << "info is " << factors.info << ", not " << info << "; " << getrf_last_error();
  }
  const AssertionResult largest = has_largest_pivots<Scalar>(factors.lu.view(), precision.complex, precision.roundoff);
  return largest ? has_small_residual(precision, a, factors) : largest;
}

template <class T>
AssertionResult is_lu_of(Input<T> factors, Pivots pivots, Input<T> a, Pivoting pivoting) {
  constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  if (AssertionResult result = are_in_range(pivots, a.m); !result) return result;
  if (pivoting == Pivoting::partial) {
    if (AssertionResult result = has_largest_pivots<T>(factors, is_complex<T>, epsilon / 2); !result) return result;
  }
  const int64_t k = pivots.count;
  PaddedMatrix<T> l(a.m, k, 0);
  PaddedMatrix<T> u(k, a.n, 0);
  PaddedMatrix<T> residual(a.m, a.n, 0);
  for (int64_t j = 0; j < a.n; ++j) {
    for (int64_t i = 0; i < a.m; ++i) {
      if (j < k) l(i, j) = i > j ? factors(i, j) : T(i == j ? 1 : 0);
      if (i < k) u(i, j) = i <= j ? factors(i, j) : T(0);
      residual(i, j) = a(i, j);
    }
    if (pivoting == Pivoting::none && j < k && pivots.rows[j] != pivots.first + j) {
      return AssertionFailure() << "pivot " << pivots.first + j << " is not the diagonal";
    }
  }
  reference_swap_rows(pivots, residual.view());
  host::blas::gemm<T>(Op::none, l.view(), u.view(), residual.view());
  // Scaled by A as well, so that huge wrong factors cannot excuse themselves.
  const double growth = std::min(max_magnitude<T>(u.view()), static_cast<double>(k + 4) * max_magnitude<T>(a));
  const double tolerance = 2 * static_cast<double>(k + 4) * epsilon * std::max(growth, max_magnitude<T>(a));
  const std::vector<T> zeros(a.m);
  return matches<T>(residual.view(), {zeros.data(), a.m, a.n, 0}, tolerance) << " in P A - L U";
}

AssertionResult is_lu_of(const Factors& factors, const Matrix& a, Pivoting pivoting) {
  std::vector<int64_t> rows = rows_from_zero(factors);
  return is_lu_of<Scalar>(factors.lu.view(), {rows.data(), 0, std::ssize(rows)}, a.view(), pivoting);
}

AssertionResult solves(const Precision& precision, char trans, const Matrix& a, const Matrix& x, const Matrix& b) {
  Matrix ax = product(trans, a, x);
  const double norm = norm_of(trans == 'N' ? '1' : 'I', a);
  for (Int j = 0; j < x.n; ++j) {
    const double error = normwise_error(testers::Norm::one, norm, x.column(j), ax.column(j), b.column(j));
    const double ratio = error / (8 * std::sqrt(a.n) * precision.roundoff);
    if (ratio <= 1) continue;
    return AssertionFailure() << trans << ", " << x.m << " x " << x.n << ": the residual of column " << j << " is "
                              << ratio << " times the bound";
  }
  return AssertionSuccess();
}

testers::BackwardErrors backward_errors(char trans, const Matrix& a, const Matrix& x, const Matrix& b, Int column) {
  std::vector<testers::ProductEntry> ax(a.n);
  for (Int i = 0; i < a.n; ++i) {
    for (Int j = 0; j < a.n; ++j)
      ax[i].add(trans == 'N' ? a(i, j) : trans == 'T' ? a(j, i) : std::conj(a(j, i)), x(j, column));
  }
  return testers::backward_errors(norm_of(trans == 'N' ? 'I' : '1', a), x.column(column), ax, b.column(column));
}

#define INSTANTIATE(T)                                                     \
  template double max_magnitude<T>(Input<T>);                              \
  template AssertionResult matches<T>(Input<T>, Input<T>, double, double); \
  template AssertionResult is_lu_of<T>(Input<T>, Pivots, Input<T>, Pivoting);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testing
