// The solves run on the devices, and the few passes over a vector between them on the host. Neither norm depends on
// the row exchanges.
#include "lu/solve/gecon.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lu/host_vector.hpp"
#include "lu/solve/norm_estimate.hpp"
#include "lu/solve/sweeps.hpp"

namespace getrf::lu {

template <class T>
double estimate_condition(DeviceGroup& group, Workspace& workspace, Norm norm, const DistributedMatrix<T>& lu,
                          double a_norm, const Options& options) {
  const Scratch scratch(workspace);
  Options native = options;
  native.math = Math::native;
  const Sweeps<T> sweeps(group, workspace, Op::none, lu, 2, native);
  const auto holds_nan = [&] { return std::isnan(largest_of(reduce(group, workspace, {}, lu).maxima)); };
  if (workspace.counting) return holds_nan();
  if (!std::isfinite(a_norm) || a_norm == 0) return std::isnan(a_norm) ? a_norm : 0;

  // A solve meets numbers from scale / max(1, |A|) to scale cond(A) / min(1, |A|). This scale keeps the largest at
  // cond(A), unless the smallest would then lose digits.
  constexpr double smallest = std::numeric_limits<Real<T>>::min() / std::numeric_limits<Real<T>>::epsilon();
  const auto scale = static_cast<Real<T>>(std::max(std::min(1.0, a_norm), std::max(1.0, a_norm) * smallest));
  Stream& stream = *group[0].update;
  const auto apply = [&](std::vector<T>& x, bool adjoint) {
    const int64_t columns = std::ssize(x) / lu.n;
    for (T& entry : x) entry *= scale;
    upload(stream, x, sweeps.x(columns));
    sweeps.enqueue(adjoint == (norm == Norm::one) ? Op::conjugate_transpose : Op::none, columns);
    x = download(stream, sweeps.x(columns));
  };
  double scaled_norm = estimate_one_norms<T>(lu.n, 1, apply).front();
  // Rounding can hide a singular matrix from the search, but not from the column of its smallest pivot.
  const std::vector<T> diagonal = fetch_diagonal(group, lu);
  const auto pivot = std::ranges::min_element(diagonal, {}, [](T entry) { return std::abs(entry); });
  if (scaled_norm * std::abs(*pivot) < scale) {
    std::vector<T> x(lu.n);
    x[pivot - diagonal.begin()] = 1;
    apply(x, false);
    scaled_norm = std::max(scaled_norm, one_norm<T>(x));
  }
  if (std::isinf(scaled_norm) && holds_nan()) return std::nan("");
  return scaled_norm == 0 ? 0 : scale / a_norm / scaled_norm;
}

#define INSTANTIATE(T)                                                                                    \
  template double estimate_condition(DeviceGroup&, Workspace&, Norm, const DistributedMatrix<T>&, double, \
                                     const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
