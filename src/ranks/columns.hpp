#pragma once

#include "ranks/job.hpp"

namespace getrf::ranks {

/// Attempt::run: factors, solves or both, and sets the job's pivots and info. Part of a run_together.
template <class T>
void work_on_columns(Job& job, const Operands& operands);

}  // namespace getrf::ranks
