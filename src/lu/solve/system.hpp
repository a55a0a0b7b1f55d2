#pragma once

#include "lu/factors.hpp"
#include "lu/solve/geequ.hpp"

namespace getrf::lu {

template <class T>
inline constexpr bool has_lower_precision = !std::is_same_v<T, Single<T>>;

/// A square matrix that is not empty, made ready for solves. All but `scaling` speaks of the scaled matrix.
template <class T>
struct System {
  Scaling<T> scaling{};
  Norms norms{};
  DistributedMatrix<T> a{};  ///< has parts only if solutions are refined
  Factors<T> factors{};
  Factors<Single<T>> single{};  ///< stand in for those, if they have parts
  int64_t info = 0;             ///< of the factors in use

  [[nodiscard]] bool refines() const { return !a.parts.empty(); }
  [[nodiscard]] bool is_single() const { return !single.lu.parts.empty(); }
  /// Calls visit with the factors in use.
  template <class Visit>
  auto with_factors(Visit visit) const {
    return is_single() ? visit(single) : visit(factors);
  }
};

/// Factors `lu` in place for the system, after copying system.a to it if that is other memory. It waits.
template <class T>
void factor_system(DeviceGroup& group, Workspace& workspace, System<T>& system, const DistributedMatrix<T>& lu,
                   const Options& options);

/// Why single precision did not serve, as LAPACK's dsgesv says it in `iter`.
enum class Fallback { none = 0, no_room = -1, overflow = -2, zero_pivot = -3, no_convergence = -31 };

/// Rounds system.a, whose norms are known, to `lu` and factors that. It waits.
template <class T>
Fallback factor_in_single(DeviceGroup& group, Workspace& workspace, System<T>& system,
                          const DistributedMatrix<Single<T>>& lu, const Options& options);

/// As LAPACK's Xgesvx gives it.
template <class T>
double reciprocal_pivot_growth(DeviceGroup& group, Workspace& workspace, const System<T>& system);

/// Its sign, and the logarithm of its modulus.
template <class T>
struct Determinant {
  T sign = 1;
  double logarithm = 0;
};

/// Of the matrix before it was scaled, from the factors in its own precision.
template <class T>
Determinant<T> determinant(DeviceGroup& group, const System<T>& system);

}  // namespace getrf::lu
