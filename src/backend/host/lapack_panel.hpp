#pragma once

#include "backend/view.hpp"

namespace getrf::host {

/// As factor_panel with partial pivoting, by LAPACK's Xgetrf2. Unlike Xgetrf that is right on subnormal pivots in
/// OpenBLAS too, and is not a name that libgetrf_lapack replaces. A panel with an Inf or a NaN goes to factor_panel,
/// because getrf2 leaves those to the BLAS, which may spread them upwards or choose a row that is not there.
template <class T>
void factor_panel_with_lapack(View<T> a, Pivots pivots);

}  // namespace getrf::host
