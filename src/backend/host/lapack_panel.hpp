#pragma once

#include <functional>

#include "backend/kernels.hpp"
#include "backend/view.hpp"

namespace getrf::host {

/// Lets the columns of a tall panel come and go while others are factored. Both run on the calling thread.
struct PanelCopies {
  /// Returns once so many columns are there.
  std::function<void(int64_t count)> receive;
  /// Gets the next columns, which are factored. Their exchanges are still to be made in all that it got before.
  std::function<void(Range columns)> send;
};

/// As factor_panel with partial pivoting, with LAPACK's Xgetrf2 on the leaves. Unlike Xgetrf that is right on subnormal
/// pivots in OpenBLAS too, and is not a name that libgetrf_lapack replaces. From the first Inf or NaN on, the library's
/// own code takes over, because getrf2 leaves those to the BLAS, which may spread them upwards or choose a row that is
/// not there.
template <class T>
void factor_panel_with_lapack(View<T> a, Pivots pivots, const PanelCopies& copies);

}  // namespace getrf::host
