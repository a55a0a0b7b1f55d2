// The C API by precision, with exceptions in place of its negative results.
#pragma once

#include <getrf/getrf.h>

#include <complex>
#include <stdexcept>
#include <string>
#include <utility>

namespace getrf::python {

using Int = getrf_int_t;

class Failure : public std::runtime_error {
 public:
  explicit Failure(Int code)
      : std::runtime_error(std::string(getrf_strerror(code)) + " (" + getrf_last_error() + ")"), status(code) {}
  Int status;
};

inline Int check(Int result) {
  if (result < 0) throw Failure(result);
  return result;
}

/// Then a lone matrix goes to the single calls, however small, since only those promise the same bits everywhere.
inline bool is_reproducible() {
  static const bool from_environment = getrf_get_reproducible() == 1;  // the call itself reports a bad setting
  return from_environment;
}

inline Int narrow(int64_t size) {
  if (!std::in_range<Int>(size)) throw std::length_error("a matrix has more than 2^31 - 1 rows or columns");
  return static_cast<Int>(size);
}

/// One bit says double, and the next complex.
enum class Precision { s, d, c, z };

/// Calls function(T{}) with the precision's type.
template <class Function>
decltype(auto) with_type(Precision precision, Function function) {
  if (precision == Precision::s) return function(float{});
  if (precision == Precision::d) return function(double{});
  if (precision == Precision::c) return function(std::complex<float>{});
  return function(std::complex<double>{});
}

template <class T>
using Real = decltype(std::real(T{}));

template <class T>
struct Routines;

#define DEFINE_ROUTINES(X, T)                                           \
  template <>                                                           \
  struct Routines<T> {                                                  \
    static constexpr auto getrf = getrf_##X##getrf;                     \
    static constexpr auto getrs = getrf_##X##getrs;                     \
    static constexpr auto gesv = getrf_##X##gesv;                       \
    static constexpr auto getrf_gpu = getrf_##X##getrf_gpu;             \
    static constexpr auto getrf_workspace = getrf_##X##getrf_workspace; \
    static constexpr auto getrs_workspace = getrf_##X##getrs_workspace; \
    static constexpr auto getrf_async = getrf_##X##getrf_async;         \
    static constexpr auto getrs_async = getrf_##X##getrs_async;         \
    static constexpr auto getrf_strided = getrf_##X##getrf_strided;     \
    static constexpr auto getrs_strided = getrf_##X##getrs_strided;     \
    static constexpr auto gesv_strided = getrf_##X##gesv_strided;       \
    static constexpr auto factors_create = getrf_##X##factors_create;   \
    static constexpr auto factors_solve = getrf_##X##factors_solve;     \
    static constexpr auto factors_inverse = getrf_##X##factors_inverse; \
    static constexpr auto factors_schur = getrf_##X##factors_schur;     \
    static constexpr auto factors_get = getrf_##X##factors_get;         \
    static constexpr auto factors_slogdet = getrf_##X##factors_slogdet; \
  };
DEFINE_ROUTINES(s, float)
DEFINE_ROUTINES(d, double)
DEFINE_ROUTINES(c, std::complex<float>)
DEFINE_ROUTINES(z, std::complex<double>)
#undef DEFINE_ROUTINES

}  // namespace getrf::python
