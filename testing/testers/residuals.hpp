#pragma once

#include <optional>
#include <vector>

#include "testing/testers/matrix.hpp"
#include "testing/testers/source.hpp"

namespace getrf::testers {

/// Measures of how far P A is from L U, for a matrix that is not empty. A and U are scaled alike to about 1 as they are
/// read, so nothing overflows or underflows. A NaN in A or in the factors gives NaN, and exact factors give 0.
template <class T>
class Residuals {
 public:
  /// Row i of P A is row order[i] of A. The source and the factors must outlive this.
  Residuals(const Source<T>& a, Matrix<T> factors, std::vector<int64_t> order);

  /// |P A - L U| / (N |A|) in the Frobenius norm, a block column at a time.
  [[nodiscard]] double factorization() const;

  /// The largest entry of |P A - L U| / (|L| |U|), in extended precision. A real part is measured against
  /// |Lr| |Ur| + |Li| |Ui|, and an imaginary one against |Lr| |Ui| + |Li| |Ur|. Of a large matrix it takes evenly
  /// spaced columns.
  [[nodiscard]] double componentwise() const;

  /// |A x - b| / (N |A| |x|) for a square matrix and a random b; nothing if x is not finite.
  [[nodiscard]] std::optional<double> solve() const;

  /// The largest |A x - b| / (N |A| |x|) over the columns of a given solution.
  [[nodiscard]] double solution(const Source<T>& b, Matrix<T> x) const;

  /// max|P A V - L (U V)| / (N max|A V|) for a few Gaussian columns V.
  [[nodiscard]] double probe() const;

 private:
  using W = Wide<T>;
  /// One or more columns, side by side.
  using Columns = std::vector<W>;

  [[nodiscard]] double componentwise_in_column(int64_t j, std::span<W> column) const;

  /// Here and below, A and U are the scaled ones.
  [[nodiscard]] double backward_error(Columns x, Columns b) const;
  [[nodiscard]] Columns times_a(const Columns& x) const;
  /// The same through the BLAS, which pays for many columns.
  [[nodiscard]] Columns times_a_by_blocks(Columns& x) const;
  [[nodiscard]] Columns times_upper(const Columns& x) const;
  [[nodiscard]] Columns times_lower(const Columns& x) const;
  [[nodiscard]] Columns solve_with_factors(const Columns& b) const;

  const Source<T>& a_;
  Matrix<T> factors_;
  std::vector<int64_t> order_;
  int64_t k_;
  double scale_ = 1;
  double norm_ = 0;  ///< of the scaled A
};

}  // namespace getrf::testers
