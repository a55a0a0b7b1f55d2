#include "lu/out_of_core/staged_copier.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace getrf::lu {
namespace {

/// Calls visit(rows, columns) for blocks of at most `bytes` that cover the view: whole columns, or parts of one.
template <class Visit>
void for_each_piece(Input<std::byte> a, int64_t bytes, Visit visit) {
  const int64_t height = std::min(a.m, bytes);
  const int64_t width = bytes / height;
  for (int64_t j = 0; j < a.n; j += width) {
    for (int64_t i = 0; i < a.m; i += height) {
      visit(Range{i, std::min(a.m, i + height)}, Range{j, std::min(a.n, j + width)});
    }
  }
}

/// A program may have registered only a part of the matrix, so both ends count.
bool is_pageable(const Backend& backend, Input<std::byte> a) {
  return backend.locate(a.data).kind == MemoryKind::pageable ||
         backend.locate(&a(a.m - 1, a.n - 1)).kind == MemoryKind::pageable;
}

/// Pinning takes twenty times as long as copying, so the ring stays a fraction of the matrix. Powers of two keep it
/// from growing at every call.
int64_t slot_size(int64_t matrix_bytes, int64_t piece_bytes) {
  const auto sixteenth = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(matrix_bytes / 16)));
  return std::clamp(sixteenth, ceil_div(piece_bytes, 16), piece_bytes);
}

}  // namespace

StagedCopier::StagedCopier(DeviceGroup& team, Input<std::byte> matrix, int64_t piece_bytes) : team_(team) {
  for (DeviceStreams& worker : team) {
    try {
      if (!worker.host_copy) worker.host_copy.emplace(worker.device);
    } catch (const Error& error) {
      throw ReserveError(error);
    }
  }
  team.synchronize();
  if (matrix.empty() || !is_pageable(team.backend(), matrix)) return;
  cpu_ = host_backend().device(0).make_stream(Priority::normal);
  try {
    const int64_t bytes = slot_size(matrix.m * matrix.n, piece_bytes);
    ring_ = team.ring.reserve(HostCopyStream::slots * bytes).data();
    slot_bytes_ = bytes;
  } catch (const ReserveError&) {
    slot_bytes_ = 0;  // the back end copies pageable memory too, only more slowly
  }
}

void StagedCopier::upload(Input<std::byte> from, std::span<const Place> to) {
  if (from.empty()) return;
  if (!stages()) {
    for (const Place& place : to) place.worker->host_copy->stream->copy(from, place.memory);
    return;
  }
  for_each_piece(from, slot_bytes_, [&](Range rows, Range columns) {
    const int slot = take_slot();
    const View<std::byte> piece = staging(slot, rows.size(), columns.size());
    cpu_->copy(from.block(rows, columns), piece);
    for (const Place& place : to) copy_with_slot(slot, *place.worker, piece, place.memory.block(rows, columns));
  });
}

void StagedCopier::download(const Place& from, View<std::byte> to) {
  if (to.empty()) return;
  if (!stages()) {
    written_ = true;
    return from.worker->host_copy->stream->copy(from.memory, to);
  }
  for_each_piece(to, slot_bytes_, [&](Range rows, Range columns) {
    waiting_.push_back({{from.worker, from.memory.block(rows, columns)}, to.block(rows, columns)});
  });
}

void StagedCopier::attend_until_updated(int parity) {
  for (DeviceStreams& worker : team_) {
    while (has_downloads() && !worker.updated[parity]->reached()) download_piece();
    worker.updated[parity]->synchronize();
  }
}

void StagedCopier::finish() {
  while (has_downloads()) download_piece();
  for (size_t i = 0; i < slots_.size(); ++i) take_slot();
  for (DeviceStreams& worker : team_) worker.host_copy->stream->synchronize();
}

View<std::byte> StagedCopier::staging(int slot, int64_t m, int64_t n) const {
  return {ring_ + slot * slot_bytes_, m, n, m};
}

/// Empties the slot that was used longest ago.
int StagedCopier::take_slot() {
  const int index = std::exchange(next_slot_, (next_slot_ + 1) % HostCopyStream::slots);
  Slot& slot = slots_[index];
  for (DeviceStreams* user : slot.users) user->host_copy->slot_copied[index]->synchronize();
  slot.users.clear();
  if (const View<std::byte> to = std::exchange(slot.destination, {}); !to.empty()) {
    written_ = true;
    cpu_->copy(staging(index, to.m, to.n), to);
  }
  return index;
}

void StagedCopier::copy_with_slot(int slot, DeviceStreams& worker, Input<std::byte> from, View<std::byte> to) {
  worker.host_copy->stream->copy(from, to);
  worker.host_copy->stream->record(*worker.host_copy->slot_copied[slot]);
  slots_[slot].users.push_back(&worker);
}

void StagedCopier::download_piece() {
  const auto [from, to] = waiting_.front();
  waiting_.pop_front();
  const int slot = take_slot();
  copy_with_slot(slot, *from.worker, from.memory, staging(slot, to.m, to.n));
  slots_[slot].destination = to;
}

}  // namespace getrf::lu
