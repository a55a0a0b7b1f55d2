#pragma once

#include "lu/solve/sweeps.hpp"
#include "ranks/job.hpp"

// A solve with factors on the ranks' devices. Each column of B leaves from its own rank, and comes back there as X.
namespace getrf::ranks {

/// The columns that go through the sweeps together.
struct SolveBatch {
  std::vector<lu::ColumnGroup> groups;
  std::vector<Range> in_b;  ///< each group's columns, among those of its home
};

/// Collective, and the same on every rank.
std::vector<SolveBatch> plan_batches(const Job& job, const Operands& operands, int64_t element_bytes);

/// B = inv(op(A)) B, for this rank's part of the factors and its columns of B on the host. Collective.
template <class T>
void solve_part(Job& job, lu::DeviceGroup& group, lu::Workspace& workspace, const lu::Factors<T>& factors,
                std::span<const SolveBatch> batches, View<T> b, bool b_is_copy, const lu::Options& options);

}  // namespace getrf::ranks
