#pragma once

#include "mpi/job.hpp"
#include "mpi/submatrix.hpp"

namespace getrf::mpi {

/// Factors a submatrix on a grid of one row, which starts with a block of columns, and sets the job's pivots and info.
/// A GPU works on a copy, and no rank writes its columns back until all have finished. Part of a run_together.
template <class T>
void factor_columns(Job& job, const Submatrix<T>& a);

}  // namespace getrf::mpi
