#include "backend/host/band.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "backend/host/trsm.hpp"
#include "backend/tuning.hpp"

namespace getrf::host {
namespace {

/// Whether so many rows are worth a call of the vector kernels.
template <class T>
bool fills_vectors(int64_t rows) {
  return rows * int64_t{sizeof(T)} >= tuning::cpu_band_vector_bytes;
}

/// y -= x factor
template <class T>
void subtract_multiple(int64_t rows, const T* x, T factor, T* y) {
  if (fills_vectors<T>(rows)) {
    const T copy = factor;  // so that the plain loop keeps its own in a register
    return VectorKernels<T>::fastest().subtract_combination({0, rows}, {x, rows, 1, rows}, &copy, 1, y);
  }
  for (int64_t i = 0; i < rows; ++i) y[i] -= plain_product(x[i], factor);
}

/// x^T y, or x^H y.
template <class T>
T dot_product(Op op, int64_t rows, const T* x, const T* y) {
  // Separate sums hide each other's latency.
  std::array<T, 4> sums{};
  int64_t i = 0;
  for (; i + 4 <= rows; i += 4) {
    for (int s = 0; s < 4; ++s) sums[s] += plain_product(conjugate_for(op, x[i + s]), y[i + s]);
  }
  for (; i < rows; ++i) sums[0] += plain_product(conjugate_for(op, x[i]), y[i]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <class T>
void clear_fill_in_of_column(const Band<T>& a, int64_t j) {
  for (int64_t i = std::max<int64_t>(0, j - a.kv); i < std::min(a.m, j - a.ku); ++i) a(i, j) = 0;
}

/// As in LAPACK, a NaN is the pivot only if it comes first.
template <class T>
int64_t find_pivot(int64_t rows, const T* x) {
  Real<T> largest = magnitude(x[0]);
  if (rows >= tuning::cpu_band_vector_search && !std::isnan(largest))
    return VectorKernels<T>::fastest().find_largest({0, rows}, x);
  int64_t found = 0;
  for (int64_t i = 1; i < rows; ++i) {
    found = magnitude(x[i]) > largest ? i : found;
    largest = std::max(largest, magnitude(x[i]));
  }
  return found;
}

/// The reciprocal of a subnormal pivot may overflow, and a zero pivot leaves its column as it is.
template <class T>
void divide_by_pivot(int64_t rows, T pivot, T* x) {
  if (magnitude(pivot) >= std::numeric_limits<Real<T>>::min()) {
    const T reciprocal = T(1) / pivot;
    if (fills_vectors<T>(rows)) return VectorKernels<T>::fastest().scale({0, rows}, reciprocal, x);
    for (int64_t i = 0; i < rows; ++i) x[i] = plain_product(x[i], reciprocal);
  } else if (pivot != T(0)) {
    for (int64_t i = 0; i < rows; ++i) x[i] /= pivot;
  }
}

/// Exchanges the first row with row p, and subtracts l times it from the others.
template <class T>
void eliminate(const T* l, int64_t p, View<T> a) {
  const int64_t rows = a.m - 1;
  if (!fills_vectors<T>(rows)) {
    for (int64_t j = 0; j < a.n; ++j) {
      std::swap(a(0, j), a(p, j));
      subtract_multiple(rows, l, a(0, j), &a(1, j));
    }
    return;
  }
  constexpr int64_t width = 8 * VectorKernels<T>::column_grid;
  std::array<Real<T>, width * sizeof(T) / sizeof(Real<T>)> storage;  // std::complex would spend time on zeroing it
  T* const u = reinterpret_cast<T*>(storage.data());
  for (int64_t first = 0; first < a.n; first += width) {
    const View<T> piece = a.columns({first, std::min(first + width, a.n)});
    for (int64_t j = 0; j < piece.n; ++j) piece(0, j) = u[j] = std::exchange(piece(p, j), piece(0, j));
    VectorKernels<T>::fastest().gemm({0, rows}, {l, rows, 1, rows}, {u, piece.n, 1, width}, piece.below(1));
  }
}

/// Unblocked LU. Returns info.
template <class T>
int64_t factor_band(const Band<T>& a) {
  int64_t info = 0;
  int64_t reach = 0;  // the pivot rows so far end before this column
  for (int64_t j = 0; j < a.kv; ++j) clear_fill_in_of_column(a, j);
  for (int64_t k = 0; k < a.pivots(); ++k) {
    if (k + a.kv < a.n) clear_fill_in_of_column(a, k + a.kv);
    const int64_t rows = a.end_of_column(k) - k;
    T* const column = &a(k, k);
    const int64_t p = find_pivot(rows, column);
    a.ipiv.set(k, k + p + 1);
    std::swap(column[0], column[p]);
    if (column[0] == T(0) && info == 0) info = k + 1;
    if (rows == 1) continue;
    divide_by_pivot(rows - 1, column[0], column + 1);
    reach = std::max(reach, std::min(k + p + a.ku + 1, a.n));
    if (reach > k + 1) eliminate<T>(column + 1, p, {&a(k, k + 1), rows, reach - k - 1, a.ld});
  }
  return info;
}

/// B = inv(U) inv(L) B
template <class T>
void solve_band(const Band<T>& a, View<T> b) {
  for (int64_t k = 0; k < a.n && a.kl > 0; ++k) {
    for (int64_t j = 0; j < b.n; ++j) {
      std::swap(b(k, j), b(a.ipiv[k] - 1, j));
      subtract_multiple(a.end_of_column(k) - k - 1, &a(k, k) + 1, b(k, j), &b(k, j) + 1);
    }
  }
  for (int64_t k = a.n - 1; k >= 0; --k) {
    const int64_t top = std::max<int64_t>(0, k - a.kv);
    for (int64_t j = 0; j < b.n; ++j) subtract_multiple(k - top, &a(top, k), b(k, j) /= a(k, k), &b(top, j));
  }
}

/// B = inv(op(L)) inv(op(U)) B
template <class T>
void solve_transposed_band(Op op, const Band<T>& a, View<T> b) {
  for (int64_t k = 0; k < a.n; ++k) {
    const int64_t top = std::max<int64_t>(0, k - a.kv);
    for (int64_t j = 0; j < b.n; ++j)
      b(k, j) = (b(k, j) - dot_product(op, k - top, &a(top, k), &b(top, j))) / conjugate_for(op, a(k, k));
  }
  for (int64_t k = a.n - 1; k >= 0 && a.kl > 0; --k) {
    for (int64_t j = 0; j < b.n; ++j) {
      b(k, j) -= dot_product(op, a.end_of_column(k) - k - 1, &a(k, k) + 1, &b(k, j) + 1);
      std::swap(b(k, j), b(a.ipiv[k] - 1, j));
    }
  }
}

}  // namespace

template <class T>
int64_t run_band(const Batch& batch, int64_t index) {
  if (batch.n.value == 0) return 0;
  const Band<T> a(batch, index);
  int64_t info = batch.factors() ? factor_band(a) : batch.is_factored ? batch.info[index] : 0;
  for (int64_t k = 0; k < a.n && batch.routine == Batch::Routine::getrs; ++k)
    info = batch.allows_pivot(k, a.ipiv[k] - 1, a.n) ? info : -batch.ipiv.argument;
  const Op op = batch.conjugated ? Op::conjugate_transpose : Op::transpose;
  for (int64_t j = 0; j < batch.nrhs.value && info == 0; j += tuning::cpu_band_columns_per_pass) {
    const int64_t columns = std::min(tuning::cpu_band_columns_per_pass, batch.nrhs.value - j);
    const View<T> b{kernels::column_of_b<T>(batch, index, j), a.n, columns, batch.b.ld.value};
    batch.transposed ? solve_transposed_band(op, a, b) : solve_band(a, b);
  }
  return info;
}

template <class T>
void move_band_block(BandMove move, Band<T> band, int64_t row, int64_t column, Pivots pivots, View<T> dense) {
  for (int64_t j = 0; j < dense.n; ++j) {
    T* const x = &dense(0, j);
    const int64_t top = std::clamp<int64_t>(column + j - band.kv - row, 0, dense.m);
    const int64_t end = std::clamp<int64_t>(column + j + band.kl + 1 - row, top, dense.m);
    T* const stored = &band(row + top, column + j);
    const auto exchange = [&](int64_t s) { std::swap(x[s], x[pivots.rows[s] - pivots.first]); };
    if (move == BandMove::load) {
      std::fill(x, x + top, T(0));
      std::fill(std::copy_n(stored, end - top, x + top), x + dense.m, T(0));
      for (int64_t s = j + 1; s < pivots.count; ++s) exchange(s);
    } else {
      // The dense matrix ends as it was, since the other stream may be reading it.
      for (int64_t s = pivots.count - 1; s > j; --s) exchange(s);
      std::copy(x + top, x + end, stored);
      for (int64_t s = j + 1; s < pivots.count; ++s) exchange(s);
    }
  }
}

template <class T>
void clear_fill_in(Band<T> band) {
  for (int64_t j = 0; j < band.n; ++j) clear_fill_in_of_column(band, j);
}

#define INSTANTIATE(T)                                                                 \
  template int64_t run_band<T>(const Batch&, int64_t);                                 \
  template void move_band_block(BandMove, Band<T>, int64_t, int64_t, Pivots, View<T>); \
  template void clear_fill_in(Band<T>);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host
