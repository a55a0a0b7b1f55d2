#pragma once

#include "backend/view.hpp"

namespace getrf::host {

/// As factor_panel with partial pivoting, by LAPACKE's Xgetrf2. Unlike Xgetrf that is right on subnormal pivots in
/// OpenBLAS too, and is not a name that libgetrf_lapack replaces.
template <class T>
void factor_panel_with_lapack(View<T> a, Pivots pivots);

}  // namespace getrf::host
