#pragma once

#include <algorithm>

#include "lu/out_of_core/right_hand_sides.hpp"
#include "lu/solve/getrs.hpp"
#include "lu/solve/sweeps.hpp"
#include "ranks/device_transport.hpp"
#include "ranks/job.hpp"

// A solve with factors on the ranks' devices. Each column of B leaves from its own rank, and comes back there as X.
namespace getrf::ranks {

/// The columns that go through the sweeps together.
struct SolveBatch {
  std::vector<lu::ColumnGroup> groups;
  std::vector<Range> in_b;  ///< each group's columns, among those of its home
};

/// Collective, and the same on every rank.
inline std::vector<SolveBatch> plan_batches(const Job& job, const Operands& operands, int64_t element_bytes) {
  if (job.task.nrhs == 0) return {};
  const int size = job.communicator.size();
  job.communicator.checkpoint();
  const int64_t batch_width =
      job.communicator.minimum(lu::solve_batch_width(job.task.n * element_bytes, job.task.nrhs, job.handle.settings));
  // A batch has a group for each rank to work on. Each rank cuts its columns into groups of about that width.
  const int64_t width = std::max(ceil_div(batch_width, size), std::min(batch_width, tuning::getrs_narrowest_group));
  const int64_t most_groups = std::min<int64_t>(size, ceil_div(batch_width, width));
  std::vector<SolveBatch> batches;
  for (int64_t round = 0; round <= std::ranges::max(operands.b_columns) / width; ++round) {
    for (int rank = 0; rank < size; ++rank) {
      const int64_t columns = operands.b_columns[rank];
      const int64_t count = std::max<int64_t>(1, (columns + width / 2) / width);
      if (columns == 0 || round >= count) continue;
      if (batches.empty() || std::ssize(batches.back().groups) == most_groups) batches.emplace_back();
      auto& [groups, in_b] = batches.back();
      in_b.push_back({columns * round / count, columns * (round + 1) / count});
      const int64_t begin = groups.empty() ? 0 : groups.back().columns.end;
      groups.push_back({{begin, begin + in_b.back().size()}, (rank - operands.first_rank + size) % size});
    }
  }
  return batches;
}

/// B = inv(op(A)) B, for this rank's part of the factors and its columns of B. Collective.
template <class T>
void solve_part(Job& job, lu::DeviceGroup& group, lu::Workspace& workspace, const lu::Factors<T>& factors,
                std::span<const SolveBatch> batches, const lu::Operand<T>& b, bool b_is_copy, DeviceTransport& nccl,
                const lu::Options& options) {
  const Op op = job.task.op;
  const auto shift = [&](bool forward, std::span<const std::byte> out, std::span<std::byte> in) {
    if (nccl) return nccl.shift(forward ? 1 : -1, out, in);
    job.communicator.checkpoint();
    job.communicator.transport.shift(forward ? 1 : -1, out, in, job.task.limits.message_bytes);
  };
  int64_t widest = 0;
  for (const SolveBatch& batch : batches) widest = std::max(widest, batch.groups.back().columns.end);
  const lu::Scratch scratch(workspace);
  const int64_t* const order = lu::row_order(group, workspace, factors);
  const View<T> staging = workspace.device[0].take_matrix<T>(job.task.n, ceil_div(widest, 4));
  const lu::Sweeps<T> sweeps(group, workspace, op, factors.lu, widest, options, {shift, static_cast<bool>(nccl)});

  for (const SolveBatch& batch : batches) {
    const auto for_own_groups = [&](auto copy) {
      for (size_t g = 0; g < batch.groups.size(); ++g) {
        if (batch.groups[g].home != factors.lu.first_owner) continue;
        copy(b.columns(batch.in_b[g]), sweeps.x(widest).columns(batch.groups[g].columns));
      }
    };
    for_own_groups([&](const lu::Operand<T>& own, View<T> x) {
      lu::upload_for_sweeps(group, workspace, op, order, own, staging, x);
    });
    if (!workspace.counting) {
      sweeps.enqueue(op, batch.groups);
      group.synchronize();
      job.communicator.checkpoint();
      if (!b_is_copy) job.overwritten = true;
    }
    for_own_groups([&](const lu::Operand<T>& own, View<T> x) {
      lu::download_after_sweeps(group, workspace, op, order, x, staging, own);
    });
  }
}

}  // namespace getrf::ranks
