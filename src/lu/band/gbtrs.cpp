// Substitution with a band's factors, a panel at a time. Each panel is copied to a dense matrix, in which L has all of
// the panel's exchanges, so that the kernels for dense matrices do the work.
#include "lu/band/band.hpp"

#include <algorithm>

namespace getrf::lu {

template <class T>
void gbtrs(DeviceGroup& group, Workspace& workspace, const Batch& batch, int64_t width) {
  const Band<T> a(batch, 0);
  width = std::min(width, a.n);
  const Scratch scratch(workspace);
  const Pivots pivots = workspace.device[0].take_pivots(a.n);
  int64_t* const unused_info = workspace.device[0].take<int64_t>(1);
  const View<T> room = workspace.device[0].take_matrix<T>(std::min(a.kv + width, a.n), width);
  if (workspace.counting) return;

  Stream& stream = *group[0].update;
  Kernels<T>& kernels = stream.kernels<T>();
  const Op op = batch.conjugated ? Op::conjugate_transpose : batch.transposed ? Op::transpose : Op::none;
  const View<T> b{static_cast<T*>(batch.b.data), a.n, batch.nrhs.value, batch.b.ld.value};
  const auto load_panel = [&](Range rows, Range columns, Pivots exchanges) {
    const View<T> panel = room.block({0, rows.size()}, {0, columns.size()});
    kernels.move_band_block(BandMove::load, a, rows.begin, columns.begin, exchanges, panel);
    return panel;
  };
  const auto solve_with_l = [&](Range k) {
    const Range rows{k.begin, a.end_of_column(k.end - 1)};
    const View<T> l = load_panel(rows, k, pivots.slice(k));
    const View<T> below = b.rows({k.end, rows.end});
    if (op == Op::none) {
      kernels.laswp_trsm(pivots.slice(k), l.top(l.n), b.rows(rows));
      kernels.gemm(op, l.below(l.n), b.rows(k), below);
    } else {
      kernels.gemm(op, l.below(l.n), below, b.rows(k));
      kernels.trsm(Triangle::unit_lower, op, l.top(l.n), b.rows(k));
      kernels.undo_laswp(pivots.slice(k), b.rows(rows));
    }
  };
  const auto solve_with_u = [&](Range k) {
    const Range above{std::max<int64_t>(0, k.begin - a.kv), k.begin};
    const View<T> u = load_panel({above.begin, k.end}, k, {});
    if (op != Op::none) kernels.gemm(op, u.top(above.size()), b.rows(above), b.rows(k));
    kernels.trsm(Triangle::upper, op, u.below(above.size()), b.rows(k));
    if (op == Op::none) kernels.gemm(op, u.top(above.size()), b.rows(k), b.rows(above));
  };

  stream.import_pivots(batch.ipiv.data, batch.info.width, pivots, unused_info, -1);
  const int64_t panels = ceil_div(a.n, width);
  const auto panel_at = [&](int64_t i) { return Range{i * width, std::min((i + 1) * width, a.n)}; };
  // X = inv(U) inv(L) B, or X = inv(op(L)) inv(op(U)) B
  for (int64_t i = 0; i < panels; ++i) op == Op::none ? solve_with_l(panel_at(i)) : solve_with_u(panel_at(i));
  for (int64_t i = panels - 1; i >= 0; --i) op == Op::none ? solve_with_u(panel_at(i)) : solve_with_l(panel_at(i));
}

#define INSTANTIATE(T) template void gbtrs<T>(DeviceGroup&, Workspace&, const Batch&, int64_t);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
