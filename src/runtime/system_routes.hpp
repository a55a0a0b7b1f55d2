#pragma once

#include "lu/factors.hpp"
#include "lu/solve/norms.hpp"
#include "runtime/routes.hpp"

// The ways of the inverse, the condition number and mixed precision. A call on host operands that has been placed goes
// to its device if all fits there, and otherwise runs the same algorithm on the CPU. No matrix here is empty.
namespace getrf::runtime {

/// Whether a few passes over an n x n host matrix pay for sending it.
template <class T>
bool offloads_estimate(const Settings& settings, int64_t n) {
  const int64_t order = ceil_div(n, tuning::offload_factor_of_estimates);
  return offloads<T>(settings, order, order);
}

/// Whether the call is placed, and has got the memory for `work` on host operands of these bytes.
bool has_room(Frame& frame, int64_t host_bytes, const Work& work);

int64_t run_on_host_operands(Frame& frame, int64_t host_bytes, const Work& work);

/// The settings' options, with a progress that does not fall when a second factorization starts.
lu::Options options_for_fallback(const Frame& frame);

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
