#pragma once

#include "lu/solve/system.hpp"

namespace getrf::lu {

/// By what factor a residual is to shrink.
struct GmresGoal {
  double wanted = 0;
  double required = 0;  ///< the search ends early when even this is out of reach
  int most_steps = 0;
};

struct GmresResult {
  int steps = 0;
  bool reached = false;  ///< the required factor
};

/// x += d, where op(A) d is near the column r, whose largest entry is about `size`. Each entry of the residual
/// counts relative to that of the column w. Each step takes one solve with the system's factors and one product, and
/// waits.
template <class T>
GmresResult gmres(DeviceGroup& group, Workspace& workspace, Op op, const System<T>& system, View<T> r, Real<T> size,
                  View<Real<T>> w, View<T> x, GmresGoal goal, const Options& options);

/// The steps that shrink an error by `factor` at this rate a step; infinite or NaN if none do.
inline double steps_to_shrink(double factor, double rate) {
  return rate < 1 ? std::log(factor) / std::log(rate) : std::numeric_limits<double>::infinity();
}

}  // namespace getrf::lu
