// Hager's estimate of a 1-norm with Higham's safeguards, as LAPACK's Xgecon uses it. The solves run on the device, and
// the few passes over a vector between them on the host. Neither norm depends on the row exchanges.
#include "lu/solve/gecon.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "lu/solve/sweeps.hpp"

namespace getrf::lu {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
View<T> as_column(std::vector<T>& x) {
  return {x.data(), std::ssize(x), 1, std::ssize(x)};
}

/// Infinite if there is a NaN.
template <class T>
double one_norm(const std::vector<T>& x) {
  const double sum =
      std::accumulate(x.begin(), x.end(), 0.0, [](double total, T entry) { return total + std::abs(entry); });
  return std::isnan(sum) ? infinity : sum;
}

/// A lower bound on the 1-norm of an n x n matrix M. apply(x, adjoint) replaces x by M x or by M^H x.
template <class T, class Apply>
double estimate_one_norm(int64_t n, Apply apply) {
  using R = Real<T>;
  constexpr int most_rounds = 5;
  std::vector<T> x(n, T(1 / static_cast<R>(n)));
  double estimate = 0;
  int64_t column = -1;
  for (int round = 1;; ++round) {
    apply(x, false);
    const double previous = estimate;
    estimate = std::max(estimate, one_norm(x));
    if (n == 1 || estimate == infinity) return estimate;
    if (estimate == previous || round == most_rounds) break;
    // The gradient of |M x| points to the column to try next.
    for (T& entry : x) entry = entry == T(0) ? T(1) : entry / std::abs(entry);
    apply(x, true);
    if (one_norm(x) == infinity) return infinity;
    const auto steepest = std::ranges::max_element(x, {}, [](T entry) { return std::abs(entry); });
    if (column >= 0 && std::abs(x[column]) == std::abs(*steepest)) break;
    column = steepest - x.begin();
    std::ranges::fill(x, T(0));
    x[column] = 1;
  }
  // A vector of alternating signs catches the matrices that mislead the search.
  for (int64_t i = 0; i < n; ++i) x[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<R>(i) / static_cast<R>(n - 1));
  const double length = one_norm(x);
  apply(x, false);
  return std::max(estimate, one_norm(x) / length);
}

/// Multiplies by a vector too small for any sum to overflow. `work` has two columns.
template <class T>
bool holds_nan(Stream& stream, Input<T> a, View<T> work) {
  std::vector<T> x(a.n, T(std::numeric_limits<Real<T>>::epsilon() / static_cast<Real<T>>(a.n)));
  const View<T> product = work.columns({1, 2});
  stream.copy(as_column(x), work.columns({0, 1}));
  stream.set_zero(product.bytes());
  stream.kernels<T>().gemm(Op::none, a, work.columns({0, 1}), product);
  stream.copy(product, as_column(x));
  stream.synchronize();
  return std::ranges::any_of(x, [](T entry) { return entry != entry; });  // NOLINT(misc-redundant-expression)
}

/// Its index and its magnitude.
template <class T>
std::pair<int64_t, double> smallest_pivot(Stream& stream, Input<T> a) {
  std::vector<T> diagonal(a.n);
  stream.copy(Input<T>{a.data, 1, a.n, a.ld + 1}, View<T>{diagonal.data(), 1, a.n, 1});
  stream.synchronize();
  const auto smallest = std::ranges::min_element(diagonal, {}, [](T pivot) { return std::abs(pivot); });
  return {smallest - diagonal.begin(), std::abs(*smallest)};
}

}  // namespace

template <class T>
double estimate_condition(DeviceGroup& group, Workspace& workspace, Norm norm, const Factors<T>& factors,
                          double a_norm) {
  const View<T> a = factors.lu.parts.front();
  const Scratch scratch(workspace);
  const Options native{.math = Math::native};
  const Sweeps<T> sweeps(group, workspace, Op::none, factors.lu, 2, native);
  if (workspace.counting) return 0;

  // A solve meets numbers from scale / max(1, |A|) to scale cond(A) / min(1, |A|). This scale keeps the largest at
  // cond(A), unless the smallest would then lose digits.
  constexpr double smallest = std::numeric_limits<Real<T>>::min() / std::numeric_limits<Real<T>>::epsilon();
  const auto scale = static_cast<Real<T>>(std::max(std::min(1.0, a_norm), std::max(1.0, a_norm) * smallest));
  Stream& stream = *group[0].update;
  const auto apply = [&](std::vector<T>& x, bool adjoint) {
    for (T& entry : x) entry *= scale;
    stream.copy(as_column(x), sweeps.x(1));
    sweeps.enqueue(adjoint == (norm == Norm::one) ? Op::conjugate_transpose : Op::none, 1);
    stream.copy(sweeps.x(1), as_column(x));
    stream.synchronize();
  };
  double scaled_norm = estimate_one_norm<T>(a.n, apply);
  // Rounding can hide a singular matrix from the search, but not from the column of its smallest pivot.
  if (const auto [column, pivot] = smallest_pivot<T>(stream, a); scaled_norm * pivot < scale) {
    std::vector<T> x(a.n);
    x[column] = 1;
    apply(x, false);
    scaled_norm = std::max(scaled_norm, one_norm(x));
  }
  if (scaled_norm == infinity && holds_nan<T>(stream, a, sweeps.x(2))) return std::nan("");
  return scaled_norm == 0 ? 0 : scale / a_norm / scaled_norm;
}

#define INSTANTIATE(T) template double estimate_condition(DeviceGroup&, Workspace&, Norm, const Factors<T>&, double);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
