#pragma once

#include "lu/operand.hpp"

// A B by columns, on its way to and from the sweeps on one device. Its rows change places between `staging`, which has
// all the rows and any number of columns, and X. `order` is that of Move.
namespace getrf::lu {

/// X = P B, or for a transposed solve X = B.
template <class T>
void upload_for_sweeps(DeviceGroup& group, Workspace& workspace, Op op, const int64_t* order, const Operand<T>& b,
                       View<T> staging, View<T> x) {
  if (op != Op::none) return load(group, workspace, b, DistributedMatrix<T>::whole(x));
  for (int64_t j = 0; j < b.n(); j += staging.n) {
    const Range columns{j, std::min(b.n(), j + staging.n)};
    const View<T> staged = staging.columns({0, columns.size()});
    load(group, workspace, b.columns(columns), DistributedMatrix<T>::whole(staged));
    if (!workspace.counting)
      group[0].update->kernels<T>().permute(Move::gather_rows, order, staged, x.columns(columns));
  }
}

/// B = X, or for a transposed solve B = inv(P) X.
template <class T>
void download_after_sweeps(DeviceGroup& group, Workspace& workspace, Op op, const int64_t* order, View<T> x,
                           View<T> staging, const Operand<T>& b) {
  if (op == Op::none) return store(group, workspace, DistributedMatrix<T>::whole(x), b);
  for (int64_t j = 0; j < b.n(); j += staging.n) {
    const Range columns{j, std::min(b.n(), j + staging.n)};
    const View<T> staged = staging.columns({0, columns.size()});
    if (!workspace.counting)
      group[0].update->kernels<T>().permute(Move::scatter_rows, order, x.columns(columns), staged);
    store(group, workspace, DistributedMatrix<T>::whole(staged), b.columns(columns));
  }
}

}  // namespace getrf::lu
