#include "lu/out_of_core/slab_feed.hpp"

#include <algorithm>
#include <utility>

namespace getrf::lu {

SlabFeed::SlabFeed(DeviceGroup& group, StagedCopier& copier, Progress& progress, Slab slab, int64_t piece_bytes)
    : group_(group),
      copier_(copier),
      progress_(progress),
      slab_(std::move(slab)),
      piece_bytes_(piece_bytes),
      height_(slab_.on_host.m / slab_.element_bytes),
      width_(slab_.on_host.n),
      sends_whole_rows_(slab_.is_whole_matrix && group.size() == 1) {}

void SlabFeed::upload_first(int64_t count) {
  if (count <= present_) return;
  // The first panel's copies between the devices would queue behind these, and all work waits for that panel.
  if (group_.size() > 1 && present_ > 0 && copier_.copies_directly()) {
    for (DeviceStreams& streams : group_) streams.host_copy->stream->wait(*streams.panel_ready[0]);
  }
  group_.host_stage("upload", [&] {
    slab_.layout.for_each_run({present_, count}, [&](Range run, int owner, Range local) {
      const StagedCopier::Place place{owner, slab_.parts[owner].columns(local)};
      copier_.upload(slab_.on_host.columns(run), {&place, 1});
    });
  });
  for (DeviceStreams& streams : group_) streams.order(*streams.host_copy->stream, *streams.update);
  present_ = count;
}

// The plan follows from the sizes alone, so that the results do not depend on the speed of the link.
Range SlabFeed::upload_due(int64_t factored, int64_t needed) {
  // Each batch repeats the steps so far, which pays only for large ones.
  const int64_t worthwhile = slab_.on_host.m * width_ / (tuning::pieces_per_upload_batch * piece_bytes_);
  const int64_t batches = std::clamp<int64_t>(worthwhile, 1, tuning::most_upload_batches);
  const int64_t batch = ceil_div(width_, batches);
  // Columns arrive faster than they are factored. That leaves an update to hide each panel, and never asks for a
  // batch long before the link can have brought it.
  const int64_t side = std::min(height_, width_);
  const int64_t due = 1 + tuning::upload_lead(side) * batches * factored / side;
  const int64_t before = present_;
  upload_first(std::min(width_, batch * std::max(due, ceil_div(needed, batch))));
  return {before, present_};
}

void SlabFeed::advance(std::span<const Step> steps, size_t done, const Work& work) {
  // Late columns go through the steps that they missed. Those steps' panels are still as they were factored, since
  // later exchanges reach them only at the end. The next look-ahead waits for the event.
  const auto catch_up = [&](Range late) {
    for (int i = 0; i < group_.size() && !late.empty(); ++i) {
      for (const Step& step : steps.first(done)) work.update(i, step, late);
      group_[i].update->record(*group_[i].updated[done > 0 ? steps[done - 1].parity : 1]);
    }
  };
  const int64_t needed = done + 2 < steps.size() ? steps[done + 1].columns.end : width_;
  if (done == 0) return catch_up(upload_due(0, needed));
  if (group_.size() == 1) catch_up(upload_due(steps[done - 1].columns.end, needed));
  // Several devices keep only two panels, so all the batches come after the first step, each followed by its update.
  while (group_.size() > 1 && present_ < width_) catch_up(upload_due(0, present_ + 1));
  const int64_t factored = steps[done - 1].columns.end;
  const int64_t rows = factored - swapped_.back();
  // Rows that pass through pinned buffers are sent two steps later.
  if (sends_whole_rows_ && present_ == width_ && done + 1 < steps.size() && is_worth_sending(rows, width_) &&
      rows * tuning::most_row_bands >= std::min(height_, width_)) {
    work.swap_left(done);
    swapped_.push_back(factored);
    if (copier_.copies_directly()) {
      group_[0].order(*group_[0].update, *group_[0].host_copy->stream);
      download({{std::exchange(rows_sent_, factored), factored}, {0, width_}});
    }
  }
  download_final_rows(steps[done - 1]);
}

void SlabFeed::download_final_rows(const Step& enqueued) {
  // The step before has left its look-ahead to another stream, so only the steps before that are known to be through.
  const Range before = std::exchange(last_step_, {enqueued.columns.begin, present_});
  if (before.empty()) return;
  const int64_t first = slab_.columns.begin;
  if (before.end == width_) top_is_final(1 - enqueued.parity, first + before.begin);
  progress_.reach(1 - enqueued.parity, first + enqueued.columns.begin, {first, first + before.end});
}

bool SlabFeed::is_worth_sending(int64_t rows, int64_t columns) const {
  const int64_t run_bytes = rows * slab_.element_bytes;
  return run_bytes * tuning::runs_per_download >= piece_bytes_ && run_bytes * columns >= piece_bytes_;
}

void SlabFeed::top_is_final(int parity, int64_t count) {
  if (sends_whole_rows_) count = *std::prev(std::ranges::upper_bound(swapped_, count));
  const Block band{{rows_sent_, std::max(rows_sent_, count)}, {column_of(count), width_}};
  const bool worthwhile = is_worth_sending(band.rows.size(), band.columns.size());
  if (!worthwhile && !copier_.has_downloads()) return;
  group_.host_stage("download", [&] { copier_.download_until_updated(parity); });
  if (!worthwhile) return;
  download(band);
  left_over_.push_back({{rows_sent_, height_}, {column_of(rows_sent_), band.columns.begin}});
  rows_sent_ = count;
}

void SlabFeed::download_rest() {
  group_.host_stage("download", [&] {
    for (const Block& block : left_over_) download(block);
    download({{rows_sent_, height_}, {column_of(rows_sent_), width_}});
    copier_.finish();
  });
}

int64_t SlabFeed::column_of(int64_t row) const {
  return sends_whole_rows_ ? 0 : std::max<int64_t>(0, row - slab_.columns.begin);
}

void SlabFeed::download(const Block& block) {
  const Range bytes{block.rows.begin * slab_.element_bytes, block.rows.end * slab_.element_bytes};
  slab_.layout.for_each_run(block.columns, [&](Range run, int owner, Range local) {
    copier_.download({owner, slab_.parts[owner].block(bytes, local)}, slab_.on_host.block(bytes, run));
  });
}

}  // namespace getrf::lu
