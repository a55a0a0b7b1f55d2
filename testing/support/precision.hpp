#pragma once

#include <getrf/getrf.h>

#include <complex>
#include <cstddef>
#include <span>

namespace getrf::testing {

using Int = getrf_int_t;

/// Holds an element of any precision exactly, so that a test is compiled once for all four.
using Scalar = std::complex<double>;

struct Precision {
  char letter;
  size_t size;
  bool complex;
  bool single;
  double roundoff;

  /// Calls body(T{}) for the element type T.
  template <class Body>
  void visit(Body body) const {
    if (complex) return single ? body(std::complex<float>{}) : body(std::complex<double>{});
    return single ? body(float{}) : body(double{});
  }

  void store(std::span<const Scalar> from, void* to) const;
  void load(const void* from, std::span<Scalar> to) const;
};

/// s, d, c and z.
std::span<const Precision> precisions();
const Precision& precision_named(char letter);

/// Converts to a pointer to any element type.
struct Address {
  const void* memory = nullptr;
  template <class T>
  operator T*() const {
    return static_cast<T*>(const_cast<void*>(memory));
  }
};

/// Calls getrf_X<routine> in a precision.
#define CALL_IN(precision, routine, ...)                                                                     \
  ((precision).complex  ? (precision).single ? getrf_c##routine(__VA_ARGS__) : getrf_z##routine(__VA_ARGS__) \
    : (precision).single ? getrf_s##routine(__VA_ARGS__)                                                     \
                        : getrf_d##routine(__VA_ARGS__))

}  // namespace getrf::testing
