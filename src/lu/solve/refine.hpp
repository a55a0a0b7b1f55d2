#pragma once

#include "lu/solve/system.hpp"

namespace getrf::lu {

/// The backward error that refinement brings down.
enum class BackwardError {
  componentwise,  ///< the largest |r| / (|A| |x| + |b|), as in Xgerfs
  /// For factors in single precision. The larger of dsgesv's normwise error, which is blind to small rows and columns,
  /// and a componentwise one that keeps the denominators of an earlier x, and lets negligible entries of x be.
  combined
};

/// Columns of op(A) X = B for a system's scaled matrix, on the first device.
template <class T>
struct Refinement {
  Refinement(Arena& arena, Op op, int64_t n, int64_t columns, BackwardError kind)
      : op(op),
        kind(kind),
        b(arena.take_matrix<T>(n, columns)),
        x(arena.take_matrix<T>(n, columns)),
        r(arena.take_matrix<T>(n, columns)),
        w(arena.take_matrix<Real<T>>(n, columns)) {}

  Op op;
  BackwardError kind;
  View<T> b;
  View<T> x;
  bool has_guess = false;  ///< in X
  bool may_use_gmres = true;
  bool needs_small_parts = true;  ///< of complex entries, each as accurate as from factors in T

  // The results besides X.
  View<T> r;        ///< B - op(A) X
  View<Real<T>> w;  ///< |op(A)| |X| + |B|, or the combined error's denominators
  std::vector<double> errors;
  int steps = 0;  ///< solves after the first
};

/// Solves and refines until each column's error is at the rounding level or stops halving. It waits for each step.
/// Returns false, as early as it can tell, if the factors are in single precision and some error stays too large.
template <class T>
bool refine(DeviceGroup& group, Workspace& workspace, const System<T>& system, Refinement<T>& problem,
            const Options& options);

/// For each column that was refined componentwise, Xgerfs's bound of max |x - exact x| / max |x|, where x is unscaled:
/// by the system's scaling, and by the column's entry of `column_scales` unless that is empty.
template <class T>
void bound_errors(DeviceGroup& group, Workspace& workspace, const System<T>& system, const Refinement<T>& problem,
                  const std::vector<Real<T>>& column_scales, double* bounds, const Options& options);

/// Whether factors in single precision are so near A's that estimates of the inverse can rest on them.
template <class T>
bool approximates_inverse(DeviceGroup& group, Workspace& workspace, const System<T>& system, const Options& options);

}  // namespace getrf::lu
