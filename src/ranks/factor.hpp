// A factorization by all the ranks, over either link. Every function is collective.
#pragma once

#include <optional>

#include "lu/out_of_core/slabs.hpp"
#include "ranks/job.hpp"
#include "ranks/nccl_link.hpp"
#include "ranks/ring_link.hpp"
#include "runtime/log.hpp"

namespace getrf::ranks {

/// Runs the driver on the rank's part, which `is_callers` memory or a copy, and waits for all ranks.
template <class T>
void factor_together(Job& job, lu::DeviceGroup& group, lu::Workspace& workspace, const lu::Factors<T>& factors,
                     int first_rank, bool is_callers, DeviceTransport& nccl, const lu::Options& options) {
  const lu::Scratch scratch(workspace);
  const lu::Factorization<T> f(group, workspace, factors, options);
  runtime::last_path().panel = f.options.panel;
  std::optional<RingLink<T>> over_mpi;
  std::optional<NcclLink<T>> over_nccl;
  if (nccl) {
    over_nccl.emplace(f, workspace, nccl, first_rank);
  } else {
    over_mpi.emplace(f, workspace, job.communicator, first_rank, job.task.limits.message_bytes);
  }
  if (workspace.counting) return;

  job.communicator.checkpoint();
  job.overwritten = job.overwritten || is_callers;
  over_mpi ? over_mpi->run_driver() : over_nccl->run_driver();
  group.synchronize();
  job.communicator.checkpoint();
}

/// The least info that is not 0.
inline int64_t first_zero_of_all(const Job& job, int64_t info) {
  job.communicator.checkpoint();
  const int64_t first = job.communicator.minimum(info != 0 ? info : tuning::never);
  return first == tuning::never ? 0 : first;
}

/// Of device memory, after the work on `stream`.
inline void broadcast_through_host(const Job& job, Stream& stream, std::span<std::byte> memory, int root) {
  const int64_t most = std::min(std::ssize(memory), job.task.limits.message_bytes);
  std::vector<std::byte> staging(most);
  for (int64_t done = 0; done < std::ssize(memory); done += most) {
    const int64_t bytes = std::min(most, std::ssize(memory) - done);
    const View<std::byte> on_device{&memory[done], bytes, 1, bytes};
    const View<std::byte> on_host{staging.data(), bytes, 1, bytes};
    const bool sends = job.communicator.rank() == root;
    if (sends) stream.copy(on_device, on_host);
    if (sends) stream.synchronize();
    job.communicator.checkpoint();
    job.communicator.transport.broadcast(std::span(staging).first(bytes), root);
    if (!sends) stream.copy(on_host, on_device);
    if (!sends) stream.synchronize();
  }
}

/// Itself does not communicate.
template <class T>
lu::Ranks<T> ranks_for_slabs(Job& job, lu::DeviceGroup& group, const Operands& operands, int own,
                             DeviceTransport& nccl) {
  const int size = job.communicator.size();
  const auto factor = [&](lu::Workspace& workspace, const lu::DistributedMatrix<T>& slab, const lu::Options& options) {
    lu::Factors<T> factors = lu::reserve_factors(workspace, slab);
    factor_together(job, group, workspace, factors, operands.first_rank, false, nccl, options);
    return factors;
  };
  const auto broadcast = [&, size](std::span<std::byte> memory, int owner) {
    const int root = (operands.first_rank + owner) % size;
    nccl ? nccl.broadcast(memory, root) : broadcast_through_host(job, *group[0].transfer, memory, root);
  };
  return {job.task.n, {size, operands.nb}, own, factor, broadcast};
}

}  // namespace getrf::ranks
