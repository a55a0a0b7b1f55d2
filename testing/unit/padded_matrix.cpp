#include "padded_matrix.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "backend/host/blas.hpp"

namespace getrf::testing {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;

template <class T>
double magnitude(T x) {
  return std::abs(static_cast<double>(std::real(x))) + std::abs(static_cast<double>(std::imag(x)));
}

/// In long double, whose range no quotient of doubles leaves.
template <class T>
T quotient(T a, T b) {
  const std::complex<long double> q = std::complex<long double>(a) / std::complex<long double>(b);
  return make_scalar<T>(static_cast<double>(q.real()), static_cast<double>(q.imag()));
}

template <class T>
AssertionResult has_largest_pivots(Input<T> factors) {
  const double slack = 1 + 16 * std::numeric_limits<Real<T>>::epsilon();
  for (int64_t j = 0; j < std::min(factors.m, factors.n); ++j) {
    const double limit = slack * magnitude(factors(j, j));
    for (int64_t i = j + 1; i < factors.m; ++i) {
      if (magnitude(factors(i, j) * factors(j, j)) <= limit) continue;
      return AssertionFailure() << "L(" << i << ", " << j << ") = " << factors(i, j) << " is too large for the pivot "
                                << factors(j, j);
    }
  }
  return AssertionSuccess();
}

}  // namespace

template <class T>
PaddedMatrix<T> random_matrix(Random& random, int64_t m, int64_t n, int64_t padding, double scale) {
  PaddedMatrix<T> a(m, n, padding);
  const double unit = std::ldexp(scale, -31);
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = 0; i < m; ++i) {
      const std::uint64_t bits = random();
      a(i, j) = make_scalar<T>(unit * static_cast<int32_t>(bits), unit * static_cast<int32_t>(bits >> 32));
    }
  }
  return a;
}

template <class T>
PaddedMatrix<T> tied_matrix(Random& random, int64_t m, int64_t n, int64_t filled_rows, double scale) {
  // For a complex T the last two tie with the first two only if the measure is abs(re) + abs(im).
  const std::array<T, 6> values{
      T(1), T(-1), T(0.5), make_scalar<T>(0, 1), make_scalar<T>(0.5, 0.5), make_scalar<T>(-0.5, 0.5)};
  PaddedMatrix<T> a = random_matrix<T>(random, m, n, 1, 0);
  for (int64_t i = 0; i < m; ++i) {
    if (draw(random, 1, m) > filled_rows && (i >= n || draw(random, 0, 1) == 0)) continue;
    const int64_t j = draw(random, 0, n - 1);
    a(i, j) = values.at(random() % values.size()) * static_cast<Real<T>>(scale);
  }
  return a;
}

template <class T>
std::vector<double> extreme_scales() {
  if (std::is_same_v<Real<T>, float>) return {0x1p-130, 0x1p-80, 0x1p80};
  return {0x1p-1030, 0x1p-600, 0x1p600};
}

template <class T>
void reference_swap_rows(Pivots pivots, View<T> a) {
  for (int64_t j = 0; j < a.n; ++j) {
    for (int64_t i = 0; i < pivots.count; ++i) std::swap(a(i, j), a(pivots.rows[i] - pivots.first, j));
  }
}

template <class T>
std::vector<int64_t> reference_lu(View<T> a) {
  std::vector<int64_t> rows(std::min(a.m, a.n));
  for (int64_t k = 0; k < std::ssize(rows); ++k) {
    rows[k] = std::ranges::max_element(&a(k, k), &a(a.m, k), {}, magnitude<T>) - &a(0, k);
    reference_swap_rows({&rows[k], k, 1}, a.below(k));
    for (int64_t i = k + 1; i < a.m; ++i) {
      if (a(i, k) != T(0)) a(i, k) = quotient(a(i, k), a(k, k));
    }
    for (int64_t j = k + 1; j < a.n; ++j) {
      for (int64_t i = k + 1; i < a.m && a(k, j) != T(0); ++i) a(i, j) -= a(i, k) * a(k, j);
    }
  }
  return rows;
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

AssertionResult are_in_range(Pivots pivots, int64_t rows) {
  for (int64_t i = 0; i < pivots.count; ++i) {
    if (pivots.rows[i] >= pivots.first + i && pivots.rows[i] < pivots.first + rows) continue;
    return AssertionFailure() << "pivot " << pivots.first + i << " is row " << pivots.rows[i];
  }
  return AssertionSuccess();
}

template <class T>
double max_magnitude(Input<T> a) {
  double largest = 0;
  for (int64_t j = 0; j < a.n; ++j) {
    for (int64_t i = 0; i < a.m; ++i) {
      if (std::isnan(magnitude(a(i, j)))) return magnitude(a(i, j));
      largest = std::max(largest, magnitude(a(i, j)));
    }
  }
  return largest;
}

template <class T>
AssertionResult is_lu_of(Input<T> factors, Pivots pivots, Input<T> a, Pivoting pivoting) {
  if (AssertionResult result = are_in_range(pivots, a.m); !result) return result;
  if (pivoting == Pivoting::partial) {
    if (AssertionResult result = has_largest_pivots<T>(factors); !result) return result;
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
  const double tolerance =
      2 * static_cast<double>(k + 4) * std::numeric_limits<Real<T>>::epsilon() * std::max(growth, max_magnitude<T>(a));
  const std::vector<T> zeros(a.m);
  return matches<T>(residual.view(), {zeros.data(), a.m, a.n, 0}, tolerance) << " in P A - L U";
}

#define INSTANTIATE(T)                                                                \
  template PaddedMatrix<T> random_matrix(Random&, int64_t, int64_t, int64_t, double); \
  template PaddedMatrix<T> tied_matrix(Random&, int64_t, int64_t, int64_t, double);   \
  template std::vector<double> extreme_scales<T>();                                   \
  template void reference_swap_rows(Pivots, View<T>);                                 \
  template std::vector<int64_t> reference_lu(View<T>);                                \
  template AssertionResult matches<T>(Input<T>, Input<T>, double, double);            \
  template double max_magnitude<T>(Input<T>);                                         \
  template AssertionResult is_lu_of<T>(Input<T>, Pivots, Input<T>, Pivoting);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testing
