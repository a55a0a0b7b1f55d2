#pragma once

#include <array>
#include <span>
#include <vector>

#include "lu/factor/panel.hpp"
#include "lu/factor/steps.hpp"
#include "lu/factors.hpp"

namespace getrf::lu {

/// One device's part of a factorization.
template <class T>
struct Part : PivotsAndInfo {
  const DeviceStreams* streams = nullptr;
  int owner = 0;
  View<T> a;                        ///< its columns, side by side
  std::array<View<T>, 2> received;  ///< shared panels and those of other owners, by the step's parity
  std::span<std::byte> laswp_scratch;
};

/// The memory for the pivots and info of `a`, whose parts are aligned, and which its factors will replace.
template <class T>
Factors<T> reserve_factors(Workspace& workspace, const DistributedMatrix<T>& a) {
  Factors<T> factors{a, {}};
  for (Arena& arena : std::span(workspace.device).first(a.parts.size())) {
    factors.on_device.push_back({arena.take_pivots(std::min(a.m, a.n)), arena.take<int64_t>(1)});
  }
  return factors;
}

/// The plan and the scratch memory of one factorization.
template <class T>
struct Factorization {
  /// Touches no matrix.
  Factorization(DeviceGroup& group, Workspace& workspace, const Factors<T>& factors, const Options& asked);
  Factorization(const Factorization&) = delete;
  Factorization& operator=(const Factorization&) = delete;

  /// The part of this owner, or null if another process has it.
  [[nodiscard]] const Part<T>* part_of(int owner) const {
    const int index = owner - parts.front().owner;
    return index >= 0 && index < std::ssize(parts) ? &parts[index] : nullptr;
  }

  /// The part's columns among `global`, from the step's diagonal down.
  [[nodiscard]] View<T> columns(const Part<T>& part, const Step& step, Range global) const {
    return part.a.block({step.columns.begin, m}, layout.local(part.owner, global));
  }

  /// The step's panel as this part sees it: in its own columns, or as it has received it.
  [[nodiscard]] View<T> panel(const Part<T>& part, const Step& step) const {
    if (part.owner == step.owner) return columns(part, step, step.columns);
    return received(part, step);
  }

  /// The place of the step's panel in the part's buffer.
  [[nodiscard]] View<T> received(const Part<T>& part, const Step& step) const {
    const int64_t k = step.offset;
    return part.received[step.parity].block({k, k + m - step.columns.begin}, {k, k + step.columns.size()});
  }

  /// Applies the step's panel, which the stream has waited for, to the part's columns among `global`.
  void apply(const Part<T>& part, Stream& stream, const Step& step, Range global) const {
    laswp_trsm(part, stream, step, global);
    gemm(part, stream, step, global);
  }

  /// A(k:, j) = P(k) A(k:, j), then U(k, j) = inv(L(k, k)) A(k, j)
  void laswp_trsm(const Part<T>& part, Stream& stream, const Step& step, Range global) const {
    update.laswp_trsm(stream, panel(part, step), part.pivots.slice(step.columns), columns(part, step, global),
                      whole_n(step));
  }

  /// A(k+1:, j) -= L(k+1:, k) U(k, j)
  void gemm(const Part<T>& part, Stream& stream, const Step& step, Range global, const Overlap& overlap = {}) const {
    update.gemm(stream, panel(part, step), columns(part, step, global), whole_n(step), overlap);
  }

  DeviceGroup& group;
  int64_t m;
  int64_t n;
  BlockCyclic layout;
  Options options;  ///< with the panels placed
  std::vector<Step> steps;
  int64_t widest_panel;  ///< with one owner
  TrailingUpdate<T> update;
  PanelFactorer<T> panels;
  std::vector<Part<T>> parts;

 private:
  [[nodiscard]] int64_t whole_n(const Step& step) const { return n + options.slab.columns_after - step.columns.end; }

  Factorization(DeviceGroup& group, Workspace& workspace, Workspace at_start, const Factors<T>& factors,
                const Options& asked);
};

}  // namespace getrf::lu
