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

/// Pinning takes twenty times as long as copying, so the slots stay a fraction of the matrix. Powers of two keep
/// them from growing at every call.
int64_t slot_size(int64_t matrix_bytes, int64_t piece_bytes) {
  const auto sixteenth = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(matrix_bytes / 16)));
  return std::clamp(sixteenth, ceil_div(piece_bytes, 16), piece_bytes);
}

}  // namespace

StagedCopier::StagedCopier(DeviceGroup& group, Workspace& workspace, Input<std::byte> matrix, int64_t piece_bytes)
    : group_(group) {
  for (DeviceStreams& streams : group) {
    if (!streams.host_copy) streams.host_copy.emplace(streams.device);
  }
  if (!workspace.counting) group.synchronize();
  if (matrix.empty() || !is_pageable(group.backend(), matrix)) return;
  cpu_ = host_backend().device(0).make_stream(Priority::normal);
  slot_bytes_ = slot_size(matrix.m * matrix.n, piece_bytes);
  for (Slot& slot : slots_) slot.memory = workspace.pinned.take<std::byte>(slot_bytes_);
}

void StagedCopier::upload(Input<std::byte> from, std::span<const Place> to) {
  if (from.empty()) return;
  if (!cpu_) {
    for (const Place& place : to) group_[place.device].host_copy->stream->copy(from, place.memory);
    return;
  }
  for_each_piece(from, slot_bytes_, [&](Range rows, Range columns) {
    const int slot = take_slot();
    const View<std::byte> piece = staging(slot, rows.size(), columns.size());
    cpu_->copy(from.block(rows, columns), piece);
    for (const Place& place : to) copy_with_slot(slot, place.device, piece, place.memory.block(rows, columns));
  });
}

void StagedCopier::download(const Place& from, View<std::byte> to) {
  if (to.empty()) return;
  if (!cpu_) {
    group_.host_operand_written = true;
    return group_[from.device].host_copy->stream->copy(from.memory, to);
  }
  for_each_piece(to, slot_bytes_, [&](Range rows, Range columns) {
    waiting_.push_back({{from.device, from.memory.block(rows, columns)}, to.block(rows, columns)});
  });
}

void StagedCopier::download_until_updated(int parity) {
  for (DeviceStreams& streams : group_) {
    while (has_downloads() && !streams.updated[parity]->reached()) download_piece();
    streams.updated[parity]->synchronize();
  }
}

void StagedCopier::finish() {
  while (has_downloads()) download_piece();
  for (size_t i = 0; i < slots_.size(); ++i) take_slot();
  for (DeviceStreams& streams : group_) streams.host_copy->stream->synchronize();
}

/// Empties the slot that was used longest ago.
int StagedCopier::take_slot() {
  const int index = std::exchange(next_slot_, (next_slot_ + 1) % HostCopyStream::slots);
  Slot& slot = slots_[index];
  for (Event* copied : slot.copies) copied->synchronize();
  slot.copies.clear();
  if (const View<std::byte> to = std::exchange(slot.destination, {}); !to.empty()) {
    group_.host_operand_written = true;
    cpu_->copy(staging(index, to.m, to.n), to);
  }
  return index;
}

void StagedCopier::copy_with_slot(int slot, int device, Input<std::byte> from, View<std::byte> to) {
  const HostCopyStream& copy = *group_[device].host_copy;
  copy.stream->copy(from, to);
  copy.stream->record(*copy.slot_copied[slot]);
  slots_[slot].copies.push_back(copy.slot_copied[slot].get());
}

void StagedCopier::download_piece() {
  const auto [from, to] = waiting_.front();
  waiting_.pop_front();
  const int slot = take_slot();
  copy_with_slot(slot, from.device, from.memory, staging(slot, to.m, to.n));
  slots_[slot].destination = to;
}

}  // namespace getrf::lu
