#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace getrf {

using std::int64_t;

template <class T>
inline constexpr bool is_complex = false;
template <class R>
inline constexpr bool is_complex<std::complex<R>> = true;

template <class T>
using Real = decltype(std::real(T{}));

/// Expands `macro` once for each precision, for explicit instantiation.
#define GETRF_FOR_EACH_PRECISION(macro) \
  macro(float) macro(double) macro(std::complex<float>) macro(std::complex<double>)

constexpr int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }

/// The indices begin..end-1.
struct Range {
  int64_t begin = 0;
  int64_t end = 0;
  [[nodiscard]] constexpr int64_t size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
};

/// The least range that holds both.
constexpr Range hull(Range a, Range b) {
  return a.empty() ? b : b.empty() ? a : Range{std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// A column-major matrix in somebody else's memory, on the host or on a device.
template <class T>
struct View {
  T* data = nullptr;
  int64_t m = 0;
  int64_t n = 0;
  int64_t ld = 1;

  [[nodiscard]] bool empty() const { return m <= 0 || n <= 0; }
  T& operator()(int64_t i, int64_t j) const { return data[i + j * ld]; }

  [[nodiscard]] View block(Range rows, Range columns) const {
    T* const corner = rows.empty() || columns.empty() ? data : data + rows.begin + columns.begin * ld;
    return {corner, rows.size(), columns.size(), ld};
  }
  [[nodiscard]] View rows(Range range) const { return block(range, {0, n}); }
  [[nodiscard]] View columns(Range range) const { return block({0, m}, range); }
  [[nodiscard]] View top(int64_t count) const { return rows({0, count}); }
  [[nodiscard]] View below(int64_t row) const { return rows({row, m}); }

  /// The same memory with every column as a run of bytes.
  [[nodiscard]] auto bytes() const {
    using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
    constexpr auto size = static_cast<int64_t>(sizeof(T));
    return View<Byte>{reinterpret_cast<Byte*>(data), m * size, n, ld * size};
  }

  operator View<const T>() const { return {data, m, n, ld}; }
};

/// A single element as a matrix.
template <class T>
View<T> one(T* element) {
  return {element, 1, 1, 1};
}

/// A view that is only read. It takes no part in deducing T, so a View<T> converts to it.
template <class T>
using Input = View<const std::type_identity_t<T>>;

/// The row exchanges first..first+count-1 of a factorization: row first+i with row rows[i], both counted from 0 in the
/// whole matrix. They go with a view whose top row is row `first`.
struct Pivots {
  int64_t* rows = nullptr;
  int64_t first = 0;
  int64_t count = 0;

  /// The exchanges `range`, counted from this object's first.
  [[nodiscard]] Pivots slice(Range range) const { return {rows + range.begin, first + range.begin, range.size()}; }
  [[nodiscard]] View<int64_t> view() const { return {rows, count, 1, count}; }
};

}  // namespace getrf
