#pragma once

#include <cmath>
#include <optional>

#include "backend/kernels.hpp"
#include "kernels/common/inverse_scales.hpp"

// The passes over a matrix that equilibration, norms and refinement need. |x| is abs(re) + abs(im) unless stated.
namespace getrf {

template <class T>
using Single = std::conditional_t<is_complex<T>, std::complex<float>, float>;

/// std::abs takes ten times as long, to be safe where the squares are not.
template <class T>
double modulus(T x) {
  if constexpr (!is_complex<T>) return std::abs(x);
  const double square = std::norm(std::complex<double>(x));
  return std::isnormal(square) ? std::sqrt(square) : std::abs(x);
}

/// to = diag(rows) from diag(columns), computed in T. Null stands for ones. Factors on opposite sides of 1 are
/// multiplied first, so that nothing leaves the range on its way back into it. Otherwise the larger goes first, so that
/// a subnormal entry is raised before it is rounded.
template <class T>
struct Scales {
  const Real<T>* rows = nullptr;
  const Real<T>* columns = nullptr;
  bool add = false;  ///< to += that, except in the columns whose factor is 0
};

struct Reduction {
  bool of_rows = false;  ///< one result for each row, else for each column
  bool moduli = false;   ///< |x| is the modulus
  /// Takes only the entries with i <= j + *diagonal.
  std::optional<int64_t> diagonal{};
};

/// Of one column of a solution. Each is a maximum over the rows, and NaN if a row's is.
template <class R>
struct ColumnErrors {
  R solution;       ///< |x|
  R residual;       ///< |r|
  R componentwise;  ///< |r| / w, the backward error of LAPACK's Xgerfs; 0 without w
};

/// Under the rules of Kernels. No sum's order depends on timing.
template <class T>
class Elementwise {
 public:
  using R = Real<T>;
  virtual ~Elementwise() = default;

  /// `from` may be `to`.
  virtual void scale(Scales<T> scales, Input<T> from, View<T> to) = 0;
  virtual void to_single(Scales<T> scales, Input<T> from, View<Single<T>> to) = 0;
  virtual void from_single(Scales<T> scales, Input<Single<T>> from, View<T> to) = 0;

  /// to = factor |from|
  virtual void magnitudes(R factor, Input<T> from, View<R> to) = 0;

  /// Takes row_weights[i] |A(i,j)| into the sum and the maximum of its row or column. Null weights are ones. A NaN
  /// stays in a maximum.
  virtual void reduce(Reduction how, const R* row_weights, Input<T> a, R* sums, R* maxima) = 0;

  /// r -= op(A) x, and unless w is null, w += |op(A)| |x|, in one pass over A.
  virtual void residual(Op op, Input<T> a, const T* x, T* r, R* w) = 0;

  /// W may be empty.
  virtual void measure_errors(Input<T> x, Input<T> r, Input<R> w, ColumnErrors<R>* errors) = 0;

  /// From the upper triangle of the square U. `probe` is room for a column.
  virtual void find_inverse_scales(Input<T> u, T* probe, kernels::InverseScales<R> scales) = 0;
};

}  // namespace getrf
