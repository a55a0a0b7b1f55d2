#include "testing/mpi/grid_check.hpp"

#include <limits>

#include "testing/mpi/solvers.hpp"
#include "testing/testers/measures.hpp"
#include "testing/testers/residuals.hpp"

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

/// X v, whole on every process.
template <class T>
std::vector<Wide<T>> times(GridMatrix<T>& x, const std::vector<Wide<T>>& v) {
  const Matrix<T> mine = x.local();
  std::vector<Wide<T>> y(x.size.m);
  for (int64_t j = 0; j < mine.n; ++j) {
    for (int64_t i = 0; i < mine.m; ++i) y[x.rows.indices[i]] += Wide<T>(mine(i, j)) * v[x.columns.indices[j]];
  }
  return x.grid.processes().sum(std::move(y));
}

template <class T>
double factorization_error(const Residuals<T>& residuals, const GridMatrix<T>& lu) {
  GridMatrix<T> l(lu.grid, lu.size, lu.layout);
  GridMatrix<T> u = l;
  GridMatrix<T> product = l;
  residuals.write_factor(true, 0, l.local());
  residuals.write_factor(false, 0, u.local());
  const T one = 1;
  constexpr Int depth = 512;
  for (Int k = 0; k < std::min(l.m(), l.n()); k += depth) {
    const Int m = l.m() - k;
    const Int n = l.n() - k;
    const Int width = std::min({depth, m, n});
    const Int i = l.ia + k;
    const Int j = l.ja + k;
    pick<T>(psgemm_, pdgemm_, pcgemm_, pzgemm_)("N", "N", &m, &n, &width, &one, l.storage.data(), &i, &j, l.desca(),
                                                u.storage.data(), &i, &j, u.desca(), &one, product.storage.data(), &i,
                                                &j, product.desca());
  }
  const Matrix<T> mine = product.local();
  return residuals.factorization([&](int64_t first, int64_t count) { return mine.block(0, first, mine.m, count); });
}

template <class T>
std::optional<double> solve_error(const Residuals<T>& residuals, GridMatrix<T>& lu) {
  Int info = 0;
  const auto error = residuals.solve([&](std::vector<Wide<T>>& b) {
    for (auto& entry : b) entry = static_cast<T>(entry);
    GridMatrix<T> x(lu.grid, {lu.n(), 1}, lu.layout);
    x.fill_from({lu.n(), 1, [&](int64_t, std::span<Wide<T>> column) { std::ranges::copy(b, column.begin()); }});
    info = grid_getrs('N', lu, x);
    return times(x, {1});
  });
  return info == 0 ? error : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

template <class T>
Verdict check_grid_factors(const Source<T>& a, GridMatrix<T>& factors, Int info, Check check, double tolerance) {
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  if (!factors.grid.agree_on(info)) return {unknown, false, "info differs between processes"};
  if (a.m == 0 || a.n == 0) return {0, info == 0, ""};
  auto order = row_order_of(factors);
  if (!order) return {unknown, false, "a pivot is out of range, or differs between process columns"};

  const Residuals<T> residuals(ScaledSource<T>(a, factors.grid.processes()),
                               {factors.local(), factors.rows.indices, factors.columns.indices}, std::move(*order));
  std::optional<double> error;
  if (check == Check::factorization) {
    error = factorization_error(residuals, factors);
  } else if (a.m == a.n && residuals.first_zero_pivot() == 0) {
    error = solve_error(residuals, factors);
  }
  return residuals.judge(error, tolerance * unit_roundoff<T>, info);
}

template <class T>
Verdict check_grid_solution(const Source<T>& a, char trans, const Source<T>& b, GridMatrix<T>& x, double tolerance) {
  if (a.n == 0) return {};
  // With a random v, op(A) X v - B v shows any wrong column.
  const auto v = gaussian_columns<Wide<T>>(b.n, 1, Seed::probe);
  GridMatrix<T> stored_b(x.grid, x.size, x.layout);
  stored_b.fill_from(b);
  const auto xv = times(x, v);
  const auto bv = times(stored_b, v);
  const ScaledSource<T> scaled(a, x.grid.processes());
  Verdict verdict = judge_solution(scaled.solution_error(xv, bv, trans), a.n, tolerance * unit_roundoff<T>);
  if (verdict.ok && trans == 'N' && b.n == 1)
    verdict.note = fmt::format("HPL's scaled residual: {:.2e}, where HPL passes below 16", scaled.hpl_residual(xv, bv));
  return verdict;
}

#define INSTANTIATE(T)                                                                       \
  template Verdict check_grid_factors(const Source<T>&, GridMatrix<T>&, Int, Check, double); \
  template Verdict check_grid_solution(const Source<T>&, char, const Source<T>&, GridMatrix<T>&, double);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
