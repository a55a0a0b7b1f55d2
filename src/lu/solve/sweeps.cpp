// Forward and back substitution over 1D block-cyclic columns.
#include "lu/solve/sweeps.hpp"

#include <algorithm>
#include <utility>

#include "backend/halves.hpp"

namespace getrf::lu {
namespace {

/// A matrix that one worker at a time holds up to date.
template <class T>
class RotatingMatrix {
 public:
  RotatingMatrix(DeviceGroup& team, const std::vector<View<T>>& rooms, View<T> relay)
      : team_(team), rooms_(rooms), relay_(relay), stale_(rooms.size(), {0, rooms.front().m}) {
    stale_.front() = {};
  }

  /// Brings the worker the rows that have changed since its last turn, in the order of its update stream.
  View<T> visit(int worker) {
    if (worker == holder_) return rooms_[worker];
    const Range rows = std::exchange(stale_[worker], {});
    const DeviceStreams& sender = team_[holder_];
    View<T> source = rooms_[holder_].rows(rows);
    if (!relay_.empty()) sender.update->copy(std::exchange(source, relay_.rows(rows)), relay_.rows(rows));
    sender.order(*sender.update, *team_[worker].update);
    team_[worker].update->copy(source, rooms_[worker].rows(rows));
    holder_ = worker;
    return rooms_[worker];
  }

  void has_changed(Range rows) {
    if (rows.empty()) return;
    for (Range& stale : stale_) {
      stale = stale.empty() ? rows : Range{std::min(stale.begin, rows.begin), std::max(stale.end, rows.end)};
    }
    stale_[holder_] = {};
  }

 private:
  DeviceGroup& team_;
  const std::vector<View<T>>& rooms_;
  View<T> relay_;
  std::vector<Range> stale_;
  int holder_ = 0;
};

template <class T>
void sweep(DeviceGroup& team, Triangle triangle, Op op, const DistributedMatrix<T>& factors,
           RotatingMatrix<T>& traveller) {
  const int64_t n = factors.n;
  const int64_t nb = factors.layout.run_length(0, n);
  const int64_t blocks = ceil_div(n, nb);
  for (int64_t step = 0; step < blocks; ++step) {
    const int64_t k = (runs_forward(triangle, op) ? step : blocks - 1 - step) * nb;
    const Range own{k, std::min(n, k + nb)};
    const Range rest = triangle == Triangle::upper ? Range{0, k} : Range{own.end, n};
    const int owner = factors.layout.owner(k);
    const View<T> a = factors.parts[owner].columns(factors.layout.local(owner, own));
    const View<T> x = traveller.visit(owner);
    Stream& stream = *team[owner].update;
    Kernels<T>& kernels = stream.kernels<T>();
    team.trace.stage("substitution", stream, [&] {
      // Transposed, the block column is a block row, and meets the part of X that is solved already.
      if (op != Op::none) kernels.gemm(op, a.rows(rest), x.rows(rest), x.rows(own));
      kernels.trsm(triangle, op, a.rows(own), x.rows(own));
      if (op == Op::none) kernels.gemm(op, a.rows(rest), x.rows(own), x.rows(rest));
    });
    traveller.has_changed(own);
    if (op == Op::none) traveller.has_changed(rest);
  }
}

}  // namespace

template <class T>
void enqueue_sweeps(DeviceGroup& team, Op op, const DistributedMatrix<T>& factors, const std::vector<View<T>>& x,
                    View<T> relay) {
  RotatingMatrix<T> traveller(team, x, relay);
  sweep(team, op == Op::none ? Triangle::unit_lower : Triangle::upper, op, factors, traveller);
  sweep(team, op == Op::none ? Triangle::upper : Triangle::unit_lower, op, factors, traveller);
  traveller.visit(0);
}

#define INSTANTIATE(T) \
  template void enqueue_sweeps(DeviceGroup&, Op, const DistributedMatrix<T>&, const std::vector<View<T>>&, View<T>);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
