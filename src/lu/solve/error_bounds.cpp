// |x - exact x| <= |inv(op(A))| f, where f = |r| + (n + 1) eps w covers the residual and its rounding. With the scale
// factors c of x, the largest entry of that is the 1-norm of diag(f) inv(op(A))^H diag(c), which is estimated.
#include <limits>

#include "lu/host_vector.hpp"
#include "lu/solve/norm_estimate.hpp"
#include "lu/solve/refine.hpp"
#include "lu/solve/residual.hpp"

namespace getrf::lu {
namespace {

template <class T>
std::vector<Real<T>> residual_bounds(Stream& stream, View<T> r, View<Real<T>> w) {
  using R = Real<T>;
  const auto terms = static_cast<R>(r.m + 1);
  const std::vector<T> residuals = download(stream, r);
  std::vector<R> f = download(stream, w);
  for (size_t i = 0; i < f.size(); ++i) {
    const R rounding = f[i] * (std::numeric_limits<R>::epsilon() / 2) + std::numeric_limits<R>::denorm_min();
    f[i] = static_cast<R>(modulus(residuals[i])) + terms * rounding;
  }
  return f;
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
                  double* bounds, const Options& options) {
  const int64_t n = problem.x.m;
  const int64_t width = std::min(problem.x.n, tuning::error_bound_columns);
  const Scratch scratch(workspace);
  const View<T> in = workspace.device[0].take_matrix<T>(n, 2 * width);
  const View<T> out = workspace.device[0].take_matrix<T>(n, 2 * width);
  const auto& c = problem.op == Op::none ? system.scaling.columns : system.scaling.rows;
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
    const std::vector<Real<T>> f = residual_bounds(stream, problem.r.columns(batch), problem.w.columns(batch));
    const auto norms = estimate_one_norms<T>(n, batch.size(), [&](std::vector<T>& x, bool adjoint) {
      const std::vector<Real<T>> sizes = weigh(x, n, adjoint ? f : c);
      const Range used{0, std::ssize(sizes)};
      upload(stream, x, in.columns(used));
      stream.set_zero(out.columns(used).bytes());
      solve_columns(used.end, sizes, adjoint);
      x = download(stream, out.columns(used));
      weigh(x, n, adjoint ? c : f);
    });
    std::vector<T> x = download(stream, problem.x.columns(batch));
    const std::vector<Real<T>> sizes = weigh(x, n, c);
    for (size_t j = 0; j < sizes.size(); ++j) bounds[first + j] = sizes[j] == 0 ? norms[j] : norms[j] / sizes[j];
  }
}

#define INSTANTIATE(T) \
  template void bound_errors(DeviceGroup&, Workspace&, const System<T>&, const Refinement<T>&, double*, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
