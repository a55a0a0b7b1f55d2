#include "backend/host/elementwise.hpp"

#include <cmath>
#include <limits>

#include "backend/host/threads.hpp"
#include "backend/tuning.hpp"

namespace getrf::host {
namespace {

template <class T>
Real<T> sum_of_parts(T x) {
  return is_complex<T> ? std::abs(std::real(x)) + std::abs(std::imag(x)) : std::abs(std::real(x));
}

template <class R>
R max_or_nan(R so_far, R next) {
  return next > so_far || std::isnan(next) ? next : so_far;
}

/// Without the recovery of infinities, which keeps std::complex's product from being vectorized.
template <class T>
T plain_product(T a, T b, bool conjugate_a) {
  if constexpr (is_complex<T>) {
    const Real<T> im = conjugate_a ? -a.imag() : a.imag();
    return {a.real() * b.real() - im * b.imag(), a.real() * b.imag() + im * b.real()};
  } else {
    return a * b;
  }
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
    for (int64_t i = rows.begin; i < rows.end; ++i) {
      const T entry = T(from(i, j)) * (scales.rows != nullptr ? scales.rows[i] : 1) * column;
      to(i, j) = static_cast<To>(scales.add ? T(to(i, j)) + entry : entry);
    }
  });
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
      for (int64_t i = rows.begin; i < rows.end; ++i) to(i, j) = factor * sum_of_parts(from(i, j));
    });
  }

  void reduce(Reduction how, const R* row_weights, Input<T> a, R* sums, R* maxima) override {
    for_each_column(a.m, a.n, how.of_rows, [&](Range rows, int64_t j) {
      const int64_t end = how.diagonal ? std::min(rows.end, j + *how.diagonal + 1) : rows.end;
      for (int64_t i = rows.begin; i < end; ++i) {
        const R weight = row_weights != nullptr ? row_weights[i] : 1;
        const R size = weight * (how.moduli ? std::abs(a(i, j)) : sum_of_parts(a(i, j)));
        const int64_t line = how.of_rows ? i : j;
        sums[line] += size;
        maxima[line] = max_or_nan(maxima[line], size);
      }
    });
  }

  void residual(Op op, Input<T> a, const T* x, T* r, R* w) override {
    for_each_column(a.m, a.n, op == Op::none, [&](Range rows, int64_t j) {
      for (int64_t i = rows.begin; i < rows.end; ++i) {
        const auto [line, inner] = op == Op::none ? std::pair(i, j) : std::pair(j, i);
        r[line] -= plain_product(a(i, j), x[inner], op == Op::conjugate_transpose);
        if (w != nullptr) w[line] += sum_of_parts(a(i, j)) * sum_of_parts(x[inner]);
      }
    });
  }

  void measure_errors(Input<T> x, Input<T> r, Input<R> w, ColumnErrors<R>* errors) override {
    const R underflow = static_cast<R>(x.m + 1) * std::numeric_limits<R>::min();
    for_each_column(x.m, x.n, false, [&](Range rows, int64_t j) {
      ColumnErrors<R> found{};
      for (int64_t i = rows.begin; i < rows.end; ++i) {
        const R size = sum_of_parts(r(i, j));
        found.solution = max_or_nan(found.solution, sum_of_parts(x(i, j)));
        found.residual = max_or_nan(found.residual, size);
        if (!w.empty()) found.componentwise = max_or_nan(found.componentwise, size / (w(i, j) + underflow));
      }
      errors[j] = found;
    });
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
