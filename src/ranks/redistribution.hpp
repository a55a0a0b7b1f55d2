#pragma once

#include "lu/layout.hpp"
#include "lu/workspace.hpp"
#include "ranks/device_transport.hpp"
#include "ranks/job.hpp"

namespace getrf::ranks {

/// The copy of a grid's device matrix on one row of all the ranks, from rank 0 on and in blocks of `nb` columns.
///
/// The ranks fill one block each at a time. Its pieces arrive with the rows of one process row after another, and one
/// permutation then sorts those.
template <class T>
class Redistribution {
 public:
  /// `part` is this rank's share of the grid's matrix.
  Redistribution(const Job& job, DeviceTransport& nccl, lu::DeviceGroup& group, lu::Workspace& workspace,
                 const GridLayout& grid, View<T> part, int64_t nb)
      : job_(job),
        nccl_(nccl),
        streams_(group[0]),
        workspace_(workspace),
        grid_(grid),
        part_(part),
        m_(grid.rows.indices.size()),
        n_(grid.columns.indices.size()),
        layout_{job.communicator.size(), std::min(nb, n_)},
        copy_(workspace.device[0].take_matrix<T>(m_, layout_.count_before(rank(0), n_))) {}

  [[nodiscard]] View<T> copy() const { return copy_; }

  // These are collective.
  void load() const { move(true); }
  void store() const { move(false); }

 private:
  /// Contiguous memory on the device, and for MPI the same in pinned memory.
  struct Buffer {
    T* on_device;
    T* pinned;
  };

  [[nodiscard]] int rank(int distance) const {
    return (job_.communicator.rank() + distance + layout_.owners) % layout_.owners;
  }
  [[nodiscard]] int row_of(int rank) const { return rank / grid_.columns.processes; }
  [[nodiscard]] int column_of(int rank) const { return rank % grid_.columns.processes; }

  /// The columns of a rank's block in the round that starts at column `first`.
  [[nodiscard]] Range block_of(int rank, int64_t first) const {
    return {std::min(n_, first + rank * layout_.nb), std::min(n_, first + (rank + 1) * layout_.nb)};
  }

  /// Where a process row's rows lie before they are sorted.
  [[nodiscard]] Range unsorted_rows(int process_row) const {
    Range rows;
    for (int p = 0; p <= process_row; ++p) rows = {rows.end, rows.end + grid_.rows.local(p, {0, m_}).size()};
    return rows;
  }

  /// For Move::gather_rows.
  void find_order(int64_t* order) const {
    for (int p = 0; p < grid_.rows.processes; ++p) {
      int64_t next = unsorted_rows(p).begin;
      for (int64_t i = 0; i < m_; ++i) {
        if (grid_.rows.process(i) == p) order[i] = next++;
      }
    }
  }

  /// Sends `out` to the rank that is `distance` further on, and returns where `in` has arrived.
  View<T> exchange(int distance, View<T> out, Buffer from, View<T> in, Buffer to) const {
    if (distance == 0) return out;
    const auto bytes = [](T* data, View<T> a) { return std::as_writable_bytes(std::span(data, a.m * a.n)); };
    if (nccl_) {
      nccl_.shift(distance, bytes(out.data, out), bytes(in.data, in));
      return in;
    }
    Stream& stream = *streams_.transfer;
    if (!out.empty()) stream.copy(out, View<T>{from.pinned, out.m, out.n, out.ld});
    stream.synchronize();
    job_.communicator.checkpoint();
    job_.communicator.transport.shift(distance, bytes(from.pinned, out), bytes(to.pinned, in),
                                      job_.task.limits.message_bytes);
    if (!in.empty()) stream.copy(View<T>{to.pinned, in.m, in.n, in.ld}, in);
    return in;
  }

  /// Between this rank's part and the block of the rank `distance` further on, and likewise for this rank's block.
  void move_piece(bool loads, int distance, int64_t first, View<T> unsorted,
                  const std::array<Buffer, 2>& buffers) const {
    const auto copy = [&](bool to_message, View<T> matrix, View<T> message) {
      if (!matrix.empty()) streams_.transfer->copy(to_message ? matrix : message, to_message ? message : matrix);
    };
    const View<T> of_part = part_.columns(grid_.columns.local(column_of(rank(0)), block_of(rank(distance), first)));
    const Range block = block_of(rank(0), first);
    const int source = column_of(rank(-distance));
    const View<T> of_block = unsorted.rows(unsorted_rows(row_of(rank(-distance))));
    const View<T> part_message{buffers[0].on_device, of_part.m, of_part.n, of_part.m};
    const View<T> block_message{buffers[1].on_device, of_block.m, grid_.columns.local(source, block).size(),
                                of_block.m};
    const auto copy_runs = [&](bool to_message, View<T> message) {
      for (Range run{block.begin, block.begin}; run.end < block.end;) {
        run = {run.end, std::min(block.end, grid_.columns.end_of_block(run.end))};
        if (grid_.columns.process(run.begin) != source) continue;
        const int64_t before = grid_.columns.local(source, {block.begin, run.begin}).size();
        copy(to_message, of_block.columns({run.begin - block.begin, run.end - block.begin}),
             message.columns({before, before + run.size()}));
      }
    };
    if (loads) {
      copy(true, of_part, part_message);
      copy_runs(false, exchange(distance, part_message, buffers[0], block_message, buffers[1]));
    } else {
      copy_runs(true, block_message);
      copy(false, of_part, exchange(-distance, block_message, buffers[1], part_message, buffers[0]));
    }
  }

  void move(bool loads) const {
    const lu::Scratch scratch(workspace_);
    lu::Arena& arena = workspace_.device[0];
    const View<T> unsorted = arena.take_matrix<T>(m_, layout_.nb);
    const View<int64_t> order{arena.take<int64_t>(m_), m_, 1, m_};
    const View<int64_t> order_on_host{workspace_.pinned.take<int64_t>(m_), m_, 1, m_};
    std::array<Buffer, 2> buffers{};
    for (Buffer& buffer : buffers)
      buffer = {arena.take<T>(m_ * layout_.nb), workspace_.pinned.take<T>(nccl_ ? 0 : m_ * layout_.nb)};
    if (workspace_.counting) return;

    Stream& stream = *streams_.transfer;
    streams_.update->synchronize();  // earlier work may be using the pinned memory
    find_order(order_on_host.data);
    stream.copy(order_on_host, order);
    for (int64_t first = 0; first < n_; first += layout_.owners * layout_.nb) {
      const View<T> sorted = copy_.columns(layout_.local(rank(0), block_of(rank(0), first)));
      const View<T> block = unsorted.columns({0, sorted.n});
      if (!loads && !block.empty()) stream.kernels<T>().permute(Move::scatter_rows, order.data, sorted, block);
      for (int distance = 0; distance < layout_.owners; ++distance) move_piece(loads, distance, first, block, buffers);
      if (loads && !block.empty()) stream.kernels<T>().permute(Move::gather_rows, order.data, block, sorted);
    }
    stream.synchronize();
  }

  const Job& job_;
  DeviceTransport& nccl_;
  const lu::DeviceStreams& streams_;
  lu::Workspace& workspace_;
  const GridLayout& grid_;
  View<T> part_;
  int64_t m_;
  int64_t n_;
  lu::BlockCyclic layout_;
  View<T> copy_;
};

}  // namespace getrf::ranks
