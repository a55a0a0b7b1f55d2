// |x - exact x| <= |inv(op(A))| f, where f = |r| + (n + 1) eps w covers the residual and its rounding. With the scale
// factors c of x, the largest entry of that is the 1-norm of diag(f) inv(op(A))^H diag(c), which is estimated.
// A small x has a still smaller bound, so f and c are raised for the estimate.
#include <limits>

#include "lu/host_vector.hpp"
#include "lu/solve/norm_estimate.hpp"
#include "lu/solve/refine.hpp"
#include "lu/solve/residual.hpp"

namespace getrf::lu {
namespace {

/// The power of two that raises a size below 1 to about that.
template <class R>
R raising_factor(R size) {
  return size > 0 ? std::max<R>(1, power_of_two_reciprocal(size)) : 1;
}

/// f, with each column times its factor.
template <class T>
std::vector<Real<T>> residual_bounds(const std::vector<T>& r, std::vector<Real<T>> w, int64_t n,
                                     const std::vector<Real<T>>& factors) {
  using R = Real<T>;
  for (size_t i = 0; i < w.size(); ++i) {
    const R factor = factors[i / n];
    const R rounding =
        w[i] * (factor * std::numeric_limits<R>::epsilon() / 2) + factor * std::numeric_limits<R>::denorm_min();
    w[i] = static_cast<R>(modulus(r[i] * factor)) + static_cast<R>(n + 1) * rounding;
  }
  return w;
}

/// Of a column whose largest entry is `size` before it is rounded to R's range. Long doubles hold any such product.
template <class R>
double relative_bound(long double error, long double size) {
  const long double underflow = 2.0L * std::numeric_limits<R>::denorm_min();
  if (size <= underflow || size > std::numeric_limits<R>::max()) return std::numeric_limits<double>::infinity();
  return static_cast<double>((error + underflow) / (size - underflow));
}

/// The largest modulus in diag(weights) x, or NaN. Empty weights are ones.
template <class T>
long double largest_entry(std::span<const T> x, const std::vector<Real<T>>& weights) {
  long double largest = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    const long double size = modulus(x[i]) * (weights.empty() ? 1.0L : weights[i]);
    if (size > largest || std::isnan(size)) largest = size;
  }
  return largest;
}

/// Multiplies by the weights, which repeat, and returns the largest modulus in each column.
template <class T>
std::vector<Real<T>> weigh(std::vector<T>& x, int64_t n, const std::vector<Real<T>>& weights) {
  std::vector<Real<T>> sizes;
  for (size_t first = 0; first < x.size(); first += n) {
    const Real<T>* const own = weights.empty() ? nullptr : &weights[first % weights.size()];
    double largest = 0;
    for (int64_t i = 0; i < n; ++i) {
      if (own != nullptr) x[first + i] *= own[i];
      largest = largest_of(std::array{largest, modulus(x[first + i])});
    }
    sizes.push_back(static_cast<Real<T>>(largest));
  }
  return sizes;
}

}  // namespace

template <class T>
void bound_errors(DeviceGroup& group, Workspace& workspace, const System<T>& system, const Refinement<T>& problem,
                  const std::vector<Real<T>>& column_scales, double* bounds, const Options& options) {
  using R = Real<T>;
  const int64_t n = problem.x.m;
  const int64_t width = std::min(problem.x.n, tuning::error_bound_columns);
  const Scratch scratch(workspace);
  const View<T> in = workspace.device[0].take_matrix<T>(n, 2 * width);
  const View<T> out = workspace.device[0].take_matrix<T>(n, 2 * width);
  std::vector<R> c = problem.op == Op::none ? system.scaling.columns : system.scaling.rows;
  const R c_factor = raising_factor(static_cast<R>(largest_of(c)));
  for (R& entry : c) entry *= c_factor;
  Stream& stream = *group[0].update;
  // Conjugation changes no modulus, so these two serve a plain transpose too.
  const auto solve_columns = [&](int64_t count, const std::vector<Real<T>>& sizes, bool with_op) {
    const Op op = with_op == (problem.op == Op::none) ? Op::none : Op::conjugate_transpose;
    add_correction(group, workspace, op, system, in.columns({0, count}), sizes, out.columns({0, count}), options);
  };
  for (int64_t first = 0; first < problem.x.n; first += width) {
    const Range batch{first, std::min(problem.x.n, first + width)};
    if (workspace.counting) {
      for (const bool with_op : {false, true}) solve_columns(batch.size(), {}, with_op);
      solve_columns(2 * batch.size(), {}, false);
      continue;
    }
    const std::vector<T> solutions = download(stream, problem.x.columns(batch));
    const std::vector<R> w = download(stream, problem.w.columns(batch));
    std::vector<R> f_factors;
    for (int64_t j = 0; j < batch.size(); ++j) {
      f_factors.push_back(raising_factor(static_cast<R>(largest_entry<T>(std::span(solutions).subspan(j * n, n), {}))));
    }
    const std::vector<R> f = residual_bounds(download(stream, problem.r.columns(batch)), w, n, f_factors);
    const auto norms = estimate_one_norms<T>(n, batch.size(), [&](std::vector<T>& x, bool adjoint) {
      const std::vector<Real<T>> sizes = weigh(x, n, adjoint ? f : c);
      const Range used{0, std::ssize(sizes)};
      upload(stream, x, in.columns(used));
      stream.set_zero(out.columns(used).bytes());
      solve_columns(used.end, sizes, adjoint);
      x = download(stream, out.columns(used));
      weigh(x, n, adjoint ? c : f);
    });
    for (int64_t j = 0; j < batch.size(); ++j) {
      const long double unit = (column_scales.empty() ? 1.0L : column_scales[first + j]) / c_factor;
      const long double size = largest_entry<T>(std::span(solutions).subspan(j * n, n), c) * unit;
      const bool solves_for_zero = size == 0 && largest_of(std::span(w).subspan(j * n, n)) == 0;
      bounds[first + j] = solves_for_zero ? 0 : relative_bound<R>(norms[j] * unit / f_factors[j], size);
    }
  }
}

#define INSTANTIATE(T)                                                                         \
  template void bound_errors(DeviceGroup&, Workspace&, const System<T>&, const Refinement<T>&, \
                             const std::vector<Real<T>>&, double*, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
