#pragma once

#include "lu/solve/getrs.hpp"

namespace getrf::lu {

/// Replaces the factors in `a`, on the team's only device, by the inverse of the matrix that was factored, unless U has
/// a zero on its diagonal. Returns LAPACK's info, with the team idle.
template <class T>
int64_t invert(DeviceGroup& team, View<T> a, const RowOrder& order, const Options& options);

}  // namespace getrf::lu
