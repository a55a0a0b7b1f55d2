// Hager's estimate of a 1-norm with Higham's safeguards, as LAPACK's Xgecon uses it. The solves run on the device, and
// the few passes over a vector between them on the host. Neither norm depends on the row exchanges.
#include "lu/solve/gecon.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "lu/solve/aligned.hpp"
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

}  // namespace

template <class T>
double estimate_reciprocal_condition(DeviceGroup& team, Norm norm, View<T> factors, double a_norm) {
  View<T> work;
  const Aligned<T> aligned = carve(team[0].workspace, [&](Arena& arena) {
    work = arena.take_matrix<T>(factors.n, 2);
    return Aligned<T>(team[0].device, factors, arena);
  });
  Stream& stream = *team[0].update;
  aligned.load(stream);

  // With this scale neither the vectors nor their solutions come near the ends of the range, however A is scaled.
  const auto scale = static_cast<Real<T>>(std::sqrt(a_norm));
  const View<T> on_device = work.columns({0, 1});
  const double scaled_norm = estimate_one_norm<T>(factors.n, [&](std::vector<T>& x, bool adjoint) {
    for (T& entry : x) entry *= scale;
    stream.copy(as_column(x), on_device);
    const Op op = adjoint == (norm == Norm::one) ? Op::conjugate_transpose : Op::none;
    enqueue_sweeps<T>(team, op, DistributedMatrix<T>::whole(aligned.view()), {on_device}, {});
    stream.copy(on_device, as_column(x));
    stream.synchronize();
  });
  if (scaled_norm == infinity && holds_nan<T>(stream, aligned.view(), work)) return std::nan("");
  return scaled_norm == 0 ? 0 : scale / a_norm / scaled_norm;
}

#define INSTANTIATE(T) template double estimate_reciprocal_condition(DeviceGroup&, Norm, View<T>, double);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
