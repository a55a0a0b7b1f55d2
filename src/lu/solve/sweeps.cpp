#include "lu/solve/sweeps.hpp"

#include <algorithm>
#include <utility>

#include "backend/halves.hpp"

namespace getrf::lu {

template <class T>
Sweeps<T>::Sweeps(DeviceGroup& group, Workspace& workspace, Op op, const DistributedMatrix<T>& lu, int64_t columns,
                  const Options& options)
    : group_(group),
      lu_(lu),
      products_(group, workspace, options, {lu.n, columns, lu.layout.run_length(0, lu.n), op}, Multiplying::update) {
  for (int i = 0; i < group.size(); ++i) x_.push_back(workspace.device[i].take_matrix<T>(lu.n, columns));
  if (group.size() > 1 && !(options.peer_copies && group.has_peer_access())) {
    on_host_ = workspace.pinned.take_matrix<T>(lu.n, columns);
  }
}

template <class T>
void Sweeps<T>::enqueue(Op op, int64_t columns) const {
  const int64_t n = lu_.n;
  // One device at a time holds X up to date. Each of the others lacks a range of its rows.
  int holder = 0;
  std::array<Range, GETRF_MAX_DEVICES> stale;
  stale.fill({0, n});
  const auto send_to = [&](int device) {
    const Range rows = std::exchange(stale[device], {});
    if (device == holder) return;
    const DeviceStreams& sender = group_[holder];
    View<T> source = x_[holder].block(rows, {0, columns});
    stale[holder] = {};
    if (!on_host_.empty()) {
      sender.update->copy(source, on_host_.block(rows, {0, columns}));
      source = on_host_.block(rows, {0, columns});
    }
    sender.order(*sender.update, *group_[device].update);
    group_[device].update->copy(source, x_[device].block(rows, {0, columns}));
    holder = device;
  };

  const int64_t nb = lu_.layout.run_length(0, n);
  const int64_t blocks = ceil_div(n, nb);
  const auto sweep = [&](Triangle triangle) {
    for (int64_t step = 0; step < blocks; ++step) {
      const int64_t k = (runs_forward(triangle, op) ? step : blocks - 1 - step) * nb;
      const Range own{k, std::min(n, k + nb)};
      const Range rest = triangle == Triangle::upper ? Range{0, k} : Range{own.end, n};
      send_to(lu_.layout.owner(k));
      const View<T> a = lu_.parts[holder].columns(lu_.layout.local(holder, own));
      const View<T> x = x_[holder].columns({0, columns});
      Stream& stream = *group_[holder].update;
      group_.stage("substitution", stream, [&] {
        // X(k) -= op(A(rest, k)) X(rest), where the block column is a block row
        if (op != Op::none) products_.gemm(stream, op, a.rows(rest), x.rows(rest), x.rows(own));
        // X(k) = inv(op(A(k, k))) X(k)
        products_.trsm(stream, triangle, op, a.rows(own), x.rows(own));
        // X(rest) -= A(rest, k) X(k)
        if (op == Op::none) products_.gemm(stream, op, a.rows(rest), x.rows(own), x.rows(rest));
      });
      for (Range& rows : stale) rows = hull(rows, op == Op::none ? hull(own, rest) : own);
    }
  };
  sweep(op == Op::none ? Triangle::unit_lower : Triangle::upper);
  sweep(op == Op::none ? Triangle::upper : Triangle::unit_lower);
  send_to(0);
}

#define INSTANTIATE(T) template class Sweeps<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
