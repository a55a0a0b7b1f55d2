#pragma once

#include "lu/factors.hpp"
#include "lu/solve/norms.hpp"
#include "runtime/routes.hpp"

// The ways of the inverse, the condition number and mixed precision. A call on host operands that has been placed goes
// to its device if all fits there, and otherwise runs the same algorithm on the CPU. No matrix here is empty.
namespace getrf::runtime {

/// Gives nothing, and has done nothing, if the CPU is to do the work.
std::optional<int64_t> try_offload(Frame& frame, const Work& work);

int64_t run_on_host_operands(Frame& frame, const Work& work);

/// The call's options, with a progress that does not fall when a second factorization starts.
const lu::Options& options_for_fallback(Frame& frame);

/// Replaces the factors by the inverse. Returns info, or -1 for a pivot that is out of range.
template <class T>
int64_t invert(Frame& frame, const lu::Operand<T>& factors, lu::Ipiv ipiv);

template <class T>
double estimate_condition(Frame& frame, lu::Norm norm, const lu::Operand<T>& factors, double a_norm);

struct MixedResult {
  int64_t info = 0;
  int iter = 0;
};

/// LAPACK's dsgesv or zcgesv, for operands that are all on the host or all on a device. Only the latter may have
/// another `op`.
template <class T>
MixedResult solve_mixed(Frame& frame, const lu::Operand<T>& a, lu::Ipiv ipiv, const lu::Operand<T>& b,
                        const lu::Operand<T>& x, Op op = Op::none);

}  // namespace getrf::runtime
