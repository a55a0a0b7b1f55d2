#pragma once

#include "mpi/job.hpp"
#include "mpi/submatrix.hpp"

namespace getrf::mpi {

/// Whether the driver should work on a copy in another layout.
bool needs_redistribution(const Grid& grid, int64_t nb, int64_t m, int64_t n);

/// As factor_columns for any grid: copies the submatrix to a row of all its processes, and the factors back.
template <class T>
void factor_redistributed(Job& job, const Submatrix<T>& a);

}  // namespace getrf::mpi
