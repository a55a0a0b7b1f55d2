#pragma once

#include <functional>
#include <optional>

#include "lu/factors.hpp"
#include "lu/solve/geequ.hpp"

namespace getrf::lu {

template <class T>
inline constexpr bool has_lower_precision = !std::is_same_v<T, Single<T>>;

/// Why single precision did not serve, as LAPACK's dsgesv says it in `iter`.
enum class Fallback { none = 0, no_room = -1, overflow = -2, zero_pivot = -3, no_convergence = -31 };

/// A square matrix that is not empty, made ready for solves. All but `scaling` speaks of the scaled matrix.
template <class T>
struct System {
  Scaling<T> scaling{};
  Scaling<T> found{};  ///< by equilibration, which may have applied only a part
  Norms norms{};
  DistributedMatrix<T> a{};  ///< has parts only if solutions are refined
  Factors<T> factors{};
  Factors<Single<T>> single{};  ///< stand in for those, if they have parts
  int64_t info = 0;             ///< of the factors in use
  Fallback fallback = Fallback::none;
  double progress = 0;  ///< the most that was reported

  [[nodiscard]] bool refines() const { return !a.parts.empty(); }
  [[nodiscard]] bool is_single() const { return !single.lu.parts.empty(); }
  /// Calls visit with the factors in use.
  template <class Visit>
  auto with_factors(Visit visit) const {
    return is_single() ? visit(single) : visit(factors);
  }
};

/// How a matrix becomes a System.
template <class T>
struct Choices {
  DistributedMatrix<T> a;   ///< the memory for the matrix, which may be the caller's
  DistributedMatrix<T> lu;  ///< and for its factors. If that is other memory, solutions are refined
  std::optional<ScaleFactors> equilibrate{};
  std::optional<Lines> norms = Lines::both;
  Ipiv given_pivots{};                             ///< if there are any, `lu` has the factors already
  bool lower_precision = false;                    ///< needs the norms
  std::function<bool(const System<T>&)> serves{};  ///< if set, tries the factors in single precision
};

/// Loads, equilibrates, measures and factors A, in single precision for as long as that serves. It waits.
template <class T>
System<T> make_system(DeviceGroup& group, Workspace& workspace, const Operand<T>& a, const Choices<T>& choices,
                      const Options& options);

/// Its last step: factors system.a in its own precision, into `lu`.
template <class T>
void factor_system(DeviceGroup& group, Workspace& workspace, System<T>& system, const DistributedMatrix<T>& lu,
                   const Options& options);

/// Factors as a caller has kept them.
template <class T>
struct Saved {
  Operand<T> lu;
  Ipiv ipiv;
  Scaling<T> scaling;
  Operand<T> a;  ///< before it was scaled. If it is empty, the system has no norms
};

/// As make_system, with the memory of `choices`, but it factors nothing.
template <class T>
System<T> restore_system(DeviceGroup& group, Workspace& workspace, const Saved<T>& saved, const Choices<T>& choices);

/// Of the scaled matrix, from the factors in use; 0 if they are singular.
template <class T>
double estimate_condition(DeviceGroup& group, Workspace& workspace, Norm norm, const System<T>& system,
                          const Options& options);

/// As LAPACK's Xgesvx gives it.
template <class T>
double reciprocal_pivot_growth(DeviceGroup& group, Workspace& workspace, const System<T>& system);

/// Its sign, and the logarithm of its modulus.
template <class T>
struct Determinant {
  T sign = 1;
  double logarithm = 0;
};

/// Of the matrix before it was scaled by powers of two, from the factors in its own precision.
template <class T>
Determinant<T> determinant(DeviceGroup& group, const System<T>& system);

}  // namespace getrf::lu
