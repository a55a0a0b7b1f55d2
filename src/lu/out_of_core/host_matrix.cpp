// LU of a host matrix: left-looking over slabs of columns, with the driver inside each. In core there is one slab.
#include <algorithm>
#include <numeric>
#include <string>

#include "backend/host/blas.hpp"
#include "backend/host/laswp.hpp"
#include "lu/factor/getrf.hpp"
#include "lu/factor/panel.hpp"
#include "lu/out_of_core/slab_feed.hpp"
#include "lu/out_of_core/slabs.hpp"
#include "lu/results.hpp"

namespace getrf::lu {
namespace {

/// Runs `work`, and says so if it fails after `has_written`. A second attempt would then start from half-made factors.
template <class Work, class HasWritten>
Outcome admitting_damage(Work work, HasWritten has_written) {
  try {
    return work();
  } catch (const std::exception& failure) {
    if (!has_written()) throw;
    throw Error(GETRF_ERROR_INCOMPLETE, std::string("the matrix is partly overwritten: ") + failure.what());
  }
}

/// Grows the buffers that factoring `a` takes. Returns the place of the first worker's pivots.
template <class T>
Pivots reserve_for_driver(DeviceGroup& team, const DistributedMatrix<T>& a, const Options& options) {
  const Factorization<T> f(team, a, options);
  const DeviceLink<T> link(f);
  const PanelFactorer<T> panels(f);
  return f.shares.front().pivots;
}

template <class T>
class SlabFactorization {
 public:
  /// Grows every buffer to what any slab needs, and touches no matrix.
  SlabFactorization(DeviceGroup& team, View<T> a, const Options& options, const FactorsHook<T>& hook)
      : team_(team),
        a_(a),
        options_(options),
        hook_(hook),
        plan_(SlabPlan<T>::fitting(team, a.m, a.n, options, hook.device_bytes)),
        slabs_(plan_.slabs()),
        rooms_(reserve()),
        results_(team, std::min(a.m, a.n)),
        progress_(team, options, a.m, a.n),
        copier_(team, a.bytes(), options.piece_bytes) {}

  Outcome run(PivotOutput ipiv) {
    Pivots on_device;
    for (const Range slab : slabs_) {
      SlabFeed feed(team_, copier_, progress_, describe(slab), options_.piece_bytes);
      if (slab.begin > 0) apply_earlier_slabs(slab, feed);
      if (slab.begin < a_.m) on_device = factor(slab, feed);
      team_.synchronize();
      feed.download_rest();
    }
    swap_earlier_slabs();
    results_.store_pivots(ipiv);
    if (plan_.in_core() && hook_.use) hook_.use(plan_.lower_part(rooms_, slabs_.front()), on_device, info_);
    return {info_, options_.panel, !plan_.in_core()};
  }

  [[nodiscard]] bool has_written() const { return copier_.has_written(); }

 private:
  [[nodiscard]] std::vector<SlabRoom<T>> reserve() const {
    std::vector<SlabRoom<T>> rooms = plan_.reserve(team_);
    if (plan_.in_core() && hook_.reserve) hook_.reserve(plan_.lower_part(rooms, slabs_.front()));
    for (const Range slab : slabs_) {
      if (slab.begin >= a_.m || slabs_.size() == 1) break;
      reserve_for_driver(team_, plan_.lower_part(rooms, slab), options_);
    }
    return rooms;
  }

  [[nodiscard]] View<T> part(int worker, Range slab) const {
    return rooms_[worker].part.columns(plan_.layout().local(worker, {0, slab.size()}));
  }

  [[nodiscard]] Slab describe(Range slab) const {
    Slab bytes{slab, sizeof(T), a_.columns(slab).bytes(), plan_.layout(), {}};
    for (int i = 0; i < team_.size(); ++i) bytes.parts.push_back(part(i, slab).bytes());
    return bytes;
  }

  /// The slab's columns that hold a pivot.
  [[nodiscard]] Range diagonal(Range slab) const { return {std::min(slab.begin, a_.m), std::min(slab.end, a_.m)}; }

  /// Brings the slab in, and takes it through the steps of those before it, whose L passes through the inboxes.
  void apply_earlier_slabs(Range slab, SlabFeed& feed) {
    feed.upload(slab.size());
    const Range known{0, diagonal(slab).begin};
    const int64_t width = rooms_.front().no_exchanges.count;
    std::vector<int64_t> own_rows(width);
    std::iota(own_rows.begin(), own_rows.end(), 0);
    for (int i = 0; i < team_.size(); ++i) {
      Stream& stream = *team_[i].update;
      stream.copy(results_.pivots().slice(known).view(), rooms_[i].pivots.slice(known).view());
      stream.copy(Pivots{own_rows.data(), 0, width}.view(), rooms_[i].no_exchanges.view());
      for (const auto& event : team_[i].updated) stream.record(*event);
    }
    std::array<int64_t, 2> eliminated{};  // by the time of each `updated`
    int parity = 0;
    for (const Range earlier : slabs_) {
      if (earlier.begin >= known.end) break;
      // An earlier slab's L has all of that slab's exchanges, and none of the later ones.
      const Range steps = diagonal(earlier);
      for (int i = 0; i < team_.size(); ++i) {
        Stream& stream = *team_[i].update;
        team_.trace.stage("swap slab", stream, [&] {
          stream.kernels<T>().laswp(rooms_[i].pivots.slice(steps), part(i, slab).below(steps.begin));
        });
      }
      for (int64_t k = steps.begin; k < steps.end; k += width, parity = 1 - parity) {
        copier_.attend_until_updated(parity);
        const Range panel{k, std::min(steps.end, k + width)};
        feed.top_is_final(parity, eliminated[parity]);
        progress_.reach(parity, eliminated[parity], slab);
        apply_panel(panel, parity, slab);
        eliminated[parity] = panel.end;
      }
    }
  }

  /// The inboxes of this parity must be free.
  void apply_panel(Range panel, int parity, Range slab) {
    const View<T> l = a_.block({panel.begin, a_.m}, panel);
    const auto inbox = [&](int worker) { return rooms_[worker].inbox[parity].block({0, l.m}, {0, l.n}); };
    std::vector<StagedCopier::Place> places;
    for (int i = 0; i < team_.size(); ++i) places.push_back({&team_[i], inbox(i).bytes()});
    team_.trace.host_stage("upload L", [&] { copier_.upload(l.bytes(), places); });
    for (int i = 0; i < team_.size(); ++i) {
      DeviceStreams& worker = team_[i];
      worker.order(*worker.host_copy->stream, *worker.update);
      eliminate<T>(team_.trace, *worker.update, inbox(i), rooms_[i].no_exchanges.slice({0, l.n}),
                   part(i, slab).below(panel.begin));
      worker.update->record(*worker.updated[parity]);
    }
  }

  /// Factors the slab from its diagonal down. Returns the pivots on the first device, which count from there.
  Pivots factor(Range slab, SlabFeed& feed) {
    const Factorization<T> f(team_, plan_.lower_part(rooms_, slab), options_);
    DeviceLink<T> link(f);
    enqueue_factorization(f, link, feed);
    results_.fetch_infos(f);
    results_.fetch_pivots(f.shares.front().pivots, slab.begin);
    for (DeviceStreams& worker : team_) worker.update->record(*worker.updated[0]);
    copier_.attend_until_updated(0);

    const Pivots found = results_.pivots().slice(diagonal(slab));
    for (int64_t& row : std::span(found.rows, found.count)) row += slab.begin;
    if (info_ == 0 && results_.info() != 0) info_ = slab.begin + results_.info();
    return f.shares.front().pivots;
  }

  /// Gives each slab's L the exchanges of the later ones. The CPU does that faster than a round trip would.
  void swap_earlier_slabs() {
    const Pivots pivots = results_.pivots();
    for (const Range slab : slabs_) {
      if (slab.end >= pivots.count || options_.pivoting == Pivoting::none) return;
      team_.trace.host_stage("swap left", [&] {
        host::laswp(pivots.slice({slab.end, pivots.count}), a_.columns(slab).below(slab.end));
      });
    }
  }

  DeviceGroup& team_;
  View<T> a_;
  const Options& options_;
  const FactorsHook<T>& hook_;
  SlabPlan<T> plan_;
  std::vector<Range> slabs_;
  std::vector<SlabRoom<T>> rooms_;
  Results results_;
  Progress progress_;
  StagedCopier copier_;
  int64_t info_ = 0;
};

/// One device of the host back end works on the caller's own memory, unless the cap asks for slabs.
template <class T>
bool needs_no_copy(DeviceGroup& team, View<T> a, const Options& options) {
  const bool capped = options.max_device_memory > 0 && a.bytes().m * a.n > options.max_device_memory;
  return team.size() == 1 && !capped && team.backend().locate(a.data).kind == MemoryKind::anywhere;
}

template <class T>
Outcome factor_without_copy(DeviceGroup& team, View<T> a, PivotOutput ipiv, const Options& options,
                            const FactorsHook<T>& hook) {
  host::blas::check_sizes(a.m, a.n, a.ld);
  const auto whole = DistributedMatrix<T>::whole(a);
  if (hook.reserve) hook.reserve(whole);
  // The driver will find its buffers grown, and leave the pivots in this same place.
  const Pivots pivots = reserve_for_driver(team, whole, options);
  const Results results(team, pivots.count);
  return admitting_damage(
      [&] {
        const Outcome outcome = factor_device_matrix(team, whole, ipiv, options);
        if (hook.use) hook.use(whole, pivots, outcome.info);
        return outcome;
      },
      [] { return true; });
}

}  // namespace

template <class T>
Outcome factor_host_matrix(DeviceGroup& team, View<T> a, PivotOutput ipiv, const Options& options,
                           const FactorsHook<T>& hook) {
  if (needs_no_copy(team, a, options)) return factor_without_copy(team, a, ipiv, options, hook);
  Options placed = options;
  placed.panel = place_panels(options, tuning::getrf<T>(team[0].device.properties()), std::min(a.m, a.n), team.size());
  SlabFactorization<T> slabs(team, a, placed, hook);
  return admitting_damage([&] { return slabs.run(ipiv); }, [&] { return slabs.has_written(); });
}

#define INSTANTIATE(T) \
  template Outcome factor_host_matrix(DeviceGroup&, View<T>, PivotOutput, const Options&, const FactorsHook<T>&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
