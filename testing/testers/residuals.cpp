#include "testing/testers/residuals.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "testing/testers/host_blas.hpp"
#include "testing/testers/measures.hpp"

namespace getrf::testers {
namespace {

constexpr int64_t block_width = 512;
constexpr int64_t probe_count = 3;

/// Brings a magnitude to about 1. A power of two scales without rounding.
double scale_for(long double size) {
  return std::isfinite(size) && size > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(size), -1000, 1000)) : 1;
}

/// As for_each_column; visit(j, column) gets column indices[j].
template <class T, class Visit>
void for_columns(const Source<T>& a, std::span<const int64_t> indices, const Visit& visit) {
  const auto write_column = [&](int64_t j, std::span<Wide<T>> column) { a.write_column(indices[j], column); };
  for_each_column<T>({a.m, std::ssize(indices), write_column}, 0, std::ssize(indices), visit);
}

/// Y += (scale column) X(j, :), where the columns of Y are m apart.
template <class T>
void add_outer_product(std::span<const T> column, double scale, Matrix<const Wide<T>> x, int64_t j, Wide<T>* y,
                       int64_t m) {
  for (int64_t c = 0; c < x.n; ++c) {
    const Wide<T> weight = x(j, c);
    for (int64_t i = 0; i < std::ssize(column); ++i) y[i + c * m] += Wide<T>(column[i]) * scale * weight;
  }
}

/// y -= (scale a) x, with the rows shared among the threads.
template <class T>
void subtract_product(Matrix<T> a, double scale, const Wide<T>* x, Wide<T>* y) {
  constexpr int64_t rows = 1024;
#pragma omp parallel for schedule(static) if (a.m > rows)
  for (int64_t top = 0; top < a.m; top += rows) {
    const Matrix<T> part = a.block(top, 0, std::min(rows, a.m - top), a.n);
    for (int64_t j = 0; j < a.n; ++j) {
      add_outer_product(std::span<const T>(part.column(j), part.m), -scale, {x, a.n, 1, a.n}, j, y + top, part.m);
    }
  }
}

template <class W>
Matrix<const W> with_rows(const std::vector<W>& columns, int64_t rows) {
  return {columns.data(), rows, std::ssize(columns) / rows, rows};
}

/// (scale a) X through the BLAS, which pays for many columns.
template <class T, class W>
std::vector<W> product_by_blocks(const Source<T>& a, double scale, Matrix<W> x) {
  std::vector<W> product(a.m * x.n);
  std::vector<W> storage(a.m * std::min(block_width, a.n));
  for (int64_t first = 0; first < a.n; first += block_width) {
    const Matrix<W> block{storage.data(), a.m, std::min(block_width, a.n - first), a.m};
    for_each_column(a, first, block.n, [&](int64_t j, std::span<const W> column) {
      std::ranges::transform(column, block.column(j - first), [&](W entry) { return entry * scale; });
    });
    HostBlas<W>::add_product(block, x.block(first, 0, block.n, x.n), {product.data(), a.m, x.n, a.m});
  }
  return product;
}

}  // namespace

template <class T>
ScaledSource<T>::ScaledSource(const Source<T>& source, Processes all) : source(source), processes(std::move(all)) {
  for (int64_t j = processes.rank; j < source.n; j += processes.count) own_columns.push_back(j);
  std::vector<long double> norms(own_columns.size());
  for_columns(source, own_columns, [&](int64_t j, auto column) { norms[j] = norm(Norm::two, column); });
  const long double whole = std::sqrt(processes.sum(std::pow(norm(Norm::two, norms), 2)));
  scale = scale_for(whole / std::sqrt(source.m * source.n));
  scaled_norm = static_cast<double>(whole * scale);
}

template <class T>
auto ScaledSource<T>::times(const Columns& x, char trans) const -> Columns {
  using W = Wide<T>;
  const auto weights = with_rows(x, source.n);
  SharedSum<W> sum(source.m * weights.n, source.n);
  for_columns(source, own_columns, [&](int64_t own, std::span<W> column) {
    const int64_t j = own_columns[own];
    if (trans == 'N') return add_outer_product<W>(column, scale, weights, j, sum.mine(), source.m);
    for (W& entry : column) {
      if constexpr (is_complex<T>) entry = trans == 'C' ? std::conj(entry) : entry;
      entry *= scale;
    }
    for (int64_t c = 0; c < weights.n; ++c)
      sum.mine()[j + c * source.n] = std::inner_product(column.begin(), column.end(), weights.column(c), W());
  });
  return processes.sum(sum.total());
}

template <class T>
double ScaledSource<T>::solution_error(Columns x, Columns b, char trans) const {
  const int64_t n = source.n;
  const int64_t count = std::ssize(x) / n;
  const auto column = [n](Columns& all, int64_t j) { return std::span(all).subspan(j * n, n); };
  for (int64_t j = 0; j < count; ++j) {
    const double scale_of_x = scale_for(norm(Norm::infinity, column(x, j)));
    for (auto& entry : column(x, j)) entry *= scale_of_x;
    for (auto& entry : column(b, j)) entry = entry * scale * scale_of_x;
  }
  const bool many = count > probe_count && trans == 'N';
  Columns ax = many ? product_by_blocks(source, scale, Matrix<Wide<T>>{x.data(), n, count, n}) : times(x, trans);
  double worst = 0;
  for (int64_t j = 0; j < count; ++j)
    worst = worse(worst, normwise_error(Norm::two, scaled_norm, column(x, j), column(ax, j), column(b, j)));
  return worst / static_cast<double>(n);
}

template <class T>
double ScaledSource<T>::hpl_residual(const Columns& x, Columns b) const {
  SharedSum<double> row_sums(source.m, source.n);
  for_columns(source, own_columns, [&](int64_t /*own*/, std::span<Wide<T>> column) {
    double* const sums = row_sums.mine();
    for (int64_t i = 0; i < source.m; ++i) sums[i] += std::abs(column[i] * scale);
  });
  const long double of_a = norm(Norm::infinity, processes.sum(row_sums.total()));
  Columns residual = times(x);
  for (int64_t i = 0; i < source.m; ++i) residual[i] -= b[i] *= scale;
  const long double size = of_a * norm(Norm::infinity, x) + norm(Norm::infinity, b);
  return static_cast<double>(norm(Norm::infinity, residual) / (unit_roundoff<T> * size * source.n));
}

template <class T>
Verdict Residuals<T>::judge(std::optional<double> given, double limit, int64_t info, bool pivoted) const {
  const Columns v = gaussian_columns<W>(n_, probe_count, Seed::probe);
  const Columns av = a.times(v);
  const double probe = probe_error(order_, av, times_factor(true, times_factor(false, v))) / static_cast<double>(n_);
  const double error = given.value_or(probe);
  const std::string note = given ? "" : "there is no system to solve, so the error is max|PAv-L(Uv)|/(N*max|Av|)";
  if (!(error < limit)) return {error, false, note};
  if (!(probe < limit)) return {error, false, fmt::format("max|PAv-L(Uv)|/(N*max|Av|) is {:.2e}", probe)};
  if (const int64_t zero = first_zero_pivot(); zero != info)
    return {error, false, fmt::format("info is {}, but the diagonal of U calls for {}", info, zero)};
  if (pivoted && !multipliers_are_bounded()) return {error, false, "a pivot is not the largest of its column"};
  return {error, true, note};
}

Verdict judge_solution(double error, int64_t n, double limit, const Verdict& of_factors) {
  if (!of_factors.ok)
    return {error, false, fmt::format("the factors are wrong, with an error of {:.2e}", of_factors.error)};
  if (error < limit_of_solution(limit, n)) return {error, true, ""};
  return {error, false, "the solution is wrong"};
}

template <class T>
int64_t Residuals<T>::rows_of_u(int64_t j) const {
  return std::ranges::upper_bound(lu_.rows, lu_.columns[j]) - lu_.rows.begin();
}

template <class T>
auto Residuals<T>::times_factor(bool lower, const Columns& x) const -> Columns {
  const Matrix<T> lu = lu_.entries;
  const auto weights = with_rows(x, lower ? k_ : n_);
  SharedSum<W> sum(lu.m * weights.n, lu.n);
#pragma omp parallel for num_threads(threads_for(lu.n)) schedule(static, 1)
  for (int64_t j = 0; j < lu.n; ++j) {
    if (lu_.columns[j] >= weights.m) continue;
    const int64_t top = lower ? rows_of_u(j) : 0;
    const std::span<const T> column(lu.column(j) + top, lower ? lu.m - top : rows_of_u(j));
    add_outer_product(column, lower ? 1 : a.scale, weights, lu_.columns[j], sum.mine() + top, lu.m);
  }
  const Columns mine = sum.total();
  const int64_t rows = lower ? m_ : k_;
  Columns y(rows * weights.n);
  for (int64_t c = 0; c < weights.n; ++c) {
    if (lower && a.processes.rank == 0) std::copy_n(weights.column(c), k_, &y[c * rows]);  // the unit diagonal
    for (int64_t i = 0; i < lu.m && lu_.rows[i] < rows; ++i) y[lu_.rows[i] + c * rows] += mine[i + c * lu.m];
  }
  return a.processes.sum(std::move(y));
}

template <class T>
int64_t Residuals<T>::first_zero_pivot() const {
  std::vector<double> zeros(k_);
  for (int64_t j = 0; j < lu_.entries.n; ++j) {
    const int64_t i = rows_of_u(j) - 1;
    if (i >= 0 && lu_.rows[i] == lu_.columns[j] && lu_.entries(i, j) == T(0)) zeros[lu_.rows[i]] = 1;
  }
  zeros = a.processes.sum(std::move(zeros));
  const auto first = std::ranges::find(zeros, 1);
  return first == zeros.end() ? 0 : first - zeros.begin() + 1;
}

/// Partial pivoting keeps |L| within 1, or within sqrt(2) for complex entries, which it compares by |re| + |im|.
template <class T>
bool Residuals<T>::multipliers_are_bounded() const {
  const auto is_too_large = [](W l) { return std::norm(l) > (is_complex<T> ? 2 : 1) * (1 + 32 * unit_roundoff<T>); };
  const Matrix<T> lu = lu_.entries;
  int64_t count = 0;
#pragma omp parallel for num_threads(threads_for(lu.n)) schedule(static, 1) reduction(+ : count)
  for (int64_t j = 0; j < lu.n; ++j)
    count += std::count_if(lu.column(j) + rows_of_u(j), lu.column(j) + lu.m, is_too_large);
  return a.processes.sum(count) == 0;
}

template <class T>
void Residuals<T>::write_factor(bool lower, int64_t first, Matrix<T> to) const {
  for (int64_t j = first; j < first + to.n; ++j) {
    for (int64_t i = 0; i < to.m; ++i) {
      const int64_t below = lu_.rows[i] - lu_.columns[j];
      const T entry = lu_.entries(i, j);
      if (lower) to(i, j - first) = below > 0 ? entry : T(below == 0 ? 1 : 0);
      if (!lower) to(i, j - first) = below > 0 ? T(0) : static_cast<T>(W(entry) * a.scale);
    }
  }
}

template <class T>
double Residuals<T>::factorization(const std::function<Matrix<T>(int64_t, int64_t)>& product) const {
  std::vector<double> squares(lu_.columns.size());
  for (int64_t first = 0; first < lu_.entries.n; first += block_width) {
    const Matrix<T> block = product(first, std::min(block_width, lu_.entries.n - first));
    for_columns(a.source, std::span(lu_.columns).subspan(first, block.n), [&](int64_t j, std::span<const W> column) {
      double sum = 0;
      for (int64_t i = 0; i < block.m; ++i) sum += std::norm(column[order_[lu_.rows[i]]] * a.scale - W(block(i, j)));
      squares[first + j] = sum;
    });
  }
  const long double error = std::sqrt(a.processes.sum(std::accumulate(squares.begin(), squares.end(), 0.0)));
  return relative(error, a.scaled_norm) / static_cast<double>(n_);
}

template <class T>
double Residuals<T>::factorization() const {
  std::vector<T> storage(m_ * std::min(block_width, n_));
  return factorization([&](int64_t first, int64_t count) {
    const Matrix<T> product{storage.data(), m_, count, m_};
    const int64_t depth = std::min(k_, first + count);
    write_factor(false, first, product.block(0, 0, depth, count));
    HostBlas<T>::multiply_by_lower(lu_.entries.block(0, 0, m_, depth), product);
    return product;
  });
}

template <class T>
double Residuals<T>::componentwise() const {
  constexpr int64_t affordable_multiplies = int64_t{1} << 33;
  const int64_t count = std::min(n_, std::max<int64_t>(128, affordable_multiplies / m_ / k_));
  const int threads = threads_for(count);
  std::vector<Columns> buffers(threads, Columns(m_));
  std::vector<double> errors(count);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (int64_t c = 0; c < count; ++c) {
    errors[c] = componentwise_in_column((c + 1) * n_ / count - 1, buffers[omp_get_thread_num()]);
  }
  return largest(errors);
}

template <class T>
double Residuals<T>::componentwise_in_column(int64_t j, std::span<W> column) const {
  constexpr int64_t rows = 64;
  // A multiplier or a term that underflows is off by u times this at most.
  constexpr long double tiny = std::numeric_limits<Real<T>>::min();
  const Matrix<T> lu = lu_.entries;
  a.source.write_column(j, column);
  double worst = 0;
  long double floor = tiny;
  for (int64_t top = 0; top < m_; top += rows) {
    const int64_t bottom = std::min(m_, top + rows);
    std::array<ProductEntry, rows> entries{};
    for (int64_t h = 0; h < std::min({j + 1, k_, bottom}); ++h) {
      const T u = lu(h, j);
      for (int64_t i = std::max(top, h); i < bottom; ++i) entries[i - top].add(i == h ? T(1) : lu(i, h), u);
    }
    for (int64_t i = top; i < bottom; ++i) {
      if (i <= j) floor += tiny * pivot_measure(lu(i, j)) + tiny * (is_complex<T> ? 2 : 1);
      // The multiplier may be a product with the pivot's reciprocal, whose smaller part underflows if the pivot is
      // huge.
      const long double pivot = i > j ? pivot_measure(lu(j, j)) : 0;
      entries[i - top].value -= static_cast<T>(column[order_[i]]);
      worst =
          worse(worst, entries[i - top].error_of_worse_part(floor + tiny * pivot * pivot * pivot_measure(lu(i, j))));
    }
  }
  return worst;
}

template <class T>
std::optional<double> Residuals<T>::solve(const std::function<Columns(Columns&)>& solver) const {
  Columns b = gaussian_columns<W>(n_, 1, Seed::right_side);
  for (W& entry : b) entry /= a.scale;
  Columns x = solver(b);
  if (!std::isfinite(norm(Norm::infinity, x))) return std::nullopt;
  return a.solution_error(std::move(x), std::move(b));
}

template <class T>
std::optional<double> Residuals<T>::solve() const {
  return solve([&](const Columns& b) {
    Columns x(k_);
    for (int64_t i = 0; i < k_; ++i) x[i] = b[order_[i]] * a.scale;
    // Takes what columns `first` to `end` contribute out of rows `top` to `bottom`.
    const auto eliminate = [&](int64_t top, int64_t bottom, int64_t first, int64_t end, double scale) {
      subtract_product(lu_.entries.block(top, first, bottom - top, end - first), scale, &x[first], x.data() + top);
    };
    for (int64_t first = 0; first < k_; first += block_width) {
      const int64_t end = std::min(first + block_width, k_);
      for (int64_t j = first; j < end; ++j) eliminate(j + 1, end, j, j + 1, 1);
      eliminate(end, k_, first, end, 1);
    }
    for (int64_t end = k_; end > 0; end -= block_width) {
      const int64_t first = std::max<int64_t>(end - block_width, 0);
      for (int64_t j = end - 1; j >= first; --j) {
        x[j] /= W(lu_.entries(j, j)) * a.scale;
        eliminate(first, j, j, j + 1, a.scale);
      }
      eliminate(0, first, first, end, a.scale);
    }
    return x;
  });
}

#define INSTANTIATE(T)             \
  template struct ScaledSource<T>; \
  template class Residuals<T>;
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
