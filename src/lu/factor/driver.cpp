// Right-looking blocked LU with a look-ahead of one panel, over 1D block-cyclic columns.
#include "lu/factor/driver.hpp"

#include "lu/factor/panel.hpp"

namespace getrf::lu {
namespace {

/// The owner factors the step's panel, and the link takes it to the others.
template <class T>
void factor_and_broadcast(const Factorization<T>& f, const PanelFactorer<T>& panels, PanelLink& link,
                          const Step& step) {
  if (const Share<T>* share = f.share_of(step.owner)) {
    const DeviceStreams& worker = *share->worker;
    panels.factor(*worker.panel, f.panel(*share, step), share->pivots.slice(step.columns));
    worker.panel->record(*worker.panel_ready[step.parity]);
  }
  link.broadcast(step);
}

/// Applies the step's panel to the share's part of `columns`.
template <class T>
void update(const Factorization<T>& f, const Share<T>& share, Stream& stream, const Step& step, Range columns) {
  stream.wait(*share.worker->panel_ready[step.parity]);
  eliminate<T>(f.team.trace, stream, f.panel(share, step), share.pivots.slice(step.columns),
               f.columns(share, step, columns));
}

/// The bulk of a step, in as many pieces as the link asks for.
template <class T>
void update_rest(const Factorization<T>& f, PanelLink& link, const Step& step, Range columns) {
  do {
    const Range piece = link.attend(columns);
    for (const Share<T>& share : f.shares) update(f, share, *share.worker->update, step, piece);
    columns.begin = piece.end;
  } while (!columns.empty());
  for (const Share<T>& share : f.shares) share.worker->update->record(*share.worker->updated[step.parity]);
}

/// Takes columns that have just arrived through the steps that they missed. Those steps' panels are still as they were
/// factored, since later exchanges reach them only at the end.
template <class T>
void replay(const Factorization<T>& f, std::span<const Step> missed, Range late) {
  if (late.empty()) return;
  const Share<T>& share = f.shares.front();
  Stream& stream = *share.worker->update;
  for (const Step& step : missed) {
    eliminate<T>(f.team.trace, stream, f.panel(share, step), share.pivots.slice(step.columns),
                 f.columns(share, step, late));
  }
  stream.record(*share.worker->updated[missed.back().parity]);
}

/// Gives each panel the exchanges of all later ones, and looks for a zero on its diagonal.
template <class T>
void finish_panels(const Factorization<T>& f, const Share<T>& share) {
  Stream& stream = *share.worker->update;
  Kernels<T>& kernels = stream.kernels<T>();
  stream.set_zero(View<int64_t>{share.info, 1, 1, 1}.bytes());
  for (int64_t k = 0, width = 0; k < share.pivots.count; k += width) {
    width = f.layout.run_length(k, share.pivots.count - k);
    const Range run{k, k + width};
    kernels.find_zero_pivot(share.a.block(run, f.layout.local(share.owner, run)), k, share.info);
  }
  std::vector<DeferredColumns> panels;
  for (const Step& step : f.steps) {
    if (step.owner == share.owner && step.columns.end < share.pivots.count) {
      panels.push_back({f.layout.local(share.owner, step.columns), step.columns.end});
    }
  }
  if (f.options.pivoting == Pivoting::none) return;
  f.team.trace.stage("swap left", stream,
                     [&] { kernels.deferred_laswp(share.pivots, panels, share.a, share.scratch); });
}

}  // namespace

template <class T>
void enqueue_factorization(const Factorization<T>& f, PanelLink& link, Feed& feed) {
  const PanelFactorer<T> panels(f);
  // With `done` steps behind it, the loop touches the next two panels at least.
  const auto bring = [&](size_t done) {
    const int64_t needed = done + 2 < f.steps.size() ? f.steps[done + 1].columns.end : f.n;
    return std::min(f.n, feed.bring(done == 0 ? 0 : f.steps[done - 1].columns.end, needed));
  };
  int64_t present = bring(0);
  for (const Share<T>& share : f.shares) {
    for (const auto& event : share.worker->updated) share.worker->update->record(*event);
  }

  factor_and_broadcast(f, panels, link, f.steps.front());
  for (size_t s = 0; s < f.steps.size(); ++s) {
    const Step& step = f.steps[s];
    const Step* next = s + 1 < f.steps.size() ? &f.steps[s + 1] : nullptr;
    // Look ahead: the next panel's columns are updated first, at high priority, once the last step is through.
    if (const Share<T>* share = next ? f.share_of(next->owner) : nullptr) {
      share->worker->panel->wait(*share->worker->updated[next->parity]);
      update(f, *share, *share->worker->panel, step, next->columns);
      if (next->urgent) share->worker->order(*share->worker->panel, *share->worker->update);
    }
    // Every device updates the rest of its columns while the next panel is factored and sent.
    const bool panel_first = next && link.goes_first(*next);
    if (panel_first) factor_and_broadcast(f, panels, link, *next);
    update_rest(f, link, step, {(next ? next : &step)->columns.end, present});
    if (next && !panel_first) factor_and_broadcast(f, panels, link, *next);
    // A host matrix arrives from the left while this goes on.
    const Range late{present, bring(s + 1)};
    replay(f, std::span(f.steps).first(s + 1), late);
    present = late.end;
    feed.enqueued(step);
  }

  // The panels are about to change, so every copy of one must be over.
  for (const Share<T>& sender : f.shares) {
    sender.worker->transfer->record(*sender.worker->marker);
    for (const Share<T>& share : f.shares) share.worker->update->wait(*sender.worker->marker);
  }
  for (const Share<T>& share : f.shares) finish_panels(f, share);
}

#define INSTANTIATE(T) template void enqueue_factorization(const Factorization<T>&, PanelLink&, Feed&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
