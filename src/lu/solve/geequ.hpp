#pragma once

#include "lu/solve/norms.hpp"

namespace getrf::lu {

/// Stands for diag(rows) A diag(columns). An empty vector stands for ones.
template <class T>
struct Scaling {
  std::vector<Real<T>> rows{};
  std::vector<Real<T>> columns{};
};

/// The results of LAPACK's Xgeequ.
template <class T>
struct Equilibration {
  Scaling<T> scaling;  ///< after a zero row, without columns
  Real<T> row_ratio = 1;
  Real<T> column_ratio = 1;
  Real<T> largest = 0;
  int64_t info = 0;  ///< the first zero row, or m + the first zero column, from 1
};

enum class ScaleFactors { reciprocals, powers_of_two };

/// Finds the scaling that makes the largest entry of each row and column 1, or with powers of two 1 to 2. It waits.
template <class T>
Equilibration<T> find_scaling(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& a,
                              ScaleFactors kind);

/// A = diag(rows) A diag(columns)
template <class T>
void scale(DeviceGroup& group, Workspace& workspace, const std::vector<Real<T>>& rows,
           const std::vector<Real<T>>& columns, const DistributedMatrix<T>& a);

/// Applies the part of that scaling which is worthwhile, as LAPACK's Xlaqge does, and returns it. `found` gets all.
template <class T>
Scaling<T> equilibrate(DeviceGroup& group, Workspace& workspace, const DistributedMatrix<T>& a, ScaleFactors kind,
                       Scaling<T>& found);

/// A power of two near 1 / x, which like its reciprocal is in the normal range.
template <class R>
R power_of_two_reciprocal(R x) {
  constexpr int most = std::numeric_limits<R>::max_exponent - 2;
  return std::ldexp(R(1), -std::clamp(std::ilogb(x), -most, most));
}

}  // namespace getrf::lu
