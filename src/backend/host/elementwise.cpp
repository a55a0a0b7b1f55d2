#include "backend/host/elementwise.hpp"

#include <cmath>
#include <limits>

#include "backend/host/threads.hpp"
#include "backend/host/vector_kernels.hpp"
#include "backend/tuning.hpp"

namespace getrf::host {
namespace {

template <class R>
R max_or_nan(R so_far, R next) {
  return next > so_far || std::isnan(next) ? next : so_far;
}

/// Calls visit(rows, j) for all of an m x n matrix. Each thread has rows of its own, or else columns.
template <class Visit>
void for_each_column(int64_t m, int64_t n, bool own_rows, const Visit& visit) {
  if (m <= 0 || n <= 0) return;
  const int wanted = thread_count(m * n >= tuning::cpu_copy_shared_bytes ? tuning::cpu_copy_threads : 1);
  run_on_threads(wanted, [&](int thread, int threads) {
    const auto share = [&](int64_t count) { return Range{count * thread / threads, count * (thread + 1) / threads}; };
    const Range columns = own_rows ? Range{0, n} : share(n);
    for (int64_t j = columns.begin; j < columns.end; ++j) visit(own_rows ? share(m) : Range{0, m}, j);
  });
}

template <class T, class From, class To>
void convert(Scales<T> scales, View<const From> from, View<To> to) {
  for_each_column(to.m, to.n, false, [&](Range rows, int64_t j) {
    const Real<T> column = scales.columns != nullptr ? scales.columns[j] : 1;
    if (scales.add && column == 0) return;
    const auto store = [&](auto scaled) {
      for (int64_t i = rows.begin; i < rows.end; ++i)
        to(i, j) = static_cast<To>(scales.add ? T(to(i, j)) + scaled(i) : scaled(i));
    };
    if (scales.rows == nullptr) return store([&](int64_t i) { return T(from(i, j)) * column; });
    store([&](int64_t i) {
      const Real<T> row = scales.rows[i];
      if ((row > 1) != (column > 1)) return T(from(i, j)) * (row * column);
      return column > row ? T(from(i, j)) * column * row : T(from(i, j)) * row * column;
    });
  });
}

/// The sizes of `count` entries of a column.
template <class T>
void sizes_of(const T* entries, int64_t count, bool moduli, const Real<T>* weights, Real<T>* sizes) {
  for (int64_t i = 0; i < count; ++i) sizes[i] = magnitude(entries[i]);
  for (int64_t i = 0; i < count && is_complex<T> && moduli; ++i) sizes[i] = static_cast<Real<T>>(modulus(entries[i]));
  for (int64_t i = 0; i < count && weights != nullptr; ++i) sizes[i] *= weights[i];
}

/// A NaN stays in a sum of sizes, which tells of it, so that the maxima can be plain ones.
template <class R>
void take_into_line(const R* sizes, int64_t count, R& sum, R& maximum) {
  R total = 0;
  R most = 0;
#pragma omp simd reduction(+ : total) reduction(max : most)
  for (int64_t i = 0; i < count; ++i) {
    total += sizes[i];
    most = sizes[i] > most ? sizes[i] : most;
  }
  sum += total;
  maximum = std::isnan(sum) ? sum : std::max(maximum, most);
}

template <class R>
void take_into_lines(const R* sizes, int64_t count, R* sums, R* maxima) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) {
    const R sum = sums[i] + sizes[i];
    const R most = sizes[i] > maxima[i] ? sizes[i] : maxima[i];
    sums[i] = sum;
    maxima[i] = std::isnan(sum) ? sum : most;
  }
}

template <class T>
class HostElementwise final : public Elementwise<T> {
 public:
  using R = Real<T>;

  void scale(Scales<T> scales, Input<T> from, View<T> to) override { convert(scales, from, to); }
  void to_single(Scales<T> scales, Input<T> from, View<Single<T>> to) override { convert(scales, from, to); }
  void from_single(Scales<T> scales, Input<Single<T>> from, View<T> to) override { convert(scales, from, to); }

  void magnitudes(R factor, Input<T> from, View<R> to) override {
    for_each_column(to.m, to.n, false, [&](Range rows, int64_t j) {
      for (int64_t i = rows.begin; i < rows.end; ++i) to(i, j) = factor * magnitude(from(i, j));
    });
  }

  void reduce(Reduction how, const R* row_weights, Input<T> a, R* sums, R* maxima) override {
    for_each_column(a.m, a.n, how.of_rows, [&](Range rows, int64_t j) {
      const int64_t end = how.diagonal ? std::min(rows.end, j + *how.diagonal + 1) : rows.end;
      std::array<R, 256> sizes;  // NOLINT(*-member-init): written before it is read
      for (int64_t i = rows.begin; i < end; i += sizes.size()) {
        const int64_t count = std::min<int64_t>(sizes.size(), end - i);
        sizes_of(&a(i, j), count, how.moduli, row_weights != nullptr ? row_weights + i : nullptr, sizes.data());
        how.of_rows ? take_into_lines(sizes.data(), count, sums + i, maxima + i)
                    : take_into_line(sizes.data(), count, sums[j], maxima[j]);
      }
    });
  }

  void residual(Op op, Input<T> a, const T* x, T* r, R* w) override {
    for_each_column(a.m, a.n, op == Op::none, [&](Range rows, int64_t j) {
      if (op == Op::none) {
        const T factor = x[j];
        for (int64_t i = rows.begin; i < rows.end; ++i) r[i] -= plain_product(a(i, j), factor);
        for (int64_t i = rows.begin; i < rows.end && w != nullptr; ++i) w[i] += magnitude(a(i, j)) * magnitude(factor);
        return;
      }
      T sum = 0;
      R bound = 0;
      for (int64_t i = rows.begin; i < rows.end; ++i) {
        sum += plain_product(a(i, j), x[i], op == Op::conjugate_transpose);
        bound += magnitude(a(i, j)) * magnitude(x[i]);
      }
      r[j] -= sum;
      if (w != nullptr) w[j] += bound;
    });
  }

  void measure_errors(Input<T> x, Input<T> r, Input<R> w, ColumnErrors<R>* errors) override {
    const R underflow = static_cast<R>(x.m + 1) * std::numeric_limits<R>::min();
    for_each_column(x.m, x.n, false, [&](Range rows, int64_t j) {
      ColumnErrors<R> found{};
      for (int64_t i = rows.begin; i < rows.end; ++i) {
        const R size = magnitude(r(i, j));
        found.solution = max_or_nan(found.solution, magnitude(x(i, j)));
        found.residual = max_or_nan(found.residual, size);
        if (!w.empty()) found.componentwise = max_or_nan(found.componentwise, size / (w(i, j) + underflow));
      }
      errors[j] = found;
    });
  }

  void find_inverse_scales(Input<T> u, T* probe, kernels::InverseScales<R> scales) override {
    int least = std::numeric_limits<int>::max();
    int largest = 0;
    for (int64_t i = 0; i < u.n; ++i) {
      const R pivot = magnitude(u(i, i));
      least = std::min(least, kernels::InverseScales<R>::exponent(pivot));
      largest = std::max(largest, kernels::InverseScales<R>::exponent(pivot));
      scales.set(i, pivot);
    }
    if (!kernels::InverseScales<R>::needs_probe(least, largest)) return;

    // A row keeps these in its scales until they are set.
    R* const row_maxima = scales.rows;
    R* const sums = scales.columns;
    for (int64_t i = 0; i < u.n; ++i) {
      probe[i] = sums[i] = kernels::InverseScales<R>::probe_entry(i);
      row_maxima[i] = magnitude(u(i, i));
    }
    for (int64_t k = u.n - 1; k >= 0; --k) {
      const T solved = (probe[k] + kernels::InverseScales<R>::noise * sums[k]) / u(k, k);
      scales.set(k, magnitude(u(k, k)), row_maxima[k], sums[k], least);
      for (int64_t i = 0; i < k; ++i) {
        if (u(i, k) == T(0)) continue;
        row_maxima[i] = std::max(row_maxima[i], magnitude(u(i, k)));
        sums[i] += magnitude(u(i, k)) * magnitude(solved);
        probe[i] -= plain_product(u(i, k), solved);
      }
    }
  }
};

}  // namespace

template <class T>
Elementwise<T>& elementwise() {
  // Never destroyed, since threads may still be calling at exit; and not on the heap, which may be full.
  alignas(HostElementwise<T>) static std::array<std::byte, sizeof(HostElementwise<T>)> memory;
  static auto* const kernels = new (memory.data()) HostElementwise<T>;
  return *kernels;
}

#define INSTANTIATE(T) template Elementwise<T>& elementwise();
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host
