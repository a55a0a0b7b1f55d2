// LU of a host matrix: left-looking over slabs of columns, with the driver inside each. In core there is one slab.
#include "lu/out_of_core/slabs.hpp"

#include <algorithm>

#include "backend/host/laswp.hpp"
#include "lu/factor/getrf.hpp"
#include "lu/out_of_core/slab_feed.hpp"
#include "lu/results.hpp"

namespace getrf::lu {
namespace {

template <class T>
BlockCyclic slab_layout(View<T> a, int owners, int64_t width, const Options& options) {
  // Every block column is a copy of its own, so short columns come many at a time.
  const int64_t worth_a_copy = std::min(options.piece_bytes / 8 / a.bytes().m, a.n / 8 / owners);
  const int64_t nb = options.nb > 0 ? options.nb : std::max(suggested_nb<T>(a.m, a.n), worth_a_copy);
  return {owners, width < a.n ? std::min(nb, ceil_div(width, owners)) : nb};
}

template <class T>
Options slab_options(DeviceGroup& group, View<T> a, int64_t width, Options options) {
  options.columns_arrive_late = true;
  // Several slabs leave nothing to spare. The size follows from theirs, so that free memory has no other say in the
  // bits.
  const int64_t bytes = a.bytes().m * ceil_div(width, group.size());
  if (width < a.n)
    options.product_bytes = std::max(std::min(tuning::integer_needed_bytes, ceil_div(bytes, 8)), bytes / 16);
  return place_panels(options, tuning::getrf<T>(group.properties()), std::min(a.m, a.n), group.size());
}

template <class T>
class SlabFactorization {
 public:
  SlabFactorization(DeviceGroup& group, Workspace& workspace, View<T> a, int64_t width, const Options& options)
      : group_(group),
        workspace_(workspace),
        a_(a),
        width_(width),
        options_(slab_options(group, a, width, options)),
        layout_(slab_layout(a, group.size(), width, options)),
        results_(group, workspace, std::min(a.m, a.n)),
        progress_(group, options_, a.m, a.n),
        copier_(group, workspace, a.bytes(), options.piece_bytes) {
    // Most of the memory goes to the slab, and so little to the panels that pass it.
    const int64_t columns = layout_.count_before(0, width);
    const auto deep = integer_widths<T>(group.properties(), options, a.m, columns);
    const int64_t best =
        std::max(tuning::widest_slab_panel, deep.empty() ? 0 : std::min(deep.front().width, columns / 16));
    const int64_t panel_width = std::min({options.nb > 0 ? options.nb : best, ceil_div(columns, 8), a.m});
    for (int i = 0; i < group.size(); ++i) {
      Arena& arena = workspace.device[i];
      Memory& memory = memory_.emplace_back();
      memory.part = arena.take_matrix<T>(a.m, layout_.count_before(i, width));
      if (width == a.n) continue;
      for (View<T>& panel : memory.panels) panel = arena.take_matrix<T>(a.m, panel_width);
      memory.pivots = arena.take_pivots(std::min(a.m, a.n));
    }
  }

  HostFactors<T> run(Ipiv ipiv) {
    HostFactors<T> result;
    const Workspace before_a_slab = workspace_;
    for (Range slab = slab_at(0); !slab.empty(); slab = slab_at(slab.end)) {
      workspace_.rewind(before_a_slab);
      SlabFeed feed(group_, copier_, progress_, describe(slab), options_.piece_bytes);
      if (slab.begin > 0) apply_earlier_slabs(slab, feed);
      // P(s) A(s:, s) = L(s:, s) U(s, s)
      if (slab.begin < a_.m) result.factors = factor(group_, workspace_, lower_part(slab), options_, &feed);
      if (workspace_.counting) continue;
      const int64_t info = slab.begin < a_.m ? fetch_slab_results(slab, result.factors) : 0;
      if (result.info == 0) result.info = info;
      group_.synchronize();
      feed.download_rest();
    }
    if (workspace_.counting) return result;
    swap_earlier_slabs();
    results_.store_pivots(ipiv);
    return result;
  }

 private:
  /// What one device holds besides the driver's workspace. All but `part` serve only where there are several slabs.
  struct Memory {
    View<T> part;
    std::array<View<T>, 2> panels;  ///< of earlier slabs
    Pivots pivots;                  ///< of earlier slabs
  };

  [[nodiscard]] Range slab_at(int64_t column) const { return {column, std::min(a_.n, column + width_)}; }

  /// The slab's columns that hold a pivot.
  [[nodiscard]] Range diagonal(Range slab) const { return {std::min(slab.begin, a_.m), std::min(slab.end, a_.m)}; }

  [[nodiscard]] View<T> part(int device, Range slab) const {
    return memory_[device].part.columns(layout_.local(device, {0, slab.size()}));
  }

  /// The slab's rows from its diagonal down.
  [[nodiscard]] DistributedMatrix<T> lower_part(Range slab) const {
    DistributedMatrix<T> lower{a_.m - slab.begin, slab.size(), layout_, {}};
    for (int i = 0; i < group_.size(); ++i) lower.parts.push_back(part(i, slab).below(slab.begin));
    return lower;
  }

  [[nodiscard]] Slab describe(Range slab) const {
    Slab bytes{slab, sizeof(T), a_.columns(slab).bytes(), layout_, {}};
    for (int i = 0; i < group_.size(); ++i) bytes.parts.push_back(part(i, slab).bytes());
    return bytes;
  }

  /// Uploads the slab, and takes it through the steps of those before it.
  void apply_earlier_slabs(Range slab, SlabFeed& feed) {
    const int64_t width = memory_.front().panels.front().n;
    const Scratch scratch(workspace_);
    const TrailingUpdate<T> update(group_, workspace_, options_, {a_.m, slab.size(), width}, Multiplying::update);
    if (workspace_.counting) return;
    feed.upload_first(slab.size());
    const Range known{0, diagonal(slab).begin};
    for (int i = 0; i < group_.size(); ++i) {
      Stream& stream = *group_[i].update;
      stream.copy(results_.pivots().slice(known).view(), memory_[i].pivots.slice(known).view());
      for (const auto& event : group_[i].updated) stream.record(*event);
    }
    std::array<int64_t, 2> eliminated{};  // by the time of each `updated`
    int parity = 0;
    for (int64_t begin = 0; begin < known.end; begin += width_) {
      // An earlier slab's L has all of that slab's exchanges, and none of the later ones.
      const Range steps = diagonal(slab_at(begin));
      for (int i = 0; i < group_.size(); ++i) {
        Stream& stream = *group_[i].update;
        group_.stage("swap slab", stream, [&] {
          stream.kernels<T>().laswp(memory_[i].pivots.slice(steps), part(i, slab).below(steps.begin));
        });
      }
      for (int64_t k = steps.begin; k < steps.end; k += width, parity = 1 - parity) {
        copier_.download_until_updated(parity);
        const Range panel{k, std::min(steps.end, k + width)};
        feed.top_is_final(parity, eliminated[parity]);
        progress_.reach(parity, eliminated[parity], slab);
        apply_panel(update, panel, parity, slab);
        eliminated[parity] = panel.end;
      }
    }
  }

  /// The devices' panels of this parity must be free.
  void apply_panel(const TrailingUpdate<T>& update, Range k, int parity, Range slab) {
    const View<T> l = a_.block({k.begin, a_.m}, k);
    const auto panel = [&](int device) { return memory_[device].panels[parity].block({0, l.m}, {0, l.n}); };
    std::vector<StagedCopier::Place> places;
    for (int i = 0; i < group_.size(); ++i) places.push_back({i, panel(i).bytes()});
    group_.host_stage("upload L", [&] { copier_.upload(l.bytes(), places); });
    for (int i = 0; i < group_.size(); ++i) {
      Stream& stream = *group_[i].update;
      group_[i].order(*group_[i].host_copy->stream, stream);
      // U(k, s) = inv(L(k, k)) A(k, s), then A(k+1:, s) -= L(k+1:, k) U(k, s)
      update.laswp_trsm(stream, panel(i), {}, part(i, slab).below(k.begin));
      update.gemm(stream, panel(i), part(i, slab).below(k.begin));
      stream.record(*group_[i].updated[parity]);
    }
  }

  /// Waits for the slab's pivots and returns its info, both counted in the whole matrix.
  int64_t fetch_slab_results(Range slab, const Factors<T>& factors) {
    results_.fetch_info(factors.on_device);
    results_.fetch_pivots(factors.on_device, slab.begin);
    for (DeviceStreams& streams : group_) streams.update->record(*streams.updated[0]);
    copier_.download_until_updated(0);
    const Pivots found = results_.pivots().slice(diagonal(slab));
    for (int64_t& row : std::span(found.rows, found.count)) row += slab.begin;
    return results_.info() == 0 ? 0 : slab.begin + results_.info();
  }

  /// Gives each slab's L the exchanges of the later ones. The CPU does that faster than a round trip would.
  void swap_earlier_slabs() {
    const Pivots pivots = results_.pivots();
    if (options_.pivoting == Pivoting::none) return;
    for (Range slab = slab_at(0); slab.end < pivots.count; slab = slab_at(slab.end)) {
      group_.host_stage("swap left", [&] {
        host::laswp(pivots.slice({slab.end, pivots.count}), a_.columns(slab).below(slab.end));
      });
    }
  }

  DeviceGroup& group_;
  Workspace& workspace_;
  View<T> a_;
  int64_t width_;
  Options options_;
  BlockCyclic layout_;  ///< counts from a slab's first column
  Results results_;
  Progress progress_;
  StagedCopier copier_;
  std::vector<Memory> memory_;
};

}  // namespace

template <class T>
HostFactors<T> factor_in_slabs(DeviceGroup& group, Workspace& workspace, View<T> a, Ipiv ipiv, int64_t width,
                               const Options& options) {
  return SlabFactorization<T>(group, workspace, a, width, options).run(ipiv);
}

#define INSTANTIATE(T) \
  template HostFactors<T> factor_in_slabs(DeviceGroup&, Workspace&, View<T>, Ipiv, int64_t, const Options&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
