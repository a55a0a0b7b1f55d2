#include "lu/factor/panel.hpp"

#include <algorithm>
#include <utility>

#include "backend/host/cpu_lu.hpp"
#include "backend/host/lapack_panel.hpp"

namespace getrf::lu {

template <class T>
PanelFactorer<T>::PanelFactorer(DeviceGroup& group, Workspace& workspace, const TrailingUpdate<T>& update, int64_t rows,
                                int64_t columns, const Options& options)
    : group_(group), update_(update), options_(options) {
  if (options.panel == PanelPlace::gpu) return;
  const int64_t width = std::min(tuning::getrf<T>(group.properties()).cpu_leaf, columns);
  cpu_leaf_ = workspace.pinned.take_matrix<T>(rows, width);
  cpu_pivots_ = workspace.pinned.take<int64_t>(width);
}

template <class T>
void PanelFactorer<T>::getrf(Stream& stream, View<T> a, Pivots pivots) const {
  Kernels<T>& kernels = stream.kernels<T>();
  const bool on_cpu = options_.panel != PanelPlace::gpu;
  int64_t leaf = on_cpu ? cpu_leaf_.n : kernels.widest_leaf(a.m, options_.switches.leaf);
  if (options_.reproducible) leaf = std::min(leaf, host::widest_panel_without_blas);
  if (a.n <= leaf) {
    if (on_cpu) return factor_leaf_on_cpu(stream, a, pivots);
    return group_.stage("leaf", stream,
                        [&] { kernels.factor_leaf(a, pivots, options_.pivoting, options_.switches.leaf); });
  }
  // A narrow leaf can take the few rows that keep the rest from being one short leaf.
  const int64_t excess =
      round_up(std::max<int64_t>(0, a.m - tuning::getrf<T>(group_.properties()).short_rows), tuning::narrowest_leaf);
  const bool is_nearly_short = !on_cpu && !options_.reproducible && excess > 0 && excess <= leaf;
  const int64_t half = is_nearly_short ? excess : ceil_div(ceil_div(a.n, leaf), 2) * leaf;
  const Range left{0, half};
  const Range right{half, a.n};
  // P1 [A11; A21] = [L11; L21] U11
  getrf(stream, a.columns(left), pivots.slice(left));
  // [A12; A22] = P1 [A12; A22], then U12 = inv(L11) A12
  update_.laswp_trsm(stream, a.columns(left), pivots.slice(left), a.columns(right), right.size());
  // A22 -= L21 U12
  update_.gemm(stream, a.columns(left), a.columns(right), right.size());
  // P2 A22 = L22 U22
  getrf(stream, a.columns(right).below(half), pivots.slice(right));
  // L21 = P2 L21
  group_.stage("swap left", stream, [&] { kernels.laswp(pivots.slice(right), a.columns(left).below(half)); });
}

template <class T>
void PanelFactorer<T>::factor_leaf_on_cpu(Stream& stream, View<T> a, Pivots pivots) const {
  const View<T> copy = cpu_leaf_.block({0, a.m}, {0, a.n});
  const Pivots found{cpu_pivots_, pivots.first, pivots.count};
  int64_t requested = 0;
  const auto request = [&](int64_t count) {
    const Range columns{std::exchange(requested, std::max(requested, count)), count};
    if (columns.begin >= count) return;
    group_.stage("leaf to host", stream, [&] { stream.copy(a.columns(columns), copy.columns(columns)); });
  };
  const auto receive = [&](int64_t count) {
    request(count);
    stream.synchronize();
    request(a.n);
  };
  // The pivots go first: whichever device factors the next leaf waits for this one's copy, and so for both.
  const auto send = [&](Range columns) {
    group_.stage("leaf to device", stream, [&] {
      stream.copy(found.slice(columns).view(), pivots.slice(columns).view());
      if (columns.begin > 0)
        stream.kernels<T>().laswp(pivots.slice(columns), a.columns({0, columns.begin}).below(columns.begin));
      stream.copy(copy.columns(columns), a.columns(columns));
    });
  };
  // CUDA may read pageable memory as soon as it is asked to copy it.
  if (group_.backend().locate(a.data).kind == MemoryKind::pageable) stream.synchronize();
  if (options_.panel == PanelPlace::lapack) {
    return group_.host_stage("leaf", [&] { host::factor_panel_with_lapack(copy, found, {receive, send}); });
  }
  receive(a.n);
  group_.host_stage("leaf", [&] { host::factor_panel(copy, found, options_.pivoting); });
  send({0, a.n});
}

#define INSTANTIATE(T) template class PanelFactorer<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
