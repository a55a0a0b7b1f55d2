#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <tuple>
#include <type_traits>

#define TESTERS_FOR_EACH_PRECISION(DO) DO(float) DO(double) DO(std::complex<float>) DO(std::complex<double>)

// The four precisions.
namespace getrf::testers {

template <class T>
using Real = decltype(std::real(T()));

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, Real<T>>;

/// Double precision of T's kind, real or complex.
template <class T>
using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;

template <class T>
inline constexpr double unit_roundoff = std::numeric_limits<Real<T>>::epsilon() / 2;

/// The one of four things, in the order s, d, c, z, that belongs to T.
template <class T, class... Choices>
constexpr auto pick(Choices... choices) {
  return std::get<(is_complex<T> ? 2 : 0) + (std::is_same_v<Real<T>, double> ? 1 : 0)>(std::tuple(choices...));
}

/// Calls work(T()) for the T that a letter of "sdcz" names.
template <class Work>
auto with_precision(char letter, Work work) {
  if (letter == 's') return work(float{});
  if (letter == 'd') return work(double{});
  if (letter == 'c') return work(std::complex<float>{});
  if (letter == 'z') return work(std::complex<double>{});
  throw std::invalid_argument("the precision must be s, d, c or z");
}

/// The magnitude by which LAPACK chooses pivots.
template <class T>
double pivot_measure(T value) {
  return std::abs(static_cast<double>(std::real(value))) + std::abs(static_cast<double>(std::imag(value)));
}

/// As std::max, but a NaN in either place wins.
inline constexpr auto worse = [](auto a, auto b) { return a > b || std::isnan(a) ? a : b; };

template <class T>
double flops_of(double multiplications, double additions) {
  return is_complex<T> ? 6 * multiplications + 2 * additions : multiplications + additions;
}

/// Real operations in an LU factorization.
template <class T>
double getrf_flops(int64_t m, int64_t n) {
  const auto k = static_cast<double>(std::min(m, n));
  const auto l = static_cast<double>(std::max(m, n));
  const double cubic = l * k * k / 2 - k * k * k / 6;
  const double multiplications = cubic + l * k / 2 - k * k / 2 + 2 * k / 3;
  const double additions = cubic - l * k / 2 + k / 6;
  return flops_of<T>(multiplications, additions);
}

template <class T>
double getrs_flops(int64_t n, int64_t nrhs) {
  const double multiplications = static_cast<double>(nrhs) * static_cast<double>(n) * static_cast<double>(n);
  const double additions = static_cast<double>(nrhs) * static_cast<double>(n) * static_cast<double>(n - 1);
  return flops_of<T>(multiplications, additions);
}

}  // namespace getrf::testers
