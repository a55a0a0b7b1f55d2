// Arithmetic in the four precisions.
#pragma once

#include <complex>
#include <type_traits>

#include "kernels/common/launch.cuh"

namespace getrf::kernels {

template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re;
  R im;
};

template <class T>
struct OnDevice {
  using type = T;
};
template <class R>
struct OnDevice<std::complex<R>> {
  using type = Complex<R>;
};
template <class T>
struct OnDevice<const T> {
  using type = const typename OnDevice<T>::type;
};

/// The type in which kernels see a T of the host.
template <class T>
using Element = typename OnDevice<T>::type;

template <class T>
Matrix<Element<T>> on_device(Matrix<T> a) {
  return {reinterpret_cast<Element<T>*>(a.data), a.m, a.n, a.ld};
}

#define GETRF_KERNEL_PRECISIONS(macro) macro(float) macro(double) macro(std::complex<float>) macro(std::complex<double>)

/// The elements that one 16-byte access moves.
template <class T>
struct alignas(16) Pack {
  static constexpr int size = 16 / sizeof(T);
  T at[size];
};

/// What LAPACK compares to choose a pivot.
__device__ inline float magnitude(float x) { return fabsf(x); }
__device__ inline double magnitude(double x) { return fabs(x); }
template <class R>
__device__ R magnitude(Complex<R> x) {
  return magnitude(x.re) + magnitude(x.im);
}

template <class T>
using Magnitude = decltype(magnitude(T{}));

template <class R>
__device__ R plus(R a, R b) {
  return a + b;
}
template <class R>
__device__ Complex<R> plus(Complex<R> a, Complex<R> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class R>
__device__ R times(R a, R b) {
  return a * b;
}
template <class R>
__device__ Complex<R> times(Complex<R> a, Complex<R> b) {
  return {fma(a.re, b.re, -a.im * b.im), fma(a.re, b.im, a.im * b.re)};
}

/// c - a b
template <class R>
__device__ R minus_product(R c, R a, R b) {
  return fma(-a, b, c);
}
template <class R>
__device__ Complex<R> minus_product(Complex<R> c, Complex<R> a, Complex<R> b) {
  return {fma(a.im, b.im, fma(-a.re, b.re, c.re)), fma(-a.im, b.re, fma(-a.re, b.im, c.im))};
}

/// reciprocal(x) is accurate for magnitudes within this factor of 1: even the square of a complex x stays normal.
template <class R>
inline constexpr R safe_range = sizeof(R) == sizeof(double) ? R(0x1p500) : R(0x1p60);

// The hardware's estimate and Newton steps to the last bit. Unlike a division this has no branch for extreme values,
// so it overlaps with the search for the pivot.
__device__ inline float reciprocal(float x) {
  float r;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
  return fma(r, fma(-x, r, 1.0F), r);
}
__device__ inline double reciprocal(double x) {
  double r;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
  const double error = fma(-x, r, 1.0);
  r = fma(r, fma(error, error, error), r);
  return fma(r, fma(-x, r, 1.0), r);
}
template <class R>
__device__ Complex<R> reciprocal(Complex<R> x) {
  const R scale = reciprocal(fma(x.re, x.re, x.im * x.im));
  return {x.re * scale, -x.im * scale};
}

template <class R>
__device__ R quotient(R x, R y) {
  return x / y;
}
/// Smith's division, on operands scaled away from both ends of the range.
template <class R>
__device__ Complex<R> quotient(Complex<R> x, Complex<R> y) {
  const R scale = magnitude(y) < 1 ? R(0x1p60) : R(0.25);
  x = {x.re * scale, x.im * scale};
  y = {y.re * scale, y.im * scale};
  if (magnitude(y.re) < magnitude(y.im)) {
    x = {x.im, -x.re};
    y = {y.im, -y.re};
  }
  const R ratio = y.im / y.re;
  const R divisor = fma(y.im, ratio, y.re);
  return {fma(x.im, ratio, x.re) / divisor, fma(-x.re, ratio, x.im) / divisor};
}

/// x / pivot for any pivot. As in LAPACK, that is a product with the reciprocal where it is safe, and a zero pivot
/// scales nothing.
template <class T>
__device__ __noinline__ T multiplier(T x, T pivot) {
  const auto size = magnitude(pivot);
  constexpr auto range = safe_range<Magnitude<T>>;
  if (size >= 1 / range && size <= range) return times(x, reciprocal(pivot));
  return size == 0 ? x : quotient(x, pivot);
}

template <class R>
__device__ R from_lane(R x, int lane, int width = warp_size) {
  return __shfl_sync(all_lanes, x, lane, width);
}
template <class R>
__device__ Complex<R> from_lane(Complex<R> x, int lane, int width = warp_size) {
  return {from_lane(x.re, lane, width), from_lane(x.im, lane, width)};
}

/// The warp's number, in a form that the compiler knows to be the same in all its lanes.
__device__ inline int this_warp() { return from_lane(static_cast<int>(threadIdx.x / warp_size), 0); }

}  // namespace getrf::kernels
