#pragma once

#include "backend/view.hpp"

namespace getrf::host {

enum class InstructionSet { baseline, avx2, avx512 };

/// The fastest that this CPU runs. It runs those before it too.
InstructionSet best_instruction_set();

/// The serial loops of a leaf. They work on the given rows of their operands, and a row's result has the same bits in
/// any two ranges that are cut at multiples of `row_grid`.
template <class T>
struct VectorKernels {
  static constexpr int64_t row_grid = 32;
  /// In a multiple of this many columns, gemm treats each alike.
  static constexpr int64_t column_grid = 24;
  /// The most columns that A may have.
  static constexpr int64_t depth = is_complex<T> ? 8 : 16;

  static VectorKernels in(InstructionSet instructions);
  static const VectorKernels& fastest();

  /// C -= A B^T
  void (*gemm)(Range rows, const Input<T>& a, const Input<T>& b, const View<T>& c);
  /// y -= A x, where x has the given stride.
  void (*subtract_combination)(Range rows, const Input<T>& a, const T* x, int64_t stride, T* y);
  /// x *= factor
  void (*scale)(Range rows, T factor, T* x);
  /// The first row of the largest magnitude, passing over NaN; the first row if all are NaN.
  int64_t (*find_largest)(Range rows, const T* x);
};

/// LAPACK's measure of a pivot.
template <class T>
Real<T> magnitude(T x) {
  if constexpr (is_complex<T>) {
    return std::abs(x.real()) + std::abs(x.imag());
  } else {
    return std::abs(x);
  }
}

/// Without the recovery of infinities, which keeps std::complex's product from being vectorized.
template <class T>
T plain_product(T a, T b, bool conjugate_a = false) {
  if constexpr (is_complex<T>) {
    const Real<T> im = conjugate_a ? -a.imag() : a.imag();
    return {a.real() * b.real() - im * b.imag(), a.real() * b.imag() + im * b.real()};
  } else {
    return a * b;
  }
}

}  // namespace getrf::host
