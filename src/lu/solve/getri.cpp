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

/// X = the diagonal block of C that starts at row and column `first`, and zeros right of it.
template <class T>
void set_scales(Kernels<T>& kernels, InverseScales<T> scales, int64_t first, View<T> x) {
  const View<T> square = x.columns({0, x.m});
  kernels.set_identity(x);
  kernels.elementwise().scale({.columns = scales.columns + first}, square, square);
}

/// Replaces L by Y = inv(L) C below the diagonal blocks, which keep their own factors. It solves L Y = C by block rows
/// from the top, so that each step is one large product.
template <class T>
void invert_lower(Stream& stream, const Products<T>& products, View<T> a, InverseScales<T> scales, View<T> row,
                  View<T> column) {
  const int64_t nb = row.m;
  for (int64_t k = 0; k < a.n; k += nb) {
    const Range own{k, std::min(a.n, k + nb)};
    const Range later{own.end, a.n};
    const View<T> earlier = a.block(own, {0, k});
    // Y(k, :) = inv(L(k, k)) Y(k, :)
    if (later.empty()) return products.trsm(stream, Triangle::unit_lower, Op::none, a.block(own, own), earlier);
    const View<T> y = row.columns({0, own.end});
    stream.copy(earlier, y.columns({0, k}));
    set_scales(stream.kernels<T>(), scales, k, y.columns(own));
    products.trsm(stream, Triangle::unit_lower, Op::none, a.block(own, own), y);
    stream.copy(y.columns({0, k}), earlier);
    // Y(later, :) -= L(later, k) Y(k, :)
    const View<T> l = column.top(later.size());
    stream.copy(a.block(later, own), l);
    stream.set_zero(a.block(later, own).bytes());
    products.gemm(stream, Op::none, l, y, a.block(later, {0, own.end}));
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
    set_scales(kernels, scales, k, row.columns({k, a.n}));
    products.trsm(stream, Triangle::unit_lower, Op::none, a.block(own, own), row.columns(own));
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

/// Wide blocks pay only for integer products.
template <class T>
int64_t block_width(const DeviceProperties& device, const Options& options, int64_t n) {
  if (options.nb > 0) return options.nb;
  const int64_t wide = tuning::integer_getri_width(tuning::precision<T>, n);
  const bool pays = n >= tuning::integer_getri_blocks * wide && takes_integers<T>(device, options, {wide, n, n / 2});
  return pays ? wide : tuning::getri_width(device, n);
}

}  // namespace

template <class T>
int64_t invert(DeviceGroup& group, Workspace& workspace, const Factors<T>& factors, const Options& options,
               bool waits) {
  const View<T> a = factors.lu.parts.front();
  const int64_t nb = std::min(a.n, block_width<T>(group.properties(), options, a.n));
  const Scratch scratch(workspace);
  Arena& arena = workspace.device[0];
  const View<T> row = arena.take_matrix<T>(nb, a.n);
  // The block column is done with before the second block row is needed.
  Arena for_column = arena;
  const View<T> column = for_column.take_matrix<T>(a.n, nb);
  const View<T> permuted_row = arena.take_matrix<T>(nb, a.n);
  if (for_column.used() > arena.used()) arena = for_column;
  const InverseScales<T> scales{arena.take<Real<T>>(a.n), arena.take<Real<T>>(a.n), arena.take<Real<T>>(a.n)};
  const int64_t* const order = row_order(group, workspace, factors);
  const Products<T> products(group, workspace, options, {a.n, a.n, a.n}, Multiplying::update);

  Stream& stream = *group[0].update;
  if (!workspace.counting) stream.kernels<T>().find_zero_pivot(a, 0, factors.on_device.front().info);
  const int64_t info = waits ? fetch_results(group, workspace, factors.on_device) : 0;
  if (workspace.counting || info != 0) return info;
  stream.kernels<T>().elementwise().find_inverse_scales(a, column.data, scales);
  group.stage("invert L", stream, [&] { invert_lower(stream, products, a, scales, row, column); });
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
