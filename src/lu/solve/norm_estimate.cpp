// Hager's estimate of a 1-norm with Higham's safeguards, as LAPACK's Xlacn2. A solve takes about as long for a few
// columns as for one, so all the searches go in step.
#include "lu/solve/norm_estimate.hpp"

#include <algorithm>
#include <cmath>

namespace getrf::lu {
namespace {

/// The search for the column of M with the largest norm.
template <class T>
struct ColumnSearch {
  double estimate = 0;
  int64_t column = -1;
  bool done = false;

  /// Takes M x, and leaves the signs from which M^H makes the gradient of |M x|.
  void take_product(std::span<T> x) {
    const double norm = one_norm<T>(x);
    done = norm <= estimate || std::isinf(norm) || x.size() == 1;
    estimate = std::max(estimate, norm);
    for (T& entry : x) entry = entry == T(0) ? T(1) : entry / static_cast<Real<T>>(modulus(entry));
  }

  /// Takes the gradient, and leaves the column of the identity that it points to.
  void take_gradient(std::span<T> x) {
    if (const double norm = one_norm<T>(x); std::isinf(norm)) estimate = norm;
    const auto steepest = std::ranges::max_element(x, {}, modulus<T>);
    done = std::isinf(estimate) || (column >= 0 && modulus(x[column]) == modulus(*steepest));
    column = steepest - x.begin();
    std::ranges::fill(x, T(0));
    *steepest = 1;
  }
};

}  // namespace

template <class T>
std::vector<double> estimate_one_norms(int64_t n, int64_t count, const ApplyMatrices<T>& apply) {
  using R = Real<T>;
  constexpr int most_products = 9;
  std::vector<T> x(2 * count * n, T(1 / static_cast<R>(n)));
  const auto column = [&](int64_t j) { return std::span(x).subspan(j * n, n); };
  // A vector of alternating signs catches the matrices that mislead the search.
  for (int64_t j = count; j < 2 * count; ++j) {
    for (int64_t i = 0; i < n; ++i) {
      x[j * n + i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<R>(i) / static_cast<R>(std::max<int64_t>(1, n - 1)));
    }
  }
  const double length = one_norm<T>(column(count));
  apply(x, false);
  std::vector<double> estimates;
  for (int64_t j = 0; j < count; ++j) estimates.push_back(one_norm<T>(column(count + j)) / length);
  x.resize(count * n);

  std::vector<ColumnSearch<T>> searches(count);
  for (int products = 1;; ++products) {
    const bool gradient = products % 2 == 0;
    for (int64_t j = 0; j < count; ++j) {
      if (!searches[j].done) gradient ? searches[j].take_gradient(column(j)) : searches[j].take_product(column(j));
      if (searches[j].done) std::ranges::fill(column(j), T(0));
      estimates[j] = std::max(estimates[j], searches[j].estimate);
    }
    if (products == most_products || std::ranges::all_of(searches, &ColumnSearch<T>::done)) return estimates;
    apply(x, !gradient);
  }
}

#define INSTANTIATE(T) template std::vector<double> estimate_one_norms(int64_t, int64_t, const ApplyMatrices<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
