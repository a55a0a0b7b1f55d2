#include "lu/solve/getrs.hpp"

#include <algorithm>
#include <array>

#include "backend/host/permute.hpp"
#include "lu/out_of_core/distribute.hpp"
#include "lu/solve/sweeps.hpp"

namespace getrf::lu {
namespace {

/// Batches of equal width, wide enough for products at the full rate unless the cap on memory forbids it.
int64_t batch_width(int64_t column_bytes, int64_t nrhs, int64_t cap) {
  constexpr int64_t full_rate_columns = 2048;
  constexpr int64_t modest_bytes = 64 << 20;
  constexpr int64_t part_of_cap = 16;
  int64_t widest = std::max(full_rate_columns, modest_bytes / column_bytes);
  if (cap > 0) widest = std::clamp<int64_t>(cap / part_of_cap / column_bytes, 1, widest);
  return ceil_div(nrhs, ceil_div(nrhs, widest));
}

bool all_reach_each_other(DeviceGroup& team) {
  for (int to = 0; to < team.size(); ++to) {
    for (int from = 0; from < team.size(); ++from) {
      if (to != from && !team[to].device.reaches(team[from].device)) return false;
    }
  }
  return true;
}

}  // namespace

RowOrder fetch_row_order(DeviceGroup& team, Integers ipiv, int worker) {
  Stream& stream = *team[std::max(worker, 0)].update;
  std::vector<std::byte> copy;
  if (worker >= 0) {
    const int64_t bytes = ipiv.count * ipiv.width;
    copy.resize(bytes);
    stream.copy_bytes({static_cast<const std::byte*>(ipiv.data), bytes, 1, bytes}, {copy.data(), bytes, 1, bytes});
    ipiv.data = copy.data();
  }
  stream.synchronize();
  RowOrder order(ipiv.count);
  if (!host::order_rows(ipiv, order.data())) order.clear();
  return order;
}

template <class T>
Solver<T>::Solver(DeviceGroup& team, const DistributedMatrix<T>& factors, int64_t nrhs, Side side,
                  const Options& options)
    : team_(team),
      side_(side),
      batch_(batch_width(factors.n * sizeof(T), nrhs, options.max_device_memory)),
      factors_(factors) {
  for (int i = 0; i < team.size(); ++i) {
    const auto [part, room] = carve(team[i].workspace, [&](Arena& arena) {
      return std::pair{Aligned<T>(team[i].device, factors.parts[i], arena), make_room(arena, factors.n, batch_, side)};
    });
    parts_.push_back(part);
    rooms_.push_back(room);
    factors_.parts[i] = part.view();
  }
  if (team.size() > 1 && !(options.peer_copies && all_reach_each_other(team))) {
    relay_ = carve(team.relay, [&](Arena& arena) { return arena.take_matrix<T>(factors.n, batch_); });
  }
}

template <class T>
auto Solver<T>::make_room(Arena& arena, int64_t n, int64_t batch, Side side) -> Room {
  return {arena.take_matrix<T>(n, batch), arena.take_matrix<T>(n, side == Side::host ? batch : 0),
          arena.take<int64_t>(n), arena.take<int64_t>(1)};
}

template <class T>
int64_t Solver<T>::device_bytes(int64_t n, int64_t nrhs, Side side, const Options& options) {
  Arena sizes;
  make_room(sizes, n, batch_width(n * sizeof(T), nrhs, options.max_device_memory), side);
  return sizes.used();
}

template <class T>
void Solver<T>::load_factors() const {
  for (int i = 0; i < team_.size(); ++i) parts_[i].load(*team_[i].update);
}

template <class T>
void Solver<T>::enqueue_batch(Op op, View<T> b) const {
  std::vector<View<T>> x;
  for (const Room& room : rooms_) x.push_back(room.x.columns({0, b.n}));
  Stream& stream = *team_[0].update;
  Kernels<T>& kernels = stream.kernels<T>();
  const int64_t* const order = rooms_.front().order;
  // X = inv(L U) P B, or X = inv(P) inv(op(L U)) B
  kernels.permute(op == Op::none ? Move::gather_rows : Move::straight, order, b, x.front());
  enqueue_sweeps(team_, op, factors_, x, relay_.empty() ? relay_ : relay_.columns({0, b.n}));
  kernels.permute(op == Op::none ? Move::straight : Move::scatter_rows, order, x.front(), b);
}

template <class T>
void Solver<T>::solve(Op op, const RowOrder& order, View<T> b) const {
  const Room& home = rooms_.front();
  team_[0].update->copy(Input<int64_t>{order.data(), b.m, 1, b.m}, View<int64_t>{home.order, b.m, 1, b.m});
  load_factors();
  bool overwritten = false;
  try {
    for (int64_t j = 0; j < b.n; j += batch_) {
      const View<T> batch = b.columns({j, std::min(b.n, j + batch_)});
      if (side_ != Side::host) {
        overwritten = side_ == Side::host_in_place;
        enqueue_batch(op, batch);
        continue;
      }
      const View<T> copy = home.arrival.columns({0, batch.n});
      scatter(team_, batch.bytes(), {}, std::array{copy.bytes()});
      enqueue_batch(op, copy);
      team_.synchronize();
      overwritten = true;
      gather(team_, std::array{copy.bytes()}, {}, batch.bytes());
    }
    team_.synchronize();
  } catch (const std::exception& failure) {
    if (overwritten) throw Error(GETRF_ERROR_INCOMPLETE, failure.what());
    throw;
  }
}

template <class T>
void Solver<T>::enqueue(Op op, Integers ipiv, View<T> b, void* info, int64_t complaint) const {
  const Room& home = rooms_.front();
  Stream& stream = *team_[0].update;
  stream.kernels<T>().order_rows(ipiv, home.order, home.status, complaint);
  load_factors();
  for (int64_t j = 0; j < b.n; j += batch_) enqueue_batch(op, b.columns({j, std::min(b.n, j + batch_)}));
  stream.export_integers(home.status, 1, 0, info, ipiv.width);
}

#define INSTANTIATE(T) template class Solver<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
