#include "lu/solve/geequ.hpp"

#include <algorithm>
#include <limits>

#include "lu/host_vector.hpp"

namespace getrf::lu {
namespace {

/// Replaces the lines' maxima by their scale factors, and sets the ratio of the smallest to the largest. Where a line
/// is zero it returns its number instead, from 1.
template <class R>
int64_t invert_maxima(std::vector<R>& maxima, ScaleFactors kind, R& ratio) {
  if (const auto zero = std::ranges::find(maxima, R(0)); zero != maxima.end()) return zero - maxima.begin() + 1;
  constexpr R smallest = std::numeric_limits<R>::min();
  const auto [least, most] = std::ranges::minmax(maxima);
  ratio = std::max(least, smallest) / std::min(most, 1 / smallest);
  for (R& size : maxima) {
    size = kind == ScaleFactors::reciprocals ? 1 / std::clamp(size, smallest, 1 / smallest)
                                             : power_of_two_reciprocal(size);
  }
  return 0;
}

}  // namespace

template <class T>
Equilibration<T> find_scaling(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& a,
                              ScaleFactors kind) {
  Equilibration<T> found;
  auto& [rows, columns] = found.scaling;
  rows = reduce(group, workspace, {.of_rows = true}, a).maxima;
  found.largest = static_cast<Real<T>>(largest_of(rows));
  if (!workspace.counting) found.info = invert_maxima(rows, kind, found.row_ratio);
  if (found.info != 0) return found;
  columns = reduce(group, workspace, {}, a, rows).maxima;
  if (!workspace.counting) found.info = invert_maxima(columns, kind, found.column_ratio);
  if (found.info != 0) found.info += a.m;
  return found;
}

template <class T>
void scale(DeviceGroup& group, Workspace& workspace, const std::vector<Real<T>>& rows,
           const std::vector<Real<T>>& columns, const DistributedMatrix<T>& a) {
  const Scratch scratch(workspace);
  for (int i = 0; i < a.layout.owners; ++i) {
    auto* const of_rows = workspace.device[i].take<Real<T>>(a.m);
    auto* const of_columns = workspace.device[i].take<Real<T>>(a.n);
    if (workspace.counting || (rows.empty() && columns.empty())) continue;
    Stream& stream = *group[i].update;
    if (!rows.empty()) upload(stream, rows, as_column(of_rows, a.m));
    if (!columns.empty()) upload(stream, columns, as_column(of_columns, a.n));
    for_each_block_column(a, i, [&](Range run, View<T> part) {
      const Scales<T> scales{rows.empty() ? nullptr : of_rows, columns.empty() ? nullptr : of_columns + run.begin};
      stream.kernels<T>().elementwise().scale(scales, part, part);
    });
  }
}

template <class T>
Scaling<T> equilibrate(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& a, ScaleFactors kind,
                       Scaling<T>& found) {
  using R = Real<T>;
  constexpr auto least_ratio = R(0.1);
  constexpr R small = std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon();
  const auto [all, row_ratio, column_ratio, largest, info] = find_scaling(group, workspace, a, kind);
  found = all;
  if (info != 0 || std::isnan(largest)) return {};
  Scaling<T> part;
  if (row_ratio < least_ratio || largest < small || largest > 1 / small) part.rows = all.rows;
  if (column_ratio < least_ratio) part.columns = all.columns;
  // The columns' factors are meant for scaled rows. Without those, as in LAPACK, a solution could leave the range.
  if (kind == ScaleFactors::powers_of_two && !part.columns.empty()) part = all;
  scale(group, workspace, part.rows, part.columns, a);
  return part;
}

#define INSTANTIATE(T)                                                                                               \
  template Scaling<T> equilibrate(DeviceGroup&, Workspace&, const DistributedMatrix<T>&, ScaleFactors, Scaling<T>&); \
  template Equilibration<T> find_scaling(DeviceGroup&, Workspace&, const DistributedMatrix<T>&, ScaleFactors);       \
  template void scale(DeviceGroup&, Workspace&, const std::vector<Real<T>>&, const std::vector<Real<T>>&,            \
                      const DistributedMatrix<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
