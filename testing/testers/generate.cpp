#include "testing/testers/generate.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>

#include "testing/testers/applications.hpp"
#include "testing/testers/butterfly.hpp"

namespace getrf::testers {
namespace {

template <class W>
using WriteColumn = std::function<void(int64_t, std::span<W>)>;

/// Entries whose real and imaginary parts are draw(column, i, part).
template <class W, class Draw>
WriteColumn<W> random_columns(Seed seed, Draw draw) {
  return [=](int64_t j, std::span<W> column) {
    const RandomColumn random(seed, j);
    for (int64_t i = 0; i < std::ssize(column); ++i) {
      column[i] = draw(random, i, 0);
      if constexpr (is_complex<W>) column[i].imag(draw(random, i, 1));
    }
  };
}

/// Ones on the diagonal and below it, `width` in each column.
template <class W>
WriteColumn<W> band_of_ones(int64_t width) {
  return [=](int64_t j, std::span<W> column) {
    for (int64_t i = 0; i < std::ssize(column); ++i) column[i] = i >= j && i < j + width ? 1 : 0;
  };
}

double spectrum_value(Spectrum spectrum, double cond, int64_t i, int64_t count) {
  const RandomColumn random(Seed::spectrum, 0);
  const double position = static_cast<double>(i) / static_cast<double>(std::max<int64_t>(count - 1, 1));
  switch (spectrum) {
    case Spectrum::rand:
      return random.uniform(i);
    case Spectrum::rands:
      return 2 * random.uniform(i) - 1;
    case Spectrum::randn:
      return random.normal(i);
    case Spectrum::arith:
      return 1 - position + position / cond;
    case Spectrum::geo:
      return std::pow(cond, -position);
    case Spectrum::logrand:
      return std::pow(cond, -random.uniform(i));
    case Spectrum::cluster0:
      return i == 0 ? 1 : 1 / cond;
    case Spectrum::cluster1:
      return position < 1 ? 1 : 1 / cond;
  }
  throw std::logic_error("unknown spectrum");
}

std::vector<double> spectrum_of(const MatrixKind& kind, int64_t count) {
  const RandomColumn signs(Seed::spectrum, 1);
  std::vector<double> sigma(count);
  for (int64_t i = 0; i < count; ++i) {
    sigma[i] = spectrum_value(kind.spectrum, kind.cond, kind.reversed ? count - 1 - i : i, count);
    if (kind.family == Family::heev && signs.uniform(i) < 0.5) sigma[i] = -sigma[i];
  }
  return sigma;
}

template <class W>
WriteColumn<W> diagonal(std::vector<double> sigma) {
  return [sigma = std::move(sigma)](int64_t j, std::span<W> column) {
    std::ranges::fill(column, W(0));
    if (j < std::ssize(sigma)) column[j] = sigma[j];
  };
}

/// Column j of U Sigma V^H is U (Sigma (V^H e_j)).
template <class W>
WriteColumn<W> rotated_diagonal(std::vector<double> sigma, Size size, Seed right_seed) {
  return [sigma = std::move(sigma), u = Butterfly<W>(size.m, Seed::left_basis), v = Butterfly<W>(size.n, right_seed),
          n = size.n](int64_t j, std::span<W> column) {
    std::vector<W> row(n);
    row[j] = 1;
    v.apply_inverse(row);
    std::ranges::fill(column, W(0));
    std::ranges::transform(sigma, row, column.begin(), std::multiplies());
    u.apply(column);
  };
}

template <class W>
WriteColumn<W> entry_by_entry(EntryOf entry) {
  return [entry = std::move(entry)](int64_t j, std::span<W> column) {
    for (int64_t i = 0; i < std::ssize(column); ++i) {
      if constexpr (is_complex<W>) {
        column[i] = entry(i, j);
      } else {
        column[i] = entry(i, j).real();
      }
    }
  };
}

/// An imaginary part that is far below the roundoff of the real one, and whose square does not underflow.
template <class T>
constexpr double imaginary_step = std::is_same_v<Real<T>, double> ? 1e-20 : 1e-10;

template <class W>
WriteColumn<W> family_columns(const MatrixKind& kind, Size size, Seed seed, double step) {
  const auto sigma = [&] { return spectrum_of(kind, std::min(size.m, size.n)); };
  switch (kind.family) {
    case Family::rand:
      return random_columns<W>(seed, [](RandomColumn random, int64_t i, int part) { return random.uniform(i, part); });
    case Family::rands:
      return random_columns<W>(
          seed, [](RandomColumn random, int64_t i, int part) { return 2 * random.uniform(i, part) - 1; });
    case Family::randn:
      return random_columns<W>(seed, [](RandomColumn random, int64_t i, int part) { return random.normal(i, part); });
    case Family::zero:
      return band_of_ones<W>(0);
    case Family::identity:
      return band_of_ones<W>(1);
    case Family::jordan:
      return band_of_ones<W>(2);
    case Family::ones:
      return [](int64_t, std::span<W> column) { std::ranges::fill(column, W(1)); };
    case Family::kronecker:
      return [shift = static_cast<double>(size.m) / kind.cond](int64_t j, std::span<W> column) {
        for (int64_t i = 0; i < std::ssize(column); ++i) column[i] = i == j ? 1 + shift : 1;
      };
    case Family::diag:
      return diagonal<W>(sigma());
    case Family::svd:
      return rotated_diagonal<W>(sigma(), size, Seed::right_basis);
    case Family::poev:
    case Family::heev:
      return rotated_diagonal<W>(sigma(), size, Seed::left_basis);
    default:
      return entry_by_entry<W>(application_matrix(kind.family, std::max(size.m, size.n), step));
  }
}

/// Replaces each diagonal entry by the larger of the sums of magnitudes in its row and in its column.
template <class T>
Source<T> make_dominant(Source<T> source) {
  const int64_t k = std::min(source.m, source.n);
  std::vector<double> diagonal(k);
  SharedSum<double> row_sums(k, source.n);
  for_each_column(source, 0, source.n, [&](int64_t j, std::span<const Wide<T>> column) {
    double* const rows = row_sums.mine();
    double sum = 0;
    for (int64_t i = 0; i < source.m; ++i) {
      sum += pivot_measure(column[i]);
      if (i < k) rows[i] += pivot_measure(column[i]);
    }
    if (j < k) diagonal[j] = sum;
  });
  std::ranges::transform(diagonal, row_sums.total(), diagonal.begin(), worse);
  source.write_column = [plain = source.write_column, diagonal](int64_t j, std::span<Wide<T>> column) {
    plain(j, column);
    if (j < std::ssize(diagonal)) column[j] = diagonal[j];
  };
  return source;
}

/// As in LAPACK's tests, the extremes stay a factor of epsilon from the limits, which leaves room for growth.
template <class R>
double factor_of(Scale scale) {
  constexpr double tiny = std::numeric_limits<R>::min();
  const double small =
      scale == Scale::ufl || scale == Scale::ofl ? tiny / std::numeric_limits<R>::epsilon() : std::sqrt(tiny);
  return scale == Scale::ufl || scale == Scale::small ? small : 1 / small;
}

template <class T>
Source<T> make_scaled(Source<T> source, double factor) {
  source.write_column = [plain = source.write_column, factor](int64_t j, std::span<Wide<T>> column) {
    plain(j, column);
    for (auto& entry : column) entry *= factor;
  };
  return source;
}

}  // namespace

template <class T>
Source<T> generate(const MatrixKind& kind, Size size, Seed seed) {
  MatrixKind complete = kind;
  if (kind.cond == 0) complete.cond = 1 / std::sqrt(2 * unit_roundoff<T>);
  Source<T> source{size.m, size.n, family_columns<Wide<T>>(complete, size, seed, imaginary_step<T>)};
  if (kind.dominant) source = make_dominant(source);
  if (kind.scale != Scale::one) source = make_scaled(source, factor_of<Real<T>>(kind.scale));
  return source;
}

#define INSTANTIATE(T) template Source<T> generate(const MatrixKind&, Size, Seed);
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
