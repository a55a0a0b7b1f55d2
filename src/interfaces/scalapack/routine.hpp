#pragma once

#include <string_view>

#include "interfaces/scalapack/arguments.hpp"
#include "ranks/interface.hpp"

namespace getrf::scalapack {

/// What follows when a GPU fails while the matrices are intact on every rank.
enum class OnGpuFailure { report, finish_on_cpu };

/// The whole of a call: checks, computes, logs, and returns info, which is the same on every process of the grid.
template <class T>
Int run_routine(std::string_view name, const Arguments& arguments, OnGpuFailure policy,
                const ranks::Limits& limits = {});

}  // namespace getrf::scalapack
