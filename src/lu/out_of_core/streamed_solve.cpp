#include "lu/out_of_core/streamed_solve.hpp"

#include <algorithm>

#include "lu/out_of_core/right_hand_sides.hpp"
#include "lu/out_of_core/staged_copier.hpp"
#include "lu/reproducible.hpp"
#include "lu/solve/sweeps.hpp"

namespace getrf::lu {
namespace {

/// X = inv(op(L U)) X. One panel is copied while the other is applied.
template <class T>
void sweep_host_factors(DeviceGroup& group, Workspace& workspace, Op op, View<T> lu, std::array<View<T>, 2> panels,
                        View<T> x, const Options& options) {
  const Scratch scratch(workspace);
  const int64_t n = lu.n;
  const int64_t nb = panels.front().n;
  const ProductShape largest = op == Op::none ? ProductShape{n, x.n, nb, op} : ProductShape{nb, x.n, n, op};
  const Products<T> products(group, workspace, options, largest, Multiplying::update);
  StagedCopier copier(group, workspace, lu.bytes(), options.switches.piece_bytes);
  if (workspace.counting) return;

  const DeviceStreams& streams = group[0];
  Stream& stream = *streams.update;
  const int64_t blocks = ceil_div(n, nb);
  for (int64_t step = 0; step < 2 * blocks; ++step) {
    const bool forward = step < blocks;
    const int64_t k = (forward ? step : 2 * blocks - 1 - step) * nb;
    const Triangle triangle = triangle_of_sweep(op, forward);
    const Range own{k, std::min(n, k + nb)};
    const Range rest = off_diagonal_rows(triangle, own, n);
    const View<T> panel = panels[step % 2].columns({0, own.size()});
    const StagedCopier::Place place{0, panel.rows(hull(own, rest)).bytes()};
    if (step >= 2) streams.updated[step % 2]->synchronize();
    group.host_stage("upload factors", [&] { copier.upload(lu.block(hull(own, rest), own).bytes(), {&place, 1}); });
    streams.order(*streams.host_copy->stream, stream);
    group.stage("substitution", stream, [&] { substitute(stream, products, triangle, op, panel, own, rest, x); });
    stream.record(*streams.updated[step % 2]);
  }
  copier.finish();
}

}  // namespace

template <class T>
StreamedSolve plan_streamed_solve(DeviceGroup& group, Op op, View<T> lu, View<T> b, int64_t bytes,
                                  const Options& options) {
  const int64_t column_bytes = b.bytes().m;
  const int64_t columns = bytes / column_bytes;
  // Most of the memory goes to X.
  const int64_t nb = options.reproducible ? reproducible_nb<T>(options, lu.n, lu.n)
                                          : std::clamp<int64_t>(columns / 8, 1, tuning::widest_slab_panel);
  StreamedSolve plan{std::min(nb, lu.n)};
  for (int64_t widest = columns - 2 * plan.panel_width;;) {
    plan.batch_width = ceil_div(b.n, ceil_div(b.n, std::max<int64_t>(widest, 1)));
    Workspace sizes;
    solve_streamed(group, sizes, op, lu, {}, b.columns({0, plan.batch_width}), plan, options);
    plan.bytes = sizes.peak_on_a_device();
    if (plan.bytes <= bytes || plan.batch_width == 1) return plan;
    widest = plan.batch_width - ceil_div(plan.bytes - bytes, column_bytes);
  }
}

template <class T>
void solve_streamed(DeviceGroup& group, Workspace& workspace, Op op, View<T> lu, Ipiv ipiv, View<T> b,
                    const StreamedSolve& plan, const Options& options) {
  const Scratch scratch(workspace);
  Arena& arena = workspace.device[0];
  const int64_t* const order = import_factors<T>(group, workspace, {lu.m, lu.n, {}, {}}, ipiv, -1).order;
  const std::array panels{arena.take_matrix<T>(lu.n, plan.panel_width), arena.take_matrix<T>(lu.n, plan.panel_width)};
  const View<T> widest_x = arena.take_matrix<T>(lu.n, plan.batch_width);
  for (int64_t j = 0; j < b.n; j += widest_x.n) {
    const View<T> batch = b.columns({j, std::min(b.n, j + widest_x.n)});
    const View<T> x = widest_x.columns({0, batch.n});
    upload_for_sweeps(group, workspace, op, order, Operand<T>{batch}, panels.front(), x);
    sweep_host_factors(group, workspace, op, lu, panels, x, options);
    download_after_sweeps(group, workspace, op, order, x, panels.front(), Operand<T>{batch});
  }
}

#define INSTANTIATE(T)                                                                                     \
  template StreamedSolve plan_streamed_solve(DeviceGroup&, Op, View<T>, View<T>, int64_t, const Options&); \
  template void solve_streamed(DeviceGroup&, Workspace&, Op, View<T>, Ipiv, View<T>, const StreamedSolve&, \
                               const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
