// Right-looking blocked LU with a look-ahead of one panel, over 1D block-cyclic columns. In the formulas, k is the
// step's block of rows or columns, and j any later block column.
#include "lu/factor/driver.hpp"

#include <utility>

namespace getrf::lu {
namespace {

template <class T>
void factor_owned_panel(const Factorization<T>& f, const Step& step) {
  if (const Part<T>* part = f.part_of(step.owner)) {
    Stream& stream = *part->streams->panel;
    // P(k) A(k:, k) = L(k:, k) U(k, k)
    f.panels.getrf(stream, f.panel(*part, step), part->pivots.slice(step.columns));
    stream.record(*part->streams->panel_ready[step.parity]);
  }
}

/// The same loop in small, over the pieces of a panel that spans several devices, and on their panel streams. It leaves
/// the whole panel with each device, for products that are deeper than a block column is wide.
template <class T>
void factor_shared_panel(const Factorization<T>& f, PanelLink& link, const Step& step) {
  factor_owned_panel(f, step.pieces.front());
  link.broadcast(step.pieces.front());
  for (size_t s = 0; s < step.pieces.size(); ++s) {
    const Step& piece = step.pieces[s];
    const Step* const next = s + 1 < step.pieces.size() ? &step.pieces[s + 1] : nullptr;
    const Range rest{(next ? next : &piece)->columns.end, step.columns.end};
    for (const Part<T>& part : f.parts) part.streams->panel->wait(*part.streams->panel_ready[step.parity]);
    if (next) {
      if (const Part<T>* part = f.part_of(next->owner)) f.apply(*part, *part->streams->panel, piece, next->columns);
      factor_owned_panel(f, *next);
      if (link.goes_first(*next)) link.broadcast(*next);
    }
    for (const Part<T>& part : f.parts) {
      Stream& stream = *part.streams->panel;
      f.apply(part, stream, piece, rest);
      if (part.owner == piece.owner) stream.copy(f.panel(part, piece), f.received(part, piece));
      const View<T> earlier = f.received(part, step).columns({0, piece.offset}).below(piece.offset);
      f.group.stage("swap left", stream, [&] { stream.kernels<T>().laswp(part.pivots.slice(piece.columns), earlier); });
    }
    // The host may wait here, so the devices have all that they can do meanwhile.
    if (next && !link.goes_first(*next)) link.broadcast(*next);
  }
  for (const Part<T>& part : f.parts) part.streams->panel->record(*part.streams->panel_ready[step.parity]);
}

template <class T>
void factor_and_broadcast(const Factorization<T>& f, PanelLink& link, const Step& step) {
  if (step.owner == Step::shared) return factor_shared_panel(f, link, step);
  factor_owned_panel(f, step);
  // Every other owner gets L(k:, k) and P(k).
  link.broadcast(step);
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

/// The look-ahead and the rest in one product, where the next panel's columns are too few to repay an integer product
/// of their own. Each device has few of a shared panel's.
template <class T>
void update_in_one_product(const Factorization<T>& f, const Step& step, const Step& next, int64_t present) {
  for (const Part<T>& part : f.parts) {
    const DeviceStreams& streams = *part.streams;
    const auto start_panel = [&] { streams.order(*streams.update, *streams.panel); };
    const Range trailing{next.columns.begin, present};
    Overlap overlap{f.layout.local(part.owner, next.columns).size()};
    if (overlap.first_columns > 0) overlap.first_enqueued = start_panel;
    streams.update->wait(*streams.panel_ready[step.parity]);
    // Each owner needs the residues of all of L(k+1:, k). It finds them while its panel stream, idle until the next
    // panel has its update, solves for U(k, j).
    const bool hides_residues = f.layout.owners > 1;
    if (hides_residues) overlap.await_b_and_c = [&] { streams.order(*streams.panel, *streams.update); };
    if (hides_residues) start_panel();
    f.laswp_trsm(part, hides_residues ? *streams.panel : *streams.update, step, trailing);
    f.gemm(part, *streams.update, step, trailing, overlap);
    streams.update->record(*streams.updated[step.parity]);
  }
}

/// The bulk of a step: the columns right of the next panel, in as many pieces as the link asks for.
template <class T>
void update_trailing(const Factorization<T>& f, PanelLink& link, const Step& step, const Step* next, int64_t present) {
  for (const Part<T>& part : f.parts) part.streams->update->wait(*part.streams->panel_ready[step.parity]);
  Range columns{(next ? next : &step)->columns.end, present};
  do {
    const Range piece = link.poll(columns);
    for (const Part<T>& part : f.parts) f.apply(part, *part.streams->update, step, piece);
    columns.begin = piece.end;
  } while (!columns.empty());
  for (const Part<T>& part : f.parts) part.streams->update->record(*part.streams->updated[step.parity]);
}

/// Gives the panels left of column `end` the exchanges up to there. Those left of `swapped` have them up to that.
template <class T>
void swap_left(const Factorization<T>& f, const Part<T>& part, int64_t swapped, int64_t end) {
  Stream& stream = *part.streams->update;
  const auto swap = [&](Range columns) {
    stream.kernels<T>().laswp(part.pivots.slice({columns.end, end}), part.a.columns(columns).below(columns.end));
  };
  f.group.stage("swap left", stream, [&] {
    swap({0, swapped});
    for (const Step& step : f.steps) {
      if (step.columns.begin >= swapped && step.columns.end < end) swap(step.columns);
    }
  });
}

template <class T>
void finish_panels(const Factorization<T>& f, const Part<T>& part, int64_t swapped) {
  Stream& stream = *part.streams->update;
  Kernels<T>& kernels = stream.kernels<T>();
  // info = the first i with U(i, i) = 0
  stream.set_zero(one(part.info).bytes());
  f.layout.for_each_run({0, part.pivots.count}, [&](Range run, int /*owner*/, Range /*local*/) {
    kernels.find_zero_pivot(part.a.block(run, f.layout.local(part.owner, run)), run.begin, part.info);
  });
  // To repeat the steps to the bit, later slabs need the panels as they were factored.
  if (f.options.pivoting == Pivoting::none || (f.options.reproducible && f.options.slab.columns_after > 0)) return;
  std::vector<DeferredColumns> panels;
  for (const Step& step : owned_steps(f.steps)) {
    const int64_t first_missing = std::max(step.columns.end, swapped);
    if (step.owner == part.owner && first_missing < part.pivots.count) {
      panels.push_back({f.layout.local(part.owner, step.columns), first_missing});
    }
  }
  // L(k+1:, k) = ... P(k+2) P(k+1) L(k+1:, k), for every k
  f.group.stage("swap left", stream, [&] { kernels.deferred_laswp(part.pivots, panels, part.a, part.laswp_scratch); });
}

}  // namespace

template <class T>
void enqueue_factorization(const Factorization<T>& f, PanelLink& link, Feed& feed) {
  int64_t swapped = 0;
  const auto update_late_columns = [&f](int device, const Step& step, Range columns) {
    f.apply(f.parts[device], *f.group[device].update, step, columns);
  };
  const auto swap_early = [&](size_t done) {
    const int64_t end = f.steps[done - 1].columns.end;
    if (f.options.pivoting == Pivoting::partial) swap_left(f, f.parts.front(), std::exchange(swapped, end), end);
    // The look-ahead has the last of these rows.
    f.group[0].update->wait(*f.group[0].panel_ready[f.steps[done].parity]);
  };
  const Feed::Work for_feed{update_late_columns, swap_early};
  // The panel streams start after the update streams' earlier work, which includes the arrival of the first columns.
  feed.start(f.steps.front());
  for (const Part<T>& part : f.parts) {
    for (const auto& event : part.streams->updated) part.streams->update->record(*event);
    part.streams->panel->wait(*part.streams->updated[0]);
  }
  factor_and_broadcast(f, link, f.steps.front());

  for (size_t k = 0; k < f.steps.size(); ++k) {
    feed.advance(f.steps, k, for_feed);
    const Step& step = f.steps[k];
    const Step* const next = k + 1 < f.steps.size() ? &f.steps[k + 1] : nullptr;
    // Every device updates the rest of its columns while the next panel is factored and sent.
    const bool goes_first = next && link.goes_first(*next);
    if (next && (next->owner == Step::shared || (step.one_product && !goes_first))) {
      update_in_one_product(f, step, *next, feed.present(f.n));
    } else {
      if (next) look_ahead(f, step, *next);
      if (goes_first) factor_and_broadcast(f, link, *next);
      update_trailing(f, link, step, next, feed.present(f.n));
    }
    if (next && !goes_first) factor_and_broadcast(f, link, *next);
  }
  feed.advance(f.steps, f.steps.size(), for_feed);

  // The panels are about to change, so every copy of one must be over.
  for (const Part<T>& sender : f.parts) {
    if (f.layout.owners == 1) break;
    sender.streams->transfer->record(*sender.streams->marker);
    for (const Part<T>& part : f.parts) part.streams->update->wait(*sender.streams->marker);
  }
  for (const Part<T>& part : f.parts) finish_panels(f, part, swapped);
}

#define INSTANTIATE(T) template void enqueue_factorization(const Factorization<T>&, PanelLink&, Feed&);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
