#include "testing/mpi/grid_check.hpp"

#include <limits>

#include "testing/mpi/solvers.hpp"
#include "testing/testers/check.hpp"
#include "testing/testers/measures.hpp"
#include "testing/testers/pivots.hpp"

using getrf::mpi::Int;

extern "C" {
using Pgemm = void(const char* transa, const char* transb, const Int* m, const Int* n, const Int* k, const void* alpha,
                   const void* a, const Int* ia, const Int* ja, const Int* desca, const void* b, const Int* ib,
                   const Int* jb, const Int* descb, const void* beta, void* c, const Int* ic, const Int* jc,
                   const Int* descc);
Pgemm psgemm_, pdgemm_, pcgemm_, pzgemm_;
}

namespace getrf::testers {
namespace {

/// Nothing unless the pivots are in range, and the same in every process column.
template <class T>
std::optional<std::vector<int64_t>> row_order_of(const GridMatrix<T>& lu) {
  std::vector<double> pivots(std::min(lu.size.m, lu.size.n));
  const auto mine = std::span(lu.rows.indices.begin(), std::ranges::lower_bound(lu.rows.indices, std::ssize(pivots)));
  const auto pivot = [&](size_t i) { return lu.ipiv[lu.rows.skipped + i] - (lu.ia - 1.0); };
  for (size_t i = 0; i < mine.size(); ++i) pivots[mine[i]] = pivot(i);
  lu.grid.combine(std::span(pivots), MPI_MAX);
  bool same = true;
  for (size_t i = 0; i < mine.size(); ++i) same = same && pivots[mine[i]] == pivot(i);
  if (!lu.grid.all(same)) return std::nullopt;
  return row_order(std::vector<int64_t>(pivots.begin(), pivots.end()), lu.size.m);
}

/// The measures of Residuals, from this process's parts of P A, L and U. All three are m x n, padded with zeros.
template <class T>
class GridResiduals {
 public:
  GridResiduals(const Source<T>& a, GridMatrix<T>& lu, std::vector<int64_t> order)
      : lu_(lu), length_(std::max(a.m, a.n)), order_(std::move(order)) {
    std::vector<int64_t> rows = lu.rows.indices;
    for (int64_t& row : rows) row = order_[row];
    pa_ = part_of(a, rows, lu.columns.indices);
    std::vector<double> of_column(pa_.n);
    for_each_column(pa_, 0, pa_.n, [&](int64_t j, std::span<const W> column) { of_column[j] = largest(column); });
    scale_ = scale_for(lu.grid.combined(largest(of_column), MPI_MAX));
    pa_.write_column = [plain = pa_.write_column, scale = scale_](int64_t j, std::span<W> column) {
      plain(j, column);
      for (W& entry : column) entry = W(static_cast<T>(entry)) * scale;
    };
    for_each_column(pa_, 0, pa_.n,
                    [&](int64_t j, std::span<const W> column) { of_column[j] = sum_of_squares(column); });
    norm_ = std::sqrt(lu.grid.combined(std::accumulate(of_column.begin(), of_column.end(), 0.0), MPI_SUM));
  }

  [[nodiscard]] double factorization() const {
    const GridMatrix<T> l = store(factor(true));
    const GridMatrix<T> u = store(factor(false));
    GridMatrix<T> difference = store(pa_);
    const T one = 1;
    const T minus_one = -1;
    constexpr Int depth = 512;
    for (Int k = 0; k < std::min(l.m(), l.n()); k += depth) {
      const Int m = l.m() - k;
      const Int n = l.n() - k;
      const Int width = std::min({depth, m, n});
      const Int i = l.ia + k;
      const Int j = l.ja + k;
      pick<T>(psgemm_, pdgemm_, pcgemm_, pzgemm_)("N", "N", &m, &n, &width, &minus_one, l.storage.data(), &i, &j,
                                                  l.desca(), u.storage.data(), &i, &j, u.desca(), &one,
                                                  difference.storage.data(), &i, &j, difference.desca());
    }
    double squares = 0;
    for (const W entry : difference.storage) squares += std::norm(entry);
    return relative(std::sqrt(lu_.grid.combined(squares, MPI_SUM)), norm_, l.n());
  }

  [[nodiscard]] std::optional<double> solve() const {
    const Int n = lu_.n();
    Columns b = gaussian_columns<W>({n, 1}, Seed::right_side);
    for (W& entry : b) entry = W(static_cast<T>(entry / scale_));
    GridMatrix<T> solution(lu_.grid, {n, 1}, lu_.layout);
    solution.fill_from({n, 1, [&](int64_t, std::span<W> column) { std::ranges::copy(b, column.begin()); }});
    if (grid_getrs('N', lu_, solution) != 0) return std::numeric_limits<double>::quiet_NaN();

    Columns x(n);
    const Matrix<T> mine = solution.local();
    for (int64_t i = 0; i < mine.m * mine.n; ++i) x[solution.rows.indices[i]] = mine(i, 0);
    lu_.grid.combine(std::span(x), MPI_SUM);
    const double most = largest(x);
    if (!std::isfinite(most)) return std::nullopt;
    for (W& entry : x) entry /= most;
    Columns residual = times(pa_, x);
    for (int64_t i = 0; i < n; ++i) residual[i] -= b[order_[i]] * scale_ / most;
    return relative(std::sqrt(sum_of_squares(residual)), norm_ * std::sqrt(sum_of_squares(x)), n);
  }

  [[nodiscard]] double probe() const {
    const Columns v = gaussian_columns<W>({length_, probe_count}, Seed::probe);
    const Columns av = times(pa_, v);
    Columns difference = times(factor(true), times(factor(false), v));
    std::ranges::transform(difference, av, difference.begin(), std::minus());
    return relative(largest(difference), largest(av), lu_.n());
  }

 private:
  using W = Wide<T>;
  /// Vectors of max(m, n) entries, side by side, and whole on every process.
  using Columns = std::vector<W>;

  [[nodiscard]] Source<T> factor(bool lower) const {
    return {pa_.m, pa_.n, [this, lower, local = lu_.local()](int64_t j, std::span<W> column) {
              for (int64_t i = 0; i < local.m; ++i) {
                const int64_t below = lu_.rows.indices[i] - lu_.columns.indices[j];
                const W entry = local(i, j);
                column[i] = lower ? (below > 0 ? entry : W(below == 0 ? 1 : 0)) : (below > 0 ? W(0) : entry * scale_);
              }
            }};
  }

  [[nodiscard]] GridMatrix<T> store(const Source<T>& part) const {
    GridMatrix<T> matrix(lu_.grid, lu_.size, lu_.layout);
    fill(part, matrix.local());
    return matrix;
  }

  [[nodiscard]] Columns times(const Source<T>& part, const Columns& x) const {
    SharedSum<W> sum(std::ssize(x), part.n);
    for_each_column(part, 0, part.n, [&](int64_t j, std::span<const W> column) {
      for (int64_t first = 0; first < std::ssize(x); first += length_) {
        const W weight = x[first + lu_.columns.indices[j]];
        W* const y = sum.mine() + first;
        for (int64_t i = 0; i < part.m; ++i) y[lu_.rows.indices[i]] += column[i] * weight;
      }
    });
    Columns product = sum.total();
    lu_.grid.combine(std::span(product), MPI_SUM);
    return product;
  }

  GridMatrix<T>& lu_;
  int64_t length_;
  std::vector<int64_t> order_;
  Source<T> pa_;
  double scale_ = 1;  ///< of A and U
  double norm_ = 0;   ///< of the scaled A
};

template <class T>
int64_t first_zero_pivot(GridMatrix<T>& lu) {
  double first = HUGE_VAL;
  lu.for_diagonal([&](int64_t i, T pivot) {
    if (pivot == T(0)) first = std::min(first, static_cast<double>(i + 1));
  });
  first = lu.grid.combined(first, MPI_MIN);
  return std::isinf(first) ? 0 : static_cast<int64_t>(first);
}

template <class T>
bool multipliers_are_bounded(GridMatrix<T>& lu) {
  const Matrix<T> local = lu.local();
  bool bounded = true;
  for (int64_t j = 0; j < local.n && bounded; ++j) {
    const auto top = std::ranges::upper_bound(lu.rows.indices, lu.columns.indices[j]) - lu.rows.indices.begin();
    bounded = std::none_of(local.column(j) + top, local.column(j) + local.m, is_too_large_for_l<T>);
  }
  return lu.grid.all(bounded);
}

}  // namespace

template <class T>
Verdict check_grid_factors(const Source<T>& a, GridMatrix<T>& factors, Int info, Check check, double tolerance) {
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  if (!factors.grid.agree_on(info)) return {unknown, false, "info differs between processes"};
  if (a.m == 0 || a.n == 0) return {0, info == 0, ""};
  auto order = row_order_of(factors);
  if (!order) return {unknown, false, "a pivot is out of range, or differs between process columns"};

  const GridResiduals<T> residuals(a, factors, std::move(*order));
  Findings found{{}, residuals.probe(), info, first_zero_pivot(factors), multipliers_are_bounded(factors)};
  if (check == Check::factorization) found.error = residuals.factorization();
  if (check != Check::factorization && a.m == a.n && found.first_zero == 0) found.error = residuals.solve();
  return judge(found, tolerance * unit_roundoff<T>);
}

template <class T>
Verdict check_grid_solution(const Source<T>& a, char trans, const Source<T>& b, GridMatrix<T>& x, double tolerance) {
  using W = Wide<T>;
  const auto rounded = [](W entry) { return W(static_cast<T>(entry)); };
  const auto summed = [&](std::vector<W> parts) {
    x.grid.combine(std::span(parts), MPI_SUM);
    return parts;
  };
  // With a random v, op(A) X v - B v shows any wrong column.
  const std::vector<W> v = gaussian_columns<W>({b.n, 1}, Seed::probe);
  std::vector<W> xv(a.n);
  std::vector<W> residual(a.n);
  std::vector<W> own(x.rows.indices.size());
  const Source<T> own_b = part_of(b, x.rows.indices, x.columns.indices);
  for (int64_t j = 0; j < own_b.n; ++j) {
    own_b.write_column(j, own);
    for (int64_t i = 0; i < own_b.m; ++i) {
      xv[x.rows.indices[i]] += W(x.local()(i, j)) * v[x.columns.indices[j]];
      residual[x.rows.indices[i]] -= rounded(own[i]) * v[x.columns.indices[j]];
    }
  }
  xv = summed(xv);

  const mpi::Grid place = x.grid.place();
  const HeldIndices columns(0, a.n, 0, x.layout.nb, place.columns, 0, place.column);
  const Source<T> own_a = part_of(a, x.rows.indices, columns.indices);
  SharedSum<W> product(a.n, own_a.n);
  std::vector<double> of_column(own_a.n);
  for_each_column(own_a, 0, own_a.n, [&](int64_t j, std::span<const W> column) {
    W* const y = product.mine();
    for (int64_t i = 0; i < own_a.m; ++i) {
      W entry = rounded(column[i]);
      if constexpr (is_complex<T>) entry = trans == 'C' ? std::conj(entry) : entry;
      const auto [to, from] = trans == 'N' ? std::pair(x.rows.indices[i], columns.indices[j])
                                           : std::pair(columns.indices[j], x.rows.indices[i]);
      y[to] += entry * xv[from];
    }
    of_column[j] = largest(column);
  });
  std::ranges::transform(product.total(), residual, residual.begin(), std::plus());
  // n times the largest entry bounds the norm of A.
  const double size = x.grid.combined(largest(of_column), MPI_MAX) * largest(xv) * static_cast<double>(a.n);
  const double error = relative(largest(summed(residual)), size, a.n);
  return {error, error <= tolerance * unit_roundoff<T>, ""};
}

#define INSTANTIATE(T)                                                                       \
  template Verdict check_grid_factors(const Source<T>&, GridMatrix<T>&, Int, Check, double); \
  template Verdict check_grid_solution(const Source<T>&, char, const Source<T>&, GridMatrix<T>&, double);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
