#include "testing/support/padded_matrix.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace getrf::testing {
namespace {

/// In long double, whose range no quotient of doubles leaves.
template <class T>
T quotient(T a, T b) {
  const std::complex<long double> q = std::complex<long double>(a) / std::complex<long double>(b);
  return make_scalar<T>(static_cast<double>(q.real()), static_cast<double>(q.imag()));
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

#define INSTANTIATE(T)                                                                \
  template PaddedMatrix<T> random_matrix(Random&, int64_t, int64_t, int64_t, double); \
  template PaddedMatrix<T> tied_matrix(Random&, int64_t, int64_t, int64_t, double);   \
  template std::vector<double> extreme_scales<T>();                                   \
  template void reference_swap_rows(Pivots, View<T>);                                 \
  template std::vector<int64_t> reference_lu(View<T>);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testing
