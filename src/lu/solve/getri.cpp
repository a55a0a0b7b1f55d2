// inv(A) = inv(U) inv(L) P in place, in 4/3 n^3 operations. Every column is what substitution would give for that
// column of the identity, so A X - I is as small as the residual of a solve.
#include "lu/solve/getri.hpp"

#include <algorithm>

namespace getrf::lu {
namespace {

constexpr int64_t default_width = 512;

/// Replaces L by inv(L) below the diagonal blocks, which keep their own factors. `work` is a block column.
template <class T>
void invert_lower(Stream& stream, View<T> a, View<T> work) {
  Kernels<T>& kernels = stream.kernels<T>();
  const int64_t nb = work.n;
  for (int64_t k = 0; k + nb < a.n; k += nb) {
    const Range trailing{k, a.n};
    const View<T> column = work.top(trailing.size());
    kernels.set_identity(column);
    kernels.trsm(Triangle::unit_lower, Op::none, a.block(trailing, trailing), column);
    stream.copy(column.below(nb), a.block({k + nb, a.n}, {k, k + nb}));
  }
}

/// Solves U X = inv(L) P by block rows from the bottom; a row of X replaces the one row of U that only it needs.
/// `work` is a block row.
template <class T>
void solve_upper(Stream& stream, View<T> a, const int64_t* order, View<T> work, View<T> permuted_work) {
  Kernels<T>& kernels = stream.kernels<T>();
  const int64_t nb = work.m;
  for (int64_t k = (a.n - 1) / nb * nb; k >= 0; k -= nb) {
    const Range own{k, std::min(a.n, k + nb)};
    const Range later{own.end, a.n};
    const View<T> row = work.top(own.size());
    const View<T> x = permuted_work.top(own.size());
    // X(k, :) = inv(L)(k, :) P
    stream.copy(a.block(own, {0, k}), row.columns({0, k}));
    kernels.set_identity(row.columns({k, a.n}));
    kernels.trsm(Triangle::unit_lower, Op::none, a.block(own, own), row.columns(own));
    kernels.permute(Move::scatter_columns, order, row, x);
    // X(k, :) = inv(U(k, k)) (X(k, :) - U(k, later) X(later, :))
    kernels.gemm(Op::none, a.block(own, later), a.rows(later), x);
    kernels.trsm(Triangle::upper, Op::none, a.block(own, own), x);
    stream.copy(x, a.rows(own));
  }
}

}  // namespace

template <class T>
int64_t invert(DeviceGroup& team, View<T> a, const RowOrder& order, const Options& options) {
  const int64_t n = a.n;
  const int64_t nb = std::min(n, options.nb > 0 ? options.nb : default_width);
  View<T> column;
  View<T> row;
  View<T> permuted_row;
  View<int64_t> device_order{nullptr, n, 1, n};
  View<int64_t> device_info{nullptr, 1, 1, 1};
  const Aligned<T> factors = carve(team[0].workspace, [&](Arena& arena) {
    column = arena.take_matrix<T>(n, nb);
    row = arena.take_matrix<T>(nb, n);
    permuted_row = arena.take_matrix<T>(nb, n);
    device_order.data = arena.take<int64_t>(n);
    device_info.data = arena.take<int64_t>(1);
    return Aligned<T>(team[0].device, a, arena);
  });

  Stream& stream = *team[0].update;
  factors.load(stream);
  int64_t info = 0;
  stream.set_zero(device_info.bytes());
  stream.kernels<T>().find_zero_pivot(factors.view(), 0, device_info.data);
  stream.copy(device_info, View<int64_t>{&info, 1, 1, 1});
  stream.synchronize();
  if (info != 0) return info;

  stream.copy(Input<int64_t>{order.data(), n, 1, n}, device_order);
  team.trace.stage("invert L", stream, [&] { invert_lower(stream, factors.view(), column); });
  team.trace.stage("solve with U", stream,
                   [&] { solve_upper(stream, factors.view(), device_order.data, row, permuted_row); });
  factors.store(stream);
  team.synchronize();
  return 0;
}

#define INSTANTIATE(T) template int64_t invert(DeviceGroup&, View<T>, const RowOrder&, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
