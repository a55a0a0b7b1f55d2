#include "testing/testers/residuals.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "testing/testers/host_blas.hpp"
#include "testing/testers/measures.hpp"

namespace getrf::testers {
namespace {

constexpr int64_t block_width = 512;

double root_of_sum(const std::vector<double>& squares) {
  return std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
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

/// An entry of L U in extended precision, with a bound on the terms of each part. Floating point keeps the error of a
/// part to a multiple of u times its own bound, in the division by the pivot too.
template <class T>
class EntryOfProduct {
 public:
  void add(T l, T u) {
    real_.add(std::real(l), std::real(u));
    if constexpr (is_complex<T>) {
      real_.add(-l.imag(), u.imag());
      imaginary_.add(l.real(), u.imag());
      imaginary_.add(l.imag(), u.real());
    }
  }

  /// The multiplier may be a product with the pivot's reciprocal, whose smaller part underflows if the pivot is huge.
  void allow_for_reciprocal(T multiplier, T pivot) {
    const long double allowance = tiny * pivot_measure(pivot) * pivot_measure(pivot) * pivot_measure(multiplier);
    real_.bound += allowance;
    imaginary_.bound += allowance;
  }

  /// Of the worse part.
  [[nodiscard]] double error(T exact) const {
    return worse(real_.error(std::real(exact)), imaginary_.error(std::imag(exact)));
  }

 private:
  /// A number that underflows is off by u times this at most.
  static constexpr long double tiny = std::numeric_limits<Real<T>>::min();

  struct Part {
    long double sum = 0;
    long double bound = tiny;

    void add(long double l, long double u) {
      sum += l * u;
      bound += (std::abs(l) + tiny) * std::abs(u) + tiny;
    }
    [[nodiscard]] double error(long double exact) const { return static_cast<double>(std::abs(exact - sum) / bound); }
  };

  Part real_;
  Part imaginary_;
};

}  // namespace

template <class T>
Residuals<T>::Residuals(const Source<T>& a, Matrix<T> factors, std::vector<int64_t> order)
    : a_(a), factors_(factors), order_(std::move(order)), k_(std::min(a.m, a.n)) {
  // Each column has a scale of its own at first, so that one pass is enough.
  std::vector<double> most(a.n);
  std::vector<double> squares(a.n);
  for_each_column(a, 0, a.n, [&](int64_t j, std::span<const W> column) {
    most[j] = largest(column);
    squares[j] = sum_of_squares(column, scale_for(most[j]));
  });
  scale_ = scale_for(largest(most));
  for (int64_t j = 0; j < a.n; ++j) {
    if (most[j] > 0) squares[j] *= std::pow(scale_ / scale_for(most[j]), 2);
  }
  norm_ = root_of_sum(squares);
}

template <class T>
double Residuals<T>::factorization() const {
  const int64_t m = a_.m;
  std::vector<T> storage(m * std::min(block_width, a_.n));
  std::vector<double> squares(a_.n);
  for (int64_t first = 0; first < a_.n; first += block_width) {
    const Matrix<T> product{storage.data(), m, std::min(block_width, a_.n - first), m};
    const int64_t depth = std::min(k_, first + product.n);
    for (int64_t j = 0; j < product.n; ++j) {
      for (int64_t i = 0; i < depth; ++i)
        product(i, j) = i <= first + j ? static_cast<T>(W(factors_(i, first + j)) * scale_) : T(0);
    }
    HostBlas<T>::multiply_by_lower(factors_.block(0, 0, m, depth), product);
    for_each_column(a_, first, product.n, [&](int64_t j, std::span<const W> column) {
      double sum = 0;
      for (int64_t i = 0; i < m; ++i) sum += std::norm(column[order_[i]] * scale_ - W(product(i, j - first)));
      squares[j] = sum;
    });
  }
  return relative(root_of_sum(squares), norm_, a_.n);
}

template <class T>
double Residuals<T>::componentwise() const {
  constexpr int64_t affordable_multiplies = int64_t{1} << 33;
  const int64_t count = std::min(a_.n, std::max<int64_t>(128, affordable_multiplies / a_.m / k_));
  const int threads = threads_for(count);
  std::vector<Columns> buffers(threads, Columns(a_.m));
  std::vector<double> errors(count);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (int64_t c = 0; c < count; ++c) {
    errors[c] = componentwise_in_column((c + 1) * a_.n / count - 1, buffers[omp_get_thread_num()]);
  }
  return std::accumulate(errors.begin(), errors.end(), 0.0, worse);
}

template <class T>
double Residuals<T>::componentwise_in_column(int64_t j, std::span<W> column) const {
  constexpr int64_t rows = 64;
  a_.write_column(j, column);
  double worst = 0;
  for (int64_t top = 0; top < a_.m; top += rows) {
    const int64_t bottom = std::min(a_.m, top + rows);
    std::array<EntryOfProduct<T>, rows> entries{};
    for (int64_t h = 0; h < std::min({j + 1, k_, bottom}); ++h) {
      const T u = factors_(h, j);
      for (int64_t i = std::max(top, h); i < bottom; ++i) entries[i - top].add(i == h ? T(1) : factors_(i, h), u);
    }
    for (int64_t i = top; i < bottom; ++i) {
      if (i > j) entries[i - top].allow_for_reciprocal(factors_(i, j), factors_(j, j));
      worst = worse(worst, entries[i - top].error(static_cast<T>(column[order_[i]])));
    }
  }
  return worst;
}

template <class T>
std::optional<double> Residuals<T>::solve() const {
  const Columns b = gaussian_columns<W>({a_.m, 1}, Seed::right_side);
  Columns x = solve_with_factors(b);
  if (!std::isfinite(largest(x))) return std::nullopt;
  return backward_error(std::move(x), b);
}

template <class T>
double Residuals<T>::solution(const Source<T>& b, Matrix<T> x) const {
  Columns wide_x(x.m * x.n);
  Columns scaled_b(x.m * x.n);
  for_each_column(b, 0, b.n, [&](int64_t j, std::span<const W> column) {
    std::copy_n(x.column(j), x.m, &wide_x[j * x.m]);
    std::ranges::transform(column, &scaled_b[j * x.m], [&](W entry) { return entry * scale_; });
  });
  return backward_error(std::move(wide_x), scaled_b);
}

template <class T>
double Residuals<T>::backward_error(Columns x, Columns b) const {
  const int64_t n = a_.n;
  const int64_t count = std::ssize(x) / n;
  const auto column = [n](Columns& all, int64_t j) { return std::span(all).subspan(j * n, n); };
  for (int64_t j = 0; j < count; ++j) {
    const double scale = scale_for(largest(column(x, j)));
    for (W& entry : column(x, j)) entry *= scale;
    for (W& entry : column(b, j)) entry *= scale;
  }
  std::ranges::transform(count > probe_count ? times_a_by_blocks(x) : times_a(x), b, b.begin(), std::minus());
  double worst = 0;
  for (int64_t j = 0; j < count; ++j) {
    const double size = norm_ * std::sqrt(sum_of_squares(column(x, j)));
    worst = worse(worst, relative(std::sqrt(sum_of_squares(column(b, j))), size, n));
  }
  return worst;
}

template <class T>
double Residuals<T>::probe() const {
  const Columns v = gaussian_columns<W>({a_.n, probe_count}, Seed::probe);
  const Columns av = times_a(v);
  Columns difference = times_lower(times_upper(v));
  for (int64_t c = 0; c < probe_count; ++c) {
    for (int64_t i = 0; i < a_.m; ++i) difference[i + c * a_.m] -= av[order_[i] + c * a_.m];
  }
  return relative(largest(difference), largest(av), a_.n);
}

template <class T>
auto Residuals<T>::times_a(const Columns& x) const -> Columns {
  const auto weights = with_rows(x, a_.n);
  SharedSum<W> sum(a_.m * weights.n, a_.n);
  for_each_column(a_, 0, a_.n, [&](int64_t j, std::span<const W> column) {
    add_outer_product(column, scale_, weights, j, sum.mine(), a_.m);
  });
  return sum.total();
}

template <class T>
auto Residuals<T>::times_a_by_blocks(Columns& x) const -> Columns {
  const int64_t m = a_.m;
  const Matrix<W> weights{x.data(), a_.n, std::ssize(x) / a_.n, a_.n};
  Columns product(m * weights.n);
  Columns storage(m * std::min(block_width, a_.n));
  for (int64_t first = 0; first < a_.n; first += block_width) {
    const Matrix<W> block{storage.data(), m, std::min(block_width, a_.n - first), m};
    for_each_column(a_, first, block.n, [&](int64_t j, std::span<const W> column) {
      std::ranges::transform(column, block.column(j - first), [&](W entry) { return entry * scale_; });
    });
    HostBlas<W>::add_product(block, weights.block(first, 0, block.n, weights.n), {product.data(), m, weights.n, m});
  }
  return product;
}

template <class T>
auto Residuals<T>::times_upper(const Columns& x) const -> Columns {
  const auto weights = with_rows(x, a_.n);
  SharedSum<W> sum(k_ * weights.n, a_.n);
#pragma omp parallel for num_threads(threads_for(a_.n)) schedule(static, 1)
  for (int64_t j = 0; j < a_.n; ++j) {
    add_outer_product(std::span<const T>(factors_.column(j), std::min(j + 1, k_)), scale_, weights, j, sum.mine(), k_);
  }
  return sum.total();
}

template <class T>
auto Residuals<T>::times_lower(const Columns& x) const -> Columns {
  const auto weights = with_rows(x, k_);
  const T unit = 1;
  SharedSum<W> sum(a_.m * weights.n, k_);
#pragma omp parallel for num_threads(threads_for(k_)) schedule(static, 1)
  for (int64_t j = 0; j < k_; ++j) {
    add_outer_product(std::span<const T>(&unit, 1), 1, weights, j, sum.mine() + j, a_.m);
    add_outer_product(std::span<const T>(factors_.column(j) + j + 1, a_.m - j - 1), 1, weights, j, sum.mine() + j + 1,
                      a_.m);
  }
  return sum.total();
}

template <class T>
auto Residuals<T>::solve_with_factors(const Columns& b) const -> Columns {
  Columns x(k_);
  for (int64_t i = 0; i < k_; ++i) x[i] = b[order_[i]];
  // Takes what columns `first` to `end` contribute out of rows `top` to `bottom`.
  const auto eliminate = [&](int64_t top, int64_t bottom, int64_t first, int64_t end, double scale) {
    subtract_product(factors_.block(top, first, bottom - top, end - first), scale, &x[first], x.data() + top);
  };
  for (int64_t first = 0; first < k_; first += block_width) {
    const int64_t end = std::min(first + block_width, k_);
    for (int64_t j = first; j < end; ++j) eliminate(j + 1, end, j, j + 1, 1);
    eliminate(end, k_, first, end, 1);
  }
  for (int64_t end = k_; end > 0; end -= block_width) {
    const int64_t first = std::max<int64_t>(end - block_width, 0);
    for (int64_t j = end - 1; j >= first; --j) {
      x[j] /= W(factors_(j, j)) * scale_;
      eliminate(first, j, j, j + 1, scale_);
    }
    eliminate(0, first, first, end, scale_);
  }
  return x;
}

#define INSTANTIATE(T) template class Residuals<T>;
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
