// inv(A) = inv(U) inv(L) P in place, in 4/3 n^3 operations. Every column is what substitution would give for that
// column of the identity, so A X - I is as small as the residual of a solve.
#include "lu/solve/getri.hpp"

#include <algorithm>

#include "backend/elementwise.hpp"
#include "lu/products.hpp"
#include "lu/results.hpp"

namespace getrf::lu {
namespace {

/// The powers of two that keep the work in range: S for the rows, and C for the columns.
template <class T>
using InverseScales = kernels::InverseScales<Real<T>>;

/// X = inv(L) X C, where X holds the identity, and L and C start at row and column `first`.
template <class T>
void solve_for_scales(Stream& stream, const Products<T>& products, View<T> l, InverseScales<T> scales, int64_t first,
                      View<T> x) {
  const View<T> square = x.top(x.n);
  stream.kernels<T>().elementwise().scale({.columns = scales.columns + first}, square, square);
  products.trsm(stream, Triangle::unit_lower, Op::none, l, x);
}

/// Replaces L by inv(L) C below the diagonal blocks, which keep their own factors. `work` is a block column.
template <class T>
void invert_lower(Stream& stream, const Products<T>& products, View<T> a, InverseScales<T> scales, View<T> work) {
  Kernels<T>& kernels = stream.kernels<T>();
  const int64_t nb = work.n;
  for (int64_t k = 0; k + nb < a.n; k += nb) {
    const Range trailing{k, a.n};
    const View<T> column = work.top(trailing.size());
    kernels.set_identity(column);
    solve_for_scales(stream, products, a.block(trailing, trailing), scales, k, column);
    stream.copy(column.below(nb), a.block({k + nb, a.n}, {k, k + nb}));
  }
}

/// Solves S U X = S inv(L) P by block rows from the bottom; a row of X replaces the one row of U that only it needs.
/// `work` is a block row.
template <class T>
void solve_upper(Stream& stream, const Products<T>& products, View<T> a, const int64_t* order, InverseScales<T> scales,
                 View<T> work, View<T> permuted_work) {
  Kernels<T>& kernels = stream.kernels<T>();
  Elementwise<T>& elementwise = kernels.elementwise();
  const int64_t nb = work.m;
  for (int64_t k = (a.n - 1) / nb * nb; k >= 0; k -= nb) {
    const Range own{k, std::min(a.n, k + nb)};
    const Range later{own.end, a.n};
    const View<T> row = work.top(own.size());
    const View<T> x = permuted_work.top(own.size());
    const View<T> u = a.block(own, {k, a.n});
    // X(k, :) = S(k) inv(L)(k, :) P
    elementwise.scale({scales.rows + k, scales.column_reciprocals}, a.block(own, {0, k}), row.columns({0, k}));
    kernels.set_identity(row.columns({k, a.n}));
    solve_for_scales(stream, products, a.block(own, own), scales, k, row.columns(own));
    elementwise.scale({scales.rows + k, scales.column_reciprocals + k}, row.columns(own), row.columns(own));
    kernels.permute(Move::scatter_columns, order, row, x);
    // U(k, :) = S(k) U(k, :)
    elementwise.scale({.rows = scales.rows + k}, u, u);
    // X(k, :) = inv(U(k, k)) (X(k, :) - U(k, later) X(later, :))
    products.gemm(stream, Op::none, a.block(own, later), a.rows(later), x);
    products.trsm(stream, Triangle::upper, Op::none, a.block(own, own), x);
    stream.copy(x, a.rows(own));
  }
}

}  // namespace

template <class T>
int64_t invert(DeviceGroup& group, Workspace& workspace, const Factors<T>& factors, const Options& options,
               bool waits) {
  const View<T> a = factors.lu.parts.front();
  const int64_t wide = tuning::integer_getri_width;
  const bool deep = a.n >= 8 * wide && takes_integers<T>(group.properties(), options, {wide, a.n, a.n / 2});
  const int64_t nb = std::min(a.n, options.nb > 0 ? options.nb
                                   : deep         ? wide
                                                  : tuning::getri_width(group.properties(), a.n));
  const Scratch scratch(workspace);
  Arena& arena = workspace.device[0];
  // The block column is done with before the block rows are needed.
  const int64_t start = arena.used();
  const View<T> column = arena.take_matrix<T>(a.n, nb);
  arena.rewind(start);
  const View<T> row = arena.take_matrix<T>(nb, a.n);
  const View<T> permuted_row = arena.take_matrix<T>(nb, a.n);
  const InverseScales<T> scales{arena.take<Real<T>>(a.n), arena.take<Real<T>>(a.n), arena.take<Real<T>>(a.n)};
  const int64_t* const order = row_order(group, workspace, factors);
  const Products<T> products(group, workspace, options, {a.n, a.n, a.n}, Multiplying::update);

  Stream& stream = *group[0].update;
  if (!workspace.counting) stream.kernels<T>().find_zero_pivot(a, 0, factors.on_device.front().info);
  const int64_t info = waits ? fetch_results(group, workspace, factors.on_device) : 0;
  if (workspace.counting || info != 0) return info;
  stream.kernels<T>().elementwise().find_inverse_scales(a, column.data, scales);
  group.stage("invert L", stream, [&] { invert_lower(stream, products, a, scales, column); });
  group.stage("solve with U", stream, [&] { solve_upper(stream, products, a, order, scales, row, permuted_row); });
  return 0;
}

template <class T>
int64_t invert(DeviceGroup& group, Workspace& workspace, const Operand<T>& factors, Ipiv ipiv, const Options& options) {
  const DistributedMatrix<T> a = loaded(group, workspace, factors);
  const Factors<T> imported = import_factors(group, workspace, a, ipiv, -1);
  will_write(group, workspace, a, factors);
  const int64_t info = invert(group, workspace, imported, options);
  if (info == 0) store(group, workspace, a, factors);
  return info;
}

#define INSTANTIATE(T)                                                                        \
  template int64_t invert(DeviceGroup&, Workspace&, const Operand<T>&, Ipiv, const Options&); \
  template int64_t invert(DeviceGroup&, Workspace&, const Factors<T>&, const Options&, bool);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
