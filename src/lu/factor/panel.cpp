#include "lu/factor/panel.hpp"

#include <algorithm>

#include "backend/host/cpu_lu.hpp"
#include "backend/host/lapack_panel.hpp"

namespace getrf::lu {

template <class T>
PanelFactorer<T>::PanelFactorer(const Factorization<T>& factorization)
    : trace_(factorization.team.trace), options_(factorization.options) {
  if (options_.panel == PanelPlace::gpu) return;
  const int64_t width = std::min(factorization.tuning.cpu_leaf, factorization.widest_panel());
  carve(factorization.team.cpu_panel, [&](Arena& arena) {
    cpu_leaf_ = arena.take_matrix<T>(factorization.m, width);
    cpu_pivots_ = arena.take<int64_t>(width);
  });
}

template <class T>
void PanelFactorer<T>::factor(Stream& stream, View<T> a, Pivots pivots) const {
  Kernels<T>& kernels = stream.kernels<T>();
  const bool on_cpu = options_.panel != PanelPlace::gpu;
  const int64_t leaf = on_cpu ? cpu_leaf_.n : kernels.widest_leaf(a.m, options_.leaf);
  if (a.n <= leaf) {
    if (on_cpu) return factor_leaf_on_cpu(stream, a, pivots);
    return trace_.stage("leaf", stream, [&] { kernels.factor_leaf(a, pivots, options_.pivoting, options_.leaf); });
  }
  const int64_t half = ceil_div(ceil_div(a.n, leaf), 2) * leaf;
  const Range left{0, half};
  const Range right{half, a.n};
  // P1 [A11; A21] = [L11; L21] U11
  factor(stream, a.columns(left), pivots.slice(left));
  eliminate<T>(trace_, stream, a.columns(left), pivots.slice(left), a.columns(right));
  // P2 A22 = L22 U22
  factor(stream, a.columns(right).below(half), pivots.slice(right));
  // L21 = P2 L21
  trace_.stage("swap left", stream, [&] { kernels.laswp(pivots.slice(right), a.columns(left).below(half)); });
}

template <class T>
void PanelFactorer<T>::factor_leaf_on_cpu(Stream& stream, View<T> a, Pivots pivots) const {
  const View<T> copy = cpu_leaf_.block({0, a.m}, {0, a.n});
  const Pivots found{cpu_pivots_, pivots.first, pivots.count};
  trace_.stage("leaf to host", stream, [&] { stream.copy(a, copy); });
  stream.synchronize();
  trace_.host_stage("leaf", [&] {
    options_.panel == PanelPlace::lapack ? host::factor_panel_with_lapack(copy, found)
                                         : host::factor_panel(copy, found, options_.pivoting);
  });
  // The pivots go first: whichever device factors the next leaf waits for this one's copy, and so for both.
  trace_.stage("leaf to device", stream, [&] {
    stream.copy(found.view(), pivots.view());
    stream.copy(copy, a);
  });
}

#define INSTANTIATE(T) template class PanelFactorer<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
