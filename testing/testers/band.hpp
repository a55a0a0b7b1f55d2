#pragma once

#include <span>
#include <vector>

#include "testing/testers/matrix.hpp"
#include "testing/testers/measures.hpp"

// Band matrices in LAPACK's storage, and their products, which the measures need.
namespace getrf::testers {

/// In someone else's memory. `ab` has 2 kl + ku + 1 rows, and the matrix's columns.
template <class T>
struct BandMatrix {
  Matrix<T> ab;
  int64_t m = 0;
  int64_t kl = 0;
  int64_t ku = 0;

  T& operator()(int64_t i, int64_t j) const { return ab(kl + ku + i - j, j); }
  /// The first row of column j in A, and in U.
  [[nodiscard]] int64_t top(int64_t j) const { return std::max<int64_t>(0, j - ku); }
  [[nodiscard]] int64_t top_of_u(int64_t j) const { return std::max<int64_t>(0, j - ku - kl); }
  /// The row after its last.
  [[nodiscard]] int64_t end(int64_t j) const { return std::min(m, j + kl + 1); }
};

/// Calls visit(i, j) for the entries with so many diagonals below and above the main one. In a large band, threads
/// share the rows, or with `by_columns` the columns.
template <class T, class Visit>
void for_each_entry(const BandMatrix<T>& a, int64_t below, int64_t above, bool by_columns, const Visit& visit) {
  constexpr int64_t lines = 512;  // of a thread at a time
  const int64_t m = a.m;
  const int64_t n = a.ab.n;
  const auto visit_from = [&](int64_t first) {
    const int64_t top = by_columns ? 0 : first;
    const int64_t bottom = by_columns ? m : std::min(m, first + lines);
    const int64_t end = std::min(n, first + lines + (by_columns ? 0 : above));
    for (int64_t j = by_columns ? first : std::max<int64_t>(0, first - below); j < end; ++j) {
      for (int64_t i = std::max(top, j - above); i < std::min(bottom, j + below + 1); ++i) visit(i, j);
    }
  };
#ifdef _OPENMP
#pragma omp parallel for if (a.ab.m * n > 1 << 20)
#endif
  for (int64_t first = 0; first < (by_columns ? n : m); first += lines) visit_from(first);
}

/// op(A) x
template <class T>
std::vector<Wide<T>> band_product(char trans, const BandMatrix<T>& a, std::span<const Wide<T>> x) {
  std::vector<Wide<T>> y(trans == 'N' ? a.m : a.ab.n);
  for_each_entry(a, a.kl, a.ku, trans != 'N', [&](int64_t i, int64_t j) {
    Wide<T> entry = a(i, j);
    if constexpr (is_complex<T>) entry = trans == 'C' ? std::conj(entry) : entry;
    trans == 'N' ? y[i] += entry * x[j] : y[j] += entry * x[i];
  });
  return y;
}

/// The modulus that no multiplier exceeds under partial pivoting.
inline double largest_multiplier(bool complex, double roundoff) {
  return (complex ? std::sqrt(2.0) : 1) * (1 + 8 * roundoff);
}

/// max|A v - L (U v)| / max|A v| for a random v, where L includes the exchanges. It is NaN if a pivot is out of the
/// band, or the modulus of a multiplier is above the limit.
template <class T, class Integer>
double error_of_band_factors(const BandMatrix<T>& a, const BandMatrix<T>& lu, const Integer* ipiv, double limit) {
  using W = Wide<T>;
  constexpr double wrong = std::numeric_limits<double>::quiet_NaN();
  const std::vector<W> v = gaussian_columns<W>(a.ab.n, 1, Seed::probe);
  std::vector<W> y(a.m);
  for_each_entry(lu, 0, a.kl + a.ku, false, [&](int64_t i, int64_t j) { y[i] += W(lu(i, j)) * v[j]; });
  for (int64_t k = std::min(a.m, a.ab.n) - 1; k >= 0; --k) {
    if (ipiv[k] <= k || ipiv[k] > a.end(k)) return wrong;
    for (int64_t i = k + 1; i < a.end(k); ++i) {
      if (std::norm(W(lu(i, k))) > limit * limit) return wrong;
      y[i] += W(lu(i, k)) * y[k];
    }
    std::swap(y[k], y[ipiv[k] - 1]);
  }
  return probe_error(indices_below(a.m), band_product('N', a, v), y);
}

/// |op(A) x - b| / (|A| |x|) in the 1-norm, for the worst column.
template <class T>
double error_of_band_solution(char trans, const BandMatrix<T>& a, Matrix<T> x, Matrix<T> b) {
  std::vector<double> sums(a.m);
  for_each_entry(a, a.kl, a.ku, trans == 'N',
                 [&](int64_t i, int64_t j) { sums[trans == 'N' ? j : i] += pivot_measure(a(i, j)); });
  const double norm_of_a = largest(sums);
  double error = 0;
  for (int64_t j = 0; j < x.n; ++j) {
    const std::vector<Wide<T>> column(x.column(j), x.column(j) + x.m);
    error = worse(error, normwise_error(Norm::one, norm_of_a, column, band_product(trans, a, column), b.column(j)));
  }
  return error;
}

}  // namespace getrf::testers
