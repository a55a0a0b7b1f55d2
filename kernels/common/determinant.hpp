// Determinants from factors, for the host and the device. This file needs no CUDA header.
#pragma once

#include <cmath>
#include <numbers>

#include "kernels/batched/batch.hpp"

namespace getrf::kernels {

/// A product of pivots as (re + i im) 2^exponent, so that it neither overflows nor underflows on its way. Its results
/// are stored as one real, or as two for a complex number.
template <bool is_complex>
struct PivotProduct {
  double re = 1;
  double im = 0;
  int64_t exponent = 0;
  bool is_zero = false;  ///< a zero pivot counts for more than an infinite one or a NaN

  /// `exchanged` says whether the pivot came from another row.
  template <class R>
  GETRF_HOST_DEVICE void take(const R* pivot, bool exchanged) {
    const double sign = exchanged ? -1 : 1;
    PivotProduct factor{sign * pivot[0]};
    if constexpr (is_complex) factor.im = sign * pivot[1];
    factor.is_zero = factor.re == 0 && factor.im == 0;
    factor.keep_in_range();
    multiply(factor);
  }

  GETRF_HOST_DEVICE void multiply(PivotProduct other) {
    const double real = is_complex ? re * other.re - im * other.im : re * other.re;
    if constexpr (is_complex) im = re * other.im + im * other.re;
    re = real;
    exponent += other.exponent;
    is_zero = is_zero || other.is_zero;
    keep_in_range();
  }

  template <class R>
  GETRF_HOST_DEVICE void value(R* result) const {
    constexpr int64_t beyond_range = 5000;
    const auto power = static_cast<int>(exponent > beyond_range    ? beyond_range
                                        : exponent < -beyond_range ? -beyond_range
                                                                   : exponent);
    power == 0 ? store(re, im, result) : store(std::ldexp(re, power), std::ldexp(im, power), result);
  }

  /// Stores the sign, and returns the logarithm of the modulus.
  template <class R>
  GETRF_HOST_DEVICE double logarithm(R* sign) const {
    PivotProduct x = *this;
    if (exponent != 0) x.normalize();  // or the two terms could cancel
    const double size = is_zero ? 0 : is_complex ? std::hypot(x.re, x.im) : std::fabs(x.re);
    store(!is_complex && size > 0 ? std::copysign(1.0, x.re) : x.re / size, x.im / size, sign);
    return std::log(size) + static_cast<double>(x.exponent) * std::numbers::ln2;
  }

  /// Stores the mantissa, whose larger part is from 1 to 2, and returns its exponent.
  template <class R>
  GETRF_HOST_DEVICE int64_t split(R* mantissa) const {
    PivotProduct x = *this;
    x.normalize();
    store(x.re, x.im, mantissa);
    return x.exponent;
  }

 private:
  [[nodiscard]] GETRF_HOST_DEVICE double larger_part() const {
    return is_complex && std::fabs(im) > std::fabs(re) ? std::fabs(im) : std::fabs(re);
  }

  GETRF_HOST_DEVICE void keep_in_range() {
    if (larger_part() < 0x1p-500 || larger_part() > 0x1p500) normalize();
  }

  GETRF_HOST_DEVICE void normalize() {
    if (larger_part() == 0 || !std::isfinite(larger_part())) return;
    const int power = std::ilogb(larger_part());
    re = std::ldexp(re, -power);
    im = std::ldexp(im, -power);
    exponent += power;
  }

  template <class R>
  GETRF_HOST_DEVICE void store(double real, double imaginary, R* result) const {
    result[0] = static_cast<R>(is_zero ? 0 : real);
    if constexpr (is_complex) result[1] = static_cast<R>(is_zero ? 0 : imaginary);
  }
};

/// One call on the factors of `count` square matrices, which lie one right after the other, as do their pivots.
struct Determinants {
  enum class Form {
    value,
    logarithm,  ///< the values are signs, and the scales are reals: the logarithms of the moduli
    split       ///< the values are mantissas, and the scales are exponents of 32 bits
  };

  Form form = Form::value;
  int precision = 0;  ///< as in Batch
  int64_t n = 0;
  int64_t count = 0;
  const void* factors = nullptr;
  Integers ipiv;  ///< from 1
  void* values = nullptr;
  void* scales = nullptr;

  /// Of a member's pivots first, first + step, ...
  template <class R, bool is_complex>
  [[nodiscard]] GETRF_HOST_DEVICE PivotProduct<is_complex> product(int64_t member, int first, int step) const {
    PivotProduct<is_complex> result;
    for (int64_t i = first; i < n; i += step) {
      const int64_t column = member * n + i;
      result.take(static_cast<const R*>(factors) + (column * n + i) * (is_complex ? 2 : 1), ipiv[column] != i + 1);
    }
    return result;
  }

  template <class R, bool is_complex>
  GETRF_HOST_DEVICE void store(int64_t member, PivotProduct<is_complex> whole) const {
    R* const value = static_cast<R*>(values) + member * (is_complex ? 2 : 1);
    if (form == Form::value) whole.value(value);
    if (form == Form::logarithm) static_cast<R*>(scales)[member] = static_cast<R>(whole.logarithm(value));
    if (form == Form::split) static_cast<std::int32_t*>(scales)[member] = static_cast<std::int32_t>(whole.split(value));
  }
};

}  // namespace getrf::kernels
