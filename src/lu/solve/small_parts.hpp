#pragma once

#include "lu/solve/refine.hpp"

namespace getrf::lu {

/// For each column of a problem whose R is up to date, the componentwise backward error with real and imaginary parts
/// judged apart: the largest |Im r| / (|Re A| |Im x| + |Im A| |Re x| + |Im b|), and its like for Re r. It is 0, and
/// costs no pass over A, unless both b and x have parts so small that their moduli would hide an error there. It waits.
std::vector<double> errors_of_parts(DeviceGroup& group, Workspace& workspace,
                                    const System<std::complex<double>>& system,
                                    const Refinement<std::complex<double>>& problem, const Options& options);

}  // namespace getrf::lu
