// LU of a host matrix: left-looking over slabs of columns, with the driver inside each. In core there is one slab.
#include "lu/out_of_core/slabs.hpp"

#include <algorithm>
#include <string>

#include "backend/host/blas.hpp"
#include "backend/host/laswp.hpp"
#include "lu/factor/getrf.hpp"
#include "lu/operand.hpp"
#include "lu/out_of_core/slab_feed.hpp"
#include "lu/reproducible.hpp"
#include "lu/results.hpp"

namespace getrf::lu {
namespace {

template <class T>
BlockCyclic slab_layout(View<T> a, int owners, int64_t width, const Options& options) {
  if (options.reproducible) return {owners, reproducible_nb<T>(options, a.m, a.n)};
  // Every block column is a copy of its own, so short columns come many at a time.
  const int64_t worth_a_copy = std::min(options.switches.piece_bytes / 8 / a.bytes().m, a.n / 8 / owners);
  const int64_t nb = options.nb > 0 ? options.nb : std::max(suggested_nb<T>(a.m, a.n), worth_a_copy);
  return {owners, width < a.n ? std::min(nb, ceil_div(width, owners)) : nb};
}

template <class T>
Options slab_options(DeviceGroup& group, int owners, View<T> a, int64_t width, Options options) {
  options.slab.arrives_late = true;
  // Several slabs leave nothing to spare. The size follows from theirs, so that free memory has no other say in the
  // bits.
  const int64_t bytes = a.bytes().m * ceil_div(width, owners);
  if (width < a.n)
    options.slab.product_bytes = std::max(std::min(tuning::integer_needed_bytes, ceil_div(bytes, 8)), bytes / 16);
  return place_panels(options, tuning::getrf<T>(group.properties()), std::min(a.m, a.n), owners);
}

template <class T>
class SlabFactorization {
 public:
  SlabFactorization(DeviceGroup& group, Workspace& workspace, View<T> a, int64_t width, const Options& options,
                    const Ranks<T>* ranks)
      : group_(group),
        workspace_(workspace),
        ranks_(ranks),
        own_(a),
        a_{nullptr, a.m, ranks ? ranks->n : a.n, a.m},
        width_(width),
        layout_(ranks ? ranks->layout : slab_layout(a, group.size(), width, options)),
        first_owner_(ranks ? ranks->owner : 0),
        options_(slab_options(group, layout_.owners, a_, width, options)),
        results_(group, workspace, std::min(a_.m, a_.n)),
        progress_(group, options_, a_.m, a_.n),
        copier_(group, workspace, a.bytes(), options.switches.piece_bytes) {
    for (int i = 0; i < group.size(); ++i) {
      memory_.push_back(
          {.part = workspace.device[i].take_matrix<T>(a.m, layout_.count_before(first_owner_ + i, width))});
    }
    if (width < a_.n) earlier_steps_ = plan_earlier_steps(options);
  }

  HostFactors<T> run(Ipiv ipiv) {
    HostFactors<T> result;
    const Workspace before_a_slab = workspace_;
    for (Range slab = slab_at(0); !slab.empty(); slab = slab_at(slab.end)) {
      workspace_.rewind(before_a_slab);
      SlabFeed feed(group_, copier_, progress_, describe(slab), options_.switches.piece_bytes);
      if (slab.begin > 0) apply_earlier_slabs(slab, feed);
      // P(s) A(s:, s) = L(s:, s) U(s, s)
      options_.slab.columns_before = slab.begin;
      options_.slab.columns_after = a_.n - slab.end;
      if (slab.begin < a_.m) result.factors = factor_slab(slab, feed);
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
  /// What one device holds. All but `part` serve only until the driver starts, which then gets their memory.
  struct Memory {
    View<T> part;
    std::array<View<T>, 2> panels{};  ///< of earlier slabs
    Pivots pivots{};                  ///< of earlier slabs
  };

  /// The panels in which a slab meets those before it. To be reproducible, these are the driver's own.
  [[nodiscard]] std::vector<Step> plan_earlier_steps(const Options& options) const {
    const Range all = diagonal({0, (a_.n - 1) / width_ * width_});
    if (options.reproducible) return plan_reproducible_steps(a_.m, a_.n, layout_.nb, tuning::precision<T>, all, {});
    // Most of the memory goes to the slab, and so little to the panels that pass it.
    const int64_t columns = layout_.count_before(0, width_);
    const auto deep = integer_widths<T>(group_.properties(), options, a_.m, columns);
    const int64_t best =
        std::max(tuning::widest_slab_panel, deep.empty() ? 0 : std::min(deep.front().width, columns / 16));
    const int64_t width = std::min(options.nb > 0 ? options.nb : best, ceil_div(columns, 8));
    std::vector<Step> steps;
    for (int64_t k = 0; k < all.end; k = steps.back().columns.end) {
      steps.push_back({{k, std::min({k + width, (k / width_ + 1) * width_, all.end})}});
    }
    return steps;
  }

  [[nodiscard]] Range slab_at(int64_t column) const { return {column, std::min(a_.n, column + width_)}; }

  /// The slab's columns that hold a pivot.
  [[nodiscard]] Range diagonal(Range slab) const { return {std::min(slab.begin, a_.m), std::min(slab.end, a_.m)}; }

  [[nodiscard]] View<T> part(int device, Range slab) const {
    return memory_[device].part.columns(layout_.local(first_owner_ + device, {0, slab.size()}));
  }

  /// The slab's rows from its diagonal down.
  [[nodiscard]] DistributedMatrix<T> lower_part(Range slab) const {
    DistributedMatrix<T> lower{a_.m - slab.begin, slab.size(), layout_, {}, first_owner_};
    for (int i = 0; i < group_.size(); ++i) lower.parts.push_back(part(i, slab).below(slab.begin));
    return lower;
  }

  /// This process's share of these columns.
  [[nodiscard]] View<T> on_host(Range columns) const {
    return own_.columns(ranks_ ? layout_.local(first_owner_, columns) : columns);
  }

  /// A rank's feed sees only that rank's columns, and so copies them before and after the work.
  [[nodiscard]] Slab describe(Range slab) const {
    Slab bytes{slab, sizeof(T), on_host(slab).bytes(), ranks_ ? BlockCyclic{} : layout_, {}, slab.size() == a_.n};
    for (int i = 0; i < group_.size(); ++i) bytes.parts.push_back(part(i, slab).bytes());
    return bytes;
  }

  Factors<T> factor_slab(Range slab, SlabFeed& feed) {
    if (!ranks_) return factor(group_, workspace_, lower_part(slab), options_, &feed);
    if (!workspace_.counting) feed.upload_first(on_host(slab).n);
    return ranks_->factor(workspace_, lower_part(slab), options_);
  }

  /// Uploads the slab, and takes it through the steps of those before it.
  void apply_earlier_slabs(Range slab, SlabFeed& feed) {
    const int64_t width = widest_of(earlier_steps_);
    const Scratch scratch(workspace_);
    for (int i = 0; i < group_.size(); ++i) {
      for (View<T>& panel : memory_[i].panels) panel = workspace_.device[i].take_matrix<T>(a_.m, width);
      memory_[i].pivots = workspace_.device[i].take_pivots(std::min(a_.m, a_.n));
    }
    const ProductShape largest{.m = a_.m, .n = slab.size(), .k = width, .whole_n = a_.n};
    const TrailingUpdate<T> update(group_, workspace_, options_, largest, Multiplying::update);
    if (workspace_.counting) return;
    feed.upload_first(on_host(slab).n);
    const Range known{0, diagonal(slab).begin};
    for (int i = 0; i < group_.size(); ++i) {
      Stream& stream = *group_[i].update;
      stream.copy(results_.pivots().slice(known).view(), memory_[i].pivots.slice(known).view());
      for (const auto& event : group_[i].updated) stream.record(*event);
    }
    std::array<int64_t, 2> eliminated{};  // by the time of each `updated`
    int parity = 0;
    for (const Step& step : earlier_steps_) {
      const Range panel = step.columns;
      if (panel.begin == known.end) break;
      if (!options_.reproducible && panel.begin % width_ == 0) swap_as_in(diagonal(slab_at(panel.begin)), slab);
      copier_.download_until_updated(parity);
      if (!ranks_) feed.top_is_final(parity, eliminated[parity]);
      progress_.reach(parity, eliminated[parity], slab);
      apply_panel(update, panel, parity, slab);
      eliminated[parity] = panel.end;
      parity = 1 - parity;
    }
  }

  /// An earlier slab's L has all of that slab's exchanges, and none of the later ones.
  void swap_as_in(Range earlier, Range slab) {
    for (int i = 0; i < group_.size(); ++i) {
      Stream& stream = *group_[i].update;
      group_.stage("swap slab", stream, [&] {
        stream.kernels<T>().laswp(memory_[i].pivots.slice(earlier), part(i, slab).below(earlier.begin));
      });
    }
  }

  /// Brings L(k:, k) to `panel` on every device.
  void upload_panel(Range k, const auto& panel) {
    if (!ranks_) {
      std::vector<StagedCopier::Place> places;
      for (int i = 0; i < group_.size(); ++i) places.push_back({i, panel(i).bytes()});
      return copier_.upload(on_host(k).below(k.begin).bytes(), places);
    }
    layout_.for_each_run(k, [&](Range run, int owner, Range /*local*/) {
      const View<T> l = panel(0).columns({run.begin - k.begin, run.end - k.begin});
      const StagedCopier::Place place{0, l.bytes()};
      if (owner == first_owner_) copier_.upload(on_host(run).below(k.begin).bytes(), {&place, 1});
      group_[0].order(*group_[0].host_copy->stream, *group_[0].transfer);
      ranks_->broadcast(std::as_writable_bytes(std::span(l.data, l.ld * l.n)), owner);
    });
  }

  /// The devices' panels of this parity must be free.
  void apply_panel(const TrailingUpdate<T>& update, Range k, int parity, Range slab) {
    const int64_t rows = a_.m - k.begin;
    const auto panel = [&](int device) {
      const View<T> room = memory_[device].panels[parity];
      // A broadcast takes the gaps between the columns along.
      return View<T>{room.data, rows, k.size(),
                     ranks_ ? std::min(room.ld, round_up(rows, Arena::alignment / sizeof(T))) : room.ld};
    };
    group_.host_stage("upload L", [&] { upload_panel(k, panel); });
    for (int i = 0; i < group_.size(); ++i) {
      Stream& stream = *group_[i].update;
      group_[i].order(*group_[i].host_copy->stream, stream);
      // A reproducible panel is as it was factored, with no later exchange.
      const Pivots pivots = options_.reproducible ? memory_[i].pivots.slice(k) : Pivots{};
      // U(k, s) = inv(L(k, k)) A(k, s), then A(k+1:, s) -= L(k+1:, k) U(k, s)
      update.laswp_trsm(stream, panel(i), pivots, part(i, slab).below(k.begin), a_.n - k.end);
      update.gemm(stream, panel(i), part(i, slab).below(k.begin), a_.n - k.end);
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
    const auto swap = [&](Range k) {
      if (k.end >= pivots.count) return;
      group_.host_stage("swap left", [&] {
        host::laswp(pivots.slice({k.end, pivots.count}), on_host(k).below(k.end));
      });
    };
    if (options_.reproducible) {
      for (const Step& step : earlier_steps_) swap(step.columns);
    } else {
      for (Range slab = slab_at(0); !slab.empty(); slab = slab_at(slab.end)) swap(slab);
    }
  }

  DeviceGroup& group_;
  Workspace& workspace_;
  const Ranks<T>* ranks_;  ///< null in one process
  View<T> own_;            ///< the columns on this process's host
  View<T> a_;              ///< the size of the whole matrix
  int64_t width_;
  BlockCyclic layout_;  ///< counts from a slab's first column
  int first_owner_;
  Options options_;
  Results results_;
  Progress progress_;
  StagedCopier copier_;
  std::vector<Memory> memory_;
  std::vector<Step> earlier_steps_;  ///< of all slabs but the last
};

}  // namespace

bool works_in_place(DeviceGroup& group, int64_t matrix_bytes, const Options& options) {
  const bool capped = options.max_device_memory > 0 && matrix_bytes > options.max_device_memory;
  return group.size() == 1 && works_on_host_memory(group.properties()) && !capped;
}

Error lack_of_room(const std::string& what, int64_t bytes, int64_t available, const Options& options) {
  const char* const limit =
      available == options.max_device_memory ? "GETRF_MAX_DEVICE_MEMORY is " : "there is room for ";
  return {GETRF_ERROR_DEVICE_MEMORY,
          what + " takes " + std::to_string(bytes) + " bytes a device, and " + limit + std::to_string(available)};
}

template <class T>
HostFactors<T> factor_host_matrix(DeviceGroup& group, Workspace& workspace, View<T> a, Ipiv ipiv, int64_t width,
                                  const Options& options, const Ranks<T>* ranks) {
  if (ranks || width < a.n || !works_in_place(group, a.bytes().m * a.n, options)) {
    return SlabFactorization<T>(group, workspace, a, width, options, ranks).run(ipiv);
  }
  if (group.properties().is_cpu()) host::blas::check_sizes(a.m, a.n, a.ld);
  if (!workspace.counting) group.host_operand_written = true;
  Factors<T> factors = factor(group, workspace, DistributedMatrix<T>::whole(a), options);
  return {fetch_results(group, workspace, factors.on_device, ipiv), std::move(factors)};
}

template <class T>
int64_t widest_slab(DeviceGroup& group, View<T> a, int64_t bytes, const Options& options, const Ranks<T>* ranks) {
  const int64_t n = ranks ? ranks->n : a.n;
  const int64_t least = ranks                  ? ranks->layout.owners * ranks->layout.nb
                        : options.reproducible ? reproducible_nb<T>(options, a.m, n)
                                               : 1;
  for (int64_t count = 2;; count += 1 + count / 16) {
    // Products run fastest on widths that are round.
    const int64_t width = std::min(
        n, round_up(ceil_div(n, count), n / count > 4096 && least == 1 && !options.reproducible ? 128 : least));
    Workspace sizes;
    SlabFactorization<T>(group, sizes, a, width, options, ranks).run({});
    if (sizes.peak_on_a_device() <= bytes) return width;
    if (width > least) continue;
    const std::string block = "with GETRF_REPRODUCIBLE=1, a block of " + std::to_string(width) + " columns at a time";
    throw lack_of_room(ranks                  ? "a block of columns at a time"
                       : options.reproducible ? block
                                              : "a column at a time",
                       sizes.peak_on_a_device(), bytes, options);
  }
}

#define INSTANTIATE(T)                                                                                         \
  template HostFactors<T> factor_host_matrix(DeviceGroup&, Workspace&, View<T>, Ipiv, int64_t, const Options&, \
                                             const Ranks<T>*);                                                 \
  template int64_t widest_slab(DeviceGroup&, View<T>, int64_t, const Options&, const Ranks<T>*);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
