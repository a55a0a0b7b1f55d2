// The solves run on the devices, and the few passes over a vector between them on the host. Neither norm depends on
// the row exchanges. Small factors come to the host, which solves faster than it could wait for a device.
#include "lu/solve/gecon.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backend/host/trsm.hpp"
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
  const bool on_cpu = !group.properties().is_cpu() && lu.layout.owners == 1 && !options.reproducible &&
                      lu.n <= tuning::gecon_on_cpu_order;
  const View<T> factors{workspace.pinned.take<T>(on_cpu ? lu.n * lu.n : 0), lu.n, lu.n, lu.n};
  T* const pinned_x = workspace.pinned.take<T>(2 * lu.n);
  const auto holds_nan = [&] { return std::isnan(largest_of(reduce(group, workspace, {}, lu).maxima)); };
  if (workspace.counting) return holds_nan();
  if (!std::isfinite(a_norm) || a_norm == 0) return std::isnan(a_norm) ? a_norm : 0;

  // A solve meets numbers from scale / max(1, |A|) to scale cond(A) / min(1, |A|). This scale keeps the largest at
  // cond(A), unless the smallest would then lose digits.
  constexpr double smallest = std::numeric_limits<Real<T>>::min() / std::numeric_limits<Real<T>>::epsilon();
  const auto scale = static_cast<Real<T>>(std::max(std::min(1.0, a_norm), std::max(1.0, a_norm) * smallest));
  Stream& stream = *group[0].update;
  if (on_cpu) {
    stream.copy(lu.parts.front(), factors);
    stream.synchronize();
  }
  const auto apply = [&](std::vector<T>& x, bool adjoint) {
    const Op op = adjoint == (norm == Norm::one) ? Op::conjugate_transpose : Op::none;
    const View<T> b{pinned_x, lu.n, std::ssize(x) / lu.n, lu.n};
    std::ranges::transform(x, b.data, [&](T entry) { return entry * scale; });
    if (on_cpu) {
      for (const bool forward : {true, false}) host::trsm<T>(triangle_of_sweep(op, forward), op, factors, b);
    } else {
      stream.copy(b, sweeps.x(b.n));
      sweeps.enqueue(op, b.n);
      stream.copy(sweeps.x(b.n), b);
      stream.synchronize();
    }
    std::copy_n(b.data, x.size(), x.begin());
  };
  double scaled_norm = estimate_one_norms<T>(lu.n, 1, apply).front();
  // Rounding can hide a singular matrix from the search, but not from the column of its smallest pivot.
  std::vector<T> diagonal = on_cpu ? std::vector<T>(lu.n) : fetch_diagonal(group, lu);
  for (int64_t i = 0; on_cpu && i < lu.n; ++i) diagonal[i] = factors(i, i);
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
