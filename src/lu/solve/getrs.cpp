// B goes through the workspace a batch of columns at a time, and is permuted on its way in or out.
#include "lu/solve/getrs.hpp"

#include <algorithm>

#include "lu/solve/sweeps.hpp"

namespace getrf::lu {

int64_t solve_batch_width(int64_t column_bytes, int64_t nrhs, const Options& options) {
  int64_t widest = std::max(tuning::getrs_full_rate_columns, tuning::getrs_batch_bytes / column_bytes);
  const int64_t part_of_cap = options.max_device_memory / 16;
  if (options.max_device_memory > 0) widest = std::clamp<int64_t>(part_of_cap / column_bytes, 1, widest);
  return ceil_div(nrhs, ceil_div(nrhs, widest));
}

template <class T>
void solve(DeviceGroup& group, Workspace& workspace, Op op, const Factors<T>& factors, View<T> b,
           const Options& options) {
  const int64_t width = solve_batch_width(b.bytes().m, b.n, options);
  const Scratch scratch(workspace);
  const int64_t* const order = row_order(group, workspace, factors);
  const Sweeps<T> sweeps(group, workspace, op, factors.lu, width, options);
  if (workspace.counting) return;

  Stream& stream = *group[0].update;
  for (int64_t j = 0; j < b.n; j += width) {
    const View<T> batch = b.columns({j, std::min(b.n, j + width)});
    // X = inv(L U) P B, or X = inv(P) inv(op(L U)) B
    stream.kernels<T>().permute(op == Op::none ? Move::gather_rows : Move::straight, order, batch, sweeps.x(batch.n));
    sweeps.enqueue(op, batch.n);
    stream.kernels<T>().permute(op == Op::none ? Move::straight : Move::scatter_rows, order, sweeps.x(batch.n), batch);
  }
}

#define INSTANTIATE(T) template void solve(DeviceGroup&, Workspace&, Op, const Factors<T>&, View<T>, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
