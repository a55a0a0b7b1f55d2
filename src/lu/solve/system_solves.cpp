// With S = diag(r) A diag(c), the solution of A X = B is diag(c) inv(S) diag(r) B. A transpose exchanges r and c.
#include "lu/solve/system_solves.hpp"

#include "kernels/common/inverse_scales.hpp"
#include "lu/host_vector.hpp"
#include "lu/products.hpp"
#include "lu/solve/getri.hpp"
#include "lu/solve/getrs.hpp"

namespace getrf::lu {

namespace {

/// B = diag(rows) B diag(s), where s is 1 but for a column that would leave the range. Returns 1 / s.
template <class T>
std::vector<Real<T>> scale_right_sides(DeviceGroup& group, Workspace& workspace, const std::vector<Real<T>>& rows,
                                       const DistributedMatrix<T>& b) {
  using Limits = std::numeric_limits<Real<T>>;
  std::vector<Real<T>> s;
  if (!rows.empty() || workspace.counting) s = reduce(group, workspace, {}, b, rows).maxima;
  for (Real<T>& size : s)
    size = size < Limits::min() / Limits::epsilon() ? 1 / Limits::min() : std::isinf(size) ? Limits::min() : 1;
  scale(group, workspace, rows, s, b);
  for (Real<T>& factor : s) factor = 1 / factor;
  return s;
}

/// X = these columns of the inverse, by solves that only read the factors.
template <class T>
void solve_for_identity(DeviceGroup& group, Workspace& workspace, const Factors<T>& factors,
                        kernels::ColumnScale<Real<T>> first, Range columns, View<T> x, const Options& options) {
  Stream& stream = *group[0].update;
  const auto whole = DistributedMatrix<T>::whole(x);
  std::vector scales(x.n, first);
  for (bool again = true; again;) {
    std::vector<T> diagonal(x.n);
    std::ranges::transform(scales, diagonal.begin(), [](const auto& scale) { return scale.value(); });
    if (!workspace.counting) {
      stream.set_zero(x.bytes());
      upload(stream, diagonal, View<T>{&x(columns.begin, 0), 1, x.n, x.ld + 1});
    }
    solve(group, workspace, Op::none, factors, x, options);
    const std::vector<Real<T>> sizes = reduce(group, workspace, {}, whole).maxima;
    again = false;
    for (size_t j = 0; j < sizes.size(); ++j) again = (!std::isfinite(sizes[j]) && scales[j].lower()) || again;
  }
  std::vector<Real<T>> undo(x.n);
  std::ranges::transform(scales, undo.begin(), [](const auto& scale) { return 1 / scale.value(); });
  if (std::ranges::count(undo, 1) == x.n) undo.clear();
  scale(group, workspace, {}, undo, whole);
}

}  // namespace

int64_t refinement_batch_width(int64_t column_bytes, int64_t nrhs, const Options& options) {
  const int64_t widest = ceil_div(nrhs, ceil_div(nrhs, tuning::refinement_batch_columns));
  // The width chooses the kernels of a residual, and so the bits. A batch holds up to six matrices.
  return options.reproducible ? widest : solve_batch_width(6 * column_bytes, widest, options);
}

template <class T>
Solved solve_system(DeviceGroup& group, Workspace& workspace, const System<T>& system, const RightHandSides<T>& sides,
                    const Options& options) {
  Solved solved{sides.columns.begin};
  if (sides.columns.empty()) return solved;
  const int64_t n = system.with_factors([](const auto& factors) { return factors.lu.n; });
  const int64_t width = (system.refines() ? refinement_batch_width : solve_batch_width)(n * int64_t{sizeof(T)},
                                                                                        sides.columns.size(), options);
  const auto& scales_of_b = sides.op == Op::none ? system.scaling.rows : system.scaling.columns;
  const auto& scales_of_x = sides.op == Op::none ? system.scaling.columns : system.scaling.rows;
  const auto whole = DistributedMatrix<T>::whole;
  while (solved.end < sides.columns.end) {
    const Range batch{solved.end, std::min(sides.columns.end, solved.end + width)};
    std::vector<Real<T>> undo;
    const auto load_b = [&](View<T> b) {
      load(group, workspace, sides.b.columns(batch), whole(b));
      undo = scale_right_sides(group, workspace, scales_of_b, whole(b));
    };
    const Scratch scratch(workspace);
    const Operand<T> solution = sides.x.columns(batch);
    View<T> x;
    if (system.refines()) {
      Refinement<T> problem(workspace.device[0], sides.op, n, batch.size(), sides.kind);
      x = problem.x;
      load_b(problem.b);
      problem.has_guess = sides.has_guess;
      if (problem.has_guess) load(group, workspace, solution, whole(x));
      if (!refine(group, workspace, system, problem, options)) break;
      solved.steps = std::max(solved.steps, problem.steps);
      if (sides.backward_errors != nullptr) std::ranges::copy(problem.errors, sides.backward_errors + batch.begin);
      if (sides.forward_errors != nullptr)
        bound_errors(group, workspace, system, problem, undo, sides.forward_errors + batch.begin, options);
    } else {
      x = sides.use ? workspace.device[0].take_matrix<T>(n, batch.size())
                    : room_for(group, workspace, solution).parts[0];
      will_write(group, workspace, whole(x), solution);
      load_b(x);
      solve(group, workspace, sides.op, system.factors, x, options);
    }
    scale(group, workspace, scales_of_x, undo, whole(x));
    sides.use ? sides.use(batch, x) : store(group, workspace, whole(x), solution);
    solved.end = batch.end;
  }
  return solved;
}

template <class T>
void invert_system(DeviceGroup& group, Workspace& workspace, const System<T>& system, const Operand<T>& x,
                   const Options& options) {
  // getri saves a third of the arithmetic, but needs all of X on one device, and gives other bits.
  if (!options.reproducible && group.size() == 1 && is_usable_in_place(group.properties(), x)) {
    Factors<T> copy = system.factors;
    copy.lu = DistributedMatrix<T>::whole(x.stored);
    store(group, workspace, system.factors.lu, x);
    invert(group, workspace, copy, options);
    return scale(group, workspace, system.scaling.columns, system.scaling.rows, copy.lu);
  }
  kernels::PivotRange<Real<T>> pivots;
  if (!workspace.counting) {
    for (const T pivot : fetch_diagonal(group, system.factors.lu)) pivots.take(std::abs(pivot));
  }
  const int64_t n = x.n();
  const int64_t width = solve_batch_width(n * int64_t{sizeof(T)}, n, options);
  for (int64_t j = 0; j < n; j += width) {
    const Range batch{j, std::min(n, j + width)};
    const Scratch scratch(workspace);
    const View<T> columns = workspace.device[0].take_matrix<T>(n, batch.size());
    solve_for_identity(group, workspace, system.factors, kernels::ColumnScale(pivots), batch, columns, options);
    std::vector<Real<T>> scales = system.scaling.rows;
    if (!scales.empty()) scales = std::vector(scales.begin() + batch.begin, scales.begin() + batch.end);
    scale(group, workspace, system.scaling.columns, scales, DistributedMatrix<T>::whole(columns));
    store(group, workspace, DistributedMatrix<T>::whole(columns), x.columns(batch));
  }
}

template <class T>
Solved schur_complement(DeviceGroup& group, Workspace& workspace, const System<T>& system, Range columns,
                        const Operand<T>& b, const Operand<T>& c, const Operand<T>& d, const Options& options) {
  const Scratch scratch(workspace);
  const View<T> left = loaded(group, workspace, c).parts.front();
  const auto subtract = [&](Range batch, View<T> solution) {
    const Scratch for_batch(workspace);
    const DistributedMatrix<T> target = loaded(group, workspace, d.columns(batch));
    const Products<T> products(group, workspace, options, {left.m, batch.size(), left.n}, Multiplying::update);
    if (!workspace.counting) products.gemm(*group[0].update, Op::none, left, solution, target.parts.front());
    store(group, workspace, target, d.columns(batch));
  };
  return solve_system<T>(group, workspace, system, {Op::none, columns, b, {}, subtract}, options);
}

#define INSTANTIATE(T)                                                                                                \
  template Solved solve_system(DeviceGroup&, Workspace&, const System<T>&, const RightHandSides<T>&, const Options&); \
  template void invert_system(DeviceGroup&, Workspace&, const System<T>&, const Operand<T>&, const Options&);         \
  template Solved schur_complement(DeviceGroup&, Workspace&, const System<T>&, Range, const Operand<T>&,              \
                                   const Operand<T>&, const Operand<T>&, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
