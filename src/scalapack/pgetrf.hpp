#pragma once

#include <string_view>

#include "mpi/job.hpp"
#include "scalapack/arguments.hpp"

namespace getrf::scalapack {

/// What follows when a GPU fails while the matrix is intact on every rank.
enum class OnGpuFailure { report, finish_on_cpu };

/// The whole of a call: checks, factors, logs, and returns info, which is the same on every process of the grid.
template <class T>
int pgetrf(std::string_view routine, const Arguments& arguments, OnGpuFailure policy, const Limits& limits = {});

}  // namespace getrf::scalapack
