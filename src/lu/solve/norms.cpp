#include "lu/solve/norms.hpp"

#include "lu/host_vector.hpp"

namespace getrf::lu {

template <class T>
LineSizes<T> reduce(DeviceGroup& group, Workspace& workspace, Reduction how, const DistributedMatrix<T>& a,
                    const std::vector<Real<T>>& row_weights) {
  using R = Real<T>;
  const int64_t lines = how.of_rows ? a.m : a.n;
  const Scratch scratch(workspace);
  std::vector<View<R>> found;
  for (int i = 0; i < a.layout.owners; ++i) {
    const View<R> sizes = found.emplace_back(workspace.device[i].take_matrix<R>(lines, 2));
    R* const weights = workspace.device[i].take<R>(a.m);
    if (workspace.counting) continue;
    Stream& stream = *group[i].update;
    if (!row_weights.empty()) upload(stream, row_weights, as_column(weights, a.m));
    stream.set_zero(sizes.bytes());
    for_each_block_column(a, i, [&](Range run, View<T> columns) {
      const int64_t first = how.of_rows ? 0 : run.begin;
      Reduction of_run = how;
      if (how.diagonal) of_run.diagonal = *how.diagonal + run.begin;
      stream.kernels<T>().elementwise().reduce(of_run, row_weights.empty() ? nullptr : weights, columns,
                                               &sizes(first, 0), &sizes(first, 1));
    });
  }
  if (workspace.counting) return {};

  LineSizes<T> all{std::vector<R>(lines), std::vector<R>(lines)};
  for (int i = 0; i < a.layout.owners; ++i) {
    const std::vector<R> sizes = download(*group[i].update, found[i]);
    for (int64_t line = 0; line < lines; ++line) {
      all.sums[line] += sizes[line];
      all.maxima[line] = static_cast<R>(largest_of(std::array{all.maxima[line], sizes[lines + line]}));
    }
  }
  return all;
}

template <class T>
Norms measure_norms(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& a, Lines lines) {
  const auto measure = [&](bool of_rows) { return reduce(group, workspace, {.of_rows = of_rows, .moduli = true}, a); };
  const LineSizes<T> columns = measure(lines == Lines::rows);
  const LineSizes<T> rows = lines == Lines::both ? measure(true) : columns;
  return {largest_of(columns.sums),
          largest_of(rows.sums),
          largest_of(rows.maxima),
          {columns.maxima.begin(), columns.maxima.end()},
          {rows.sums.begin(), rows.sums.end()}};
}

template <class T>
std::vector<T> fetch_diagonal(DeviceGroup& group, const DistributedMatrix<T>& a) {
  std::vector<T> diagonal(a.n);
  for (int i = 0; i < a.layout.owners; ++i) {
    for_each_block_column(a, i, [&](Range run, View<T> columns) {
      const View<T> entries{&columns(run.begin, 0), 1, run.size(), columns.ld + 1};
      std::ranges::copy(download(*group[i].update, entries), diagonal.begin() + run.begin);
    });
  }
  return diagonal;
}

#define INSTANTIATE(T)                                                                           \
  template LineSizes<T> reduce(DeviceGroup&, Workspace&, Reduction, const DistributedMatrix<T>&, \
                               const std::vector<Real<T>>&);                                     \
  template Norms measure_norms(DeviceGroup&, Workspace&, const DistributedMatrix<T>&, Lines);    \
  template std::vector<T> fetch_diagonal(DeviceGroup&, const DistributedMatrix<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
