#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "testing/testers/matrix.hpp"
#include "testing/testers/pivots.hpp"
#include "testing/testers/source.hpp"
#include "testing/testers/verdict.hpp"

// The testers' errors, for a matrix that is not empty, on one process or on several. A and U are scaled alike to about
// 1 as they are read, so nothing overflows or underflows. Norms are Frobenius norms.
namespace getrf::testers {

/// The processes that share a check. All make the same calls, and get the same results.
struct Processes {
  int rank = 0;
  int count = 1;
  std::function<void(std::span<long double>)> add_up = [](std::span<long double>) {};

  [[nodiscard]] long double sum(long double mine) const {
    add_up({&mine, 1});
    return mine;
  }

  /// Entry by entry.
  template <class W>
  [[nodiscard]] std::vector<W> sum(std::vector<W> mine) const {
    const std::span parts(reinterpret_cast<double*>(mine.data()), mine.size() * (is_complex<W> ? 2 : 1));
    std::vector<long double> total(parts.begin(), parts.end());
    add_up(total);
    std::ranges::copy(total, parts.begin());
    return mine;
  }
};

/// The matrix that was factored or solved with. The source must outlive this.
template <class T>
struct ScaledSource {
  /// One or more columns, side by side, and whole on every process.
  using Columns = std::vector<Wide<T>>;

  explicit ScaledSource(const Source<T>& source, Processes all = {});

  /// op(A) X, for the scaled A.
  [[nodiscard]] Columns times(const Columns& x, char trans = 'N') const;

  /// The largest |op(A) x - b| / (N |A| |x|) over the columns.
  [[nodiscard]] double solution_error(Columns x, Columns b, char trans = 'N') const;

  /// HPL's |A x - b| / (eps (|A| |x| + |b|) N) of one column, in the infinity norm.
  [[nodiscard]] double hpl_residual(const Columns& x, Columns b) const;

  const Source<T>& source;
  Processes processes;
  std::vector<int64_t> own_columns;  ///< which this process multiplies by
  double scale = 1;
  double scaled_norm = 0;
};

/// A process's share of a matrix, with the rising indices of its rows and columns in the whole.
template <class T>
struct Share {
  Matrix<T> entries;
  std::vector<int64_t> rows = indices_below(entries.m);
  std::vector<int64_t> columns = indices_below(entries.n);
};

/// How far P A is from L U. Exact factors give 0.
template <class T>
class Residuals {
 public:
  using Columns = typename ScaledSource<T>::Columns;

  /// Row i of P A is row order[i] of A.
  Residuals(ScaledSource<T> original, Share<T> factors, std::vector<int64_t> order)
      : a(std::move(original)), lu_(std::move(factors)), order_(std::move(order)) {}

  /// Whether the given error and a probe are below the limit, and info and the multipliers are right. Without an
  /// error, as where there was no system to solve, the probe's is shown.
  [[nodiscard]] Verdict judge(std::optional<double> given, double limit, int64_t info, bool pivoted = true) const;

  /// |P A - L U| / (N |A|). product(first, count) gives those of the share's columns of L times the scaled U.
  [[nodiscard]] double factorization(const std::function<Matrix<T>(int64_t, int64_t)>& product) const;

  /// Writes the share's columns of L, or of the scaled U, from `first` on.
  void write_factor(bool lower, int64_t first, Matrix<T> to) const;

  /// |A x - b| / (N |A| |x|) for a square matrix and a random b, which solver(b) may round; nothing if x is not finite.
  [[nodiscard]] std::optional<double> solve(const std::function<Columns(Columns&)>& solver) const;

  /// On the diagonal of U, counting from 1; or 0.
  [[nodiscard]] int64_t first_zero_pivot() const;

  // These need the whole factors on one process.
  [[nodiscard]] double factorization() const;
  [[nodiscard]] std::optional<double> solve() const;
  /// The largest entry of |P A - L U| / (|L| |U|), in extended precision, and part by part. Of a large matrix it takes
  /// evenly spaced columns.
  [[nodiscard]] double componentwise() const;

  ScaledSource<T> a;

 private:
  using W = Wide<T>;

  /// Of the share's rows, how many belong to U in its column j.
  [[nodiscard]] int64_t rows_of_u(int64_t j) const;
  [[nodiscard]] Columns times_factor(bool lower, const Columns& x) const;
  [[nodiscard]] bool multipliers_are_bounded() const;
  [[nodiscard]] double componentwise_in_column(int64_t j, std::span<W> column) const;

  Share<T> lu_;
  std::vector<int64_t> order_;
  int64_t m_ = a.source.m;
  int64_t n_ = a.source.n;
  int64_t k_ = std::min(m_, n_);
};

/// Of a solver, whose factors have the verdict `of_factors`.
Verdict judge_solution(double error, int64_t n, double limit, const Verdict& of_factors = {});

}  // namespace getrf::testers
