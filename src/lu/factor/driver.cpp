// Right-looking blocked LU with a look-ahead of one panel, over 1D block-cyclic columns. In the formulas, k is the
// step's block of rows or columns, and j any later block column.
#include "lu/factor/driver.hpp"

namespace getrf::lu {
namespace {

template <class T>
void factor_owned_panel(const Factorization<T>& f, PanelLink& link, const Step& step) {
  if (const Part<T>* part = f.part_of(step.owner)) {
    Stream& stream = *part->streams->panel;
    // P(k) A(k:, k) = L(k:, k) U(k, k)
    f.panels.getrf(stream, f.panel(*part, step), part->pivots.slice(step.columns));
    stream.record(*part->streams->panel_ready[step.parity]);
  }
  // Every other owner gets L(k:, k) and P(k).
  link.broadcast(step);
}

/// The same loop in small, over the pieces of a panel that spans several devices, and on their panel streams. It leaves
/// the whole panel with each device, for products that are deeper than a block column is wide.
template <class T>
void factor_shared_panel(const Factorization<T>& f, PanelLink& link, const Step& step) {
  factor_owned_panel(f, link, step.pieces.front());
  for (size_t s = 0; s < step.pieces.size(); ++s) {
    const Step& piece = step.pieces[s];
    Range rest{piece.columns.end, step.columns.end};
    for (const Part<T>& part : f.parts) part.streams->panel->wait(*part.streams->panel_ready[step.parity]);
    if (!rest.empty()) {
      const Step& next = step.pieces[s + 1];
      const Part<T>& part = *f.part_of(next.owner);
      f.apply(part, *part.streams->panel, piece, next.columns);
      factor_owned_panel(f, link, next);
      rest.begin = next.columns.end;
    }
    for (const Part<T>& part : f.parts) {
      Stream& stream = *part.streams->panel;
      f.apply(part, stream, piece, rest);
      if (part.owner == piece.owner) stream.copy(f.panel(part, piece), f.received(part, piece));
      const View<T> earlier = f.received(part, step).columns({0, piece.offset}).below(piece.offset);
      f.group.stage("swap left", stream, [&] { stream.kernels<T>().laswp(part.pivots.slice(piece.columns), earlier); });
    }
  }
  for (const Part<T>& part : f.parts) part.streams->panel->record(*part.streams->panel_ready[step.parity]);
}

template <class T>
void factor_and_broadcast(const Factorization<T>& f, PanelLink& link, const Step& step) {
  step.owner == Step::shared ? factor_shared_panel(f, link, step) : factor_owned_panel(f, link, step);
}

/// Updates the next panel's columns first, at high priority, once the step before is through.
template <class T>
void look_ahead(const Factorization<T>& f, const Step& step, const Step& next) {
  const Part<T>* const part = f.part_of(next.owner);
  if (part == nullptr) return;
  const DeviceStreams& streams = *part->streams;
  streams.panel->wait(*streams.updated[next.parity]);
  streams.panel->wait(*streams.panel_ready[step.parity]);
  f.apply(*part, *streams.panel, step, next.columns);
  if (next.urgent) streams.order(*streams.panel, *streams.update);
}

/// The bulk of a step, in as many pieces as the link asks for.
template <class T>
void update_trailing(const Factorization<T>& f, PanelLink& link, const Step& step, Range columns) {
  for (const Part<T>& part : f.parts) part.streams->update->wait(*part.streams->panel_ready[step.parity]);
  do {
    const Range piece = link.poll(columns);
    for (const Part<T>& part : f.parts) f.apply(part, *part.streams->update, step, piece);
    columns.begin = piece.end;
  } while (!columns.empty());
  for (const Part<T>& part : f.parts) part.streams->update->record(*part.streams->updated[step.parity]);
}

/// Both of those at once, before a shared panel. Each device has few of its columns, too few to repay an integer
/// product of their own.
template <class T>
void update_before_shared_panel(const Factorization<T>& f, const Step& step, const Step& next, int64_t present) {
  for (const Part<T>& part : f.parts) {
    const DeviceStreams& streams = *part.streams;
    const auto start_panel = [&] { streams.order(*streams.update, *streams.panel); };
    const int64_t columns = f.layout.local(part.owner, next.columns).size();
    streams.update->wait(*streams.panel_ready[step.parity]);
    if (columns == 0) start_panel();
    f.apply(part, *streams.update, step, {next.columns.begin, present},
            columns == 0 ? LookAhead{} : LookAhead{columns, start_panel});
    streams.update->record(*streams.updated[step.parity]);
  }
}

/// Takes columns that have just been uploaded through the steps that they missed. Those steps' panels are still as
/// they were factored, since later exchanges reach them only at the end.
template <class T>
void update_late_columns(const Factorization<T>& f, std::span<const Step> missed, Range late) {
  if (late.empty()) return;
  for (const Part<T>& part : f.parts) {
    for (const Step& step : missed) f.apply(part, *part.streams->update, step, late);
    part.streams->update->record(*part.streams->updated[missed.back().parity]);
  }
}

template <class T>
void finish_panels(const Factorization<T>& f, const Part<T>& part) {
  Stream& stream = *part.streams->update;
  Kernels<T>& kernels = stream.kernels<T>();
  // info = the first i with U(i, i) = 0
  stream.set_zero(one(part.info).bytes());
  for (int64_t k = 0, width = 0; k < part.pivots.count; k += width) {
    width = f.layout.run_length(k, part.pivots.count - k);
    const Range run{k, k + width};
    kernels.find_zero_pivot(part.a.block(run, f.layout.local(part.owner, run)), k, part.info);
  }
  // To repeat the steps to the bit, later slabs need the panels as they were factored.
  if (f.options.pivoting == Pivoting::none || (f.options.reproducible && f.options.slab.columns_after > 0)) return;
  std::vector<DeferredColumns> panels;
  for (const Step& step : owned_steps(f.steps)) {
    if (step.owner == part.owner && step.columns.end < part.pivots.count) {
      panels.push_back({f.layout.local(part.owner, step.columns), step.columns.end});
    }
  }
  // L(k+1:, k) = ... P(k+2) P(k+1) L(k+1:, k), for every k
  f.group.stage("swap left", stream, [&] { kernels.deferred_laswp(part.pivots, panels, part.a, part.laswp_scratch); });
}

}  // namespace

template <class T>
void enqueue_factorization(const Factorization<T>& f, PanelLink& link, Feed& feed) {
  // The panel streams start after the update streams' earlier work, which includes the arrival of these columns.
  int64_t present = std::min(f.n, feed.upload(0, f.steps.front().columns.end));
  for (const Part<T>& part : f.parts) {
    for (const auto& event : part.streams->updated) part.streams->update->record(*event);
    part.streams->panel->wait(*part.streams->updated[0]);
  }
  factor_and_broadcast(f, link, f.steps.front());
  // With `done` steps behind it, the loop touches the next two panels at least.
  const auto needed = [&](size_t done) { return done + 2 < f.steps.size() ? f.steps[done + 1].columns.end : f.n; };
  if (present < needed(0)) {
    present = std::min(f.n, feed.upload(0, needed(0)));
    for (const Part<T>& part : f.parts) part.streams->update->record(*part.streams->updated[1]);
  }

  for (size_t s = 0; s < f.steps.size(); ++s) {
    const Step& step = f.steps[s];
    const Step* next = s + 1 < f.steps.size() ? &f.steps[s + 1] : nullptr;
    const bool panel_first = next && link.goes_first(*next);
    if (next && next->owner == Step::shared) {
      update_before_shared_panel(f, step, *next, present);
    } else {
      if (next) look_ahead(f, step, *next);
      // Every device updates the rest of its columns while the next panel is factored and sent.
      if (panel_first) factor_and_broadcast(f, link, *next);
      update_trailing(f, link, step, {(next ? next : &step)->columns.end, present});
    }
    if (next && !panel_first) factor_and_broadcast(f, link, *next);
    // A host matrix arrives from the left while this goes on. Several owners keep only two panels, so all its batches
    // come now, each followed by its update.
    do {
      const bool several = f.layout.owners > 1;
      const Range late{
          present, std::min(f.n, several ? feed.upload(0, present + 1) : feed.upload(step.columns.end, needed(s + 1)))};
      update_late_columns(f, std::span(f.steps).first(s + 1), late);
      present = late.end;
    } while (f.layout.owners > 1 && present < f.n);
    feed.enqueued(step);
  }

  // The panels are about to change, so every copy of one must be over.
  for (const Part<T>& sender : f.parts) {
    if (f.layout.owners == 1) break;
    sender.streams->transfer->record(*sender.streams->marker);
    for (const Part<T>& part : f.parts) part.streams->update->wait(*sender.streams->marker);
  }
  for (const Part<T>& part : f.parts) finish_panels(f, part);
}

#define INSTANTIATE(T) template void enqueue_factorization(const Factorization<T>&, PanelLink&, Feed&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
