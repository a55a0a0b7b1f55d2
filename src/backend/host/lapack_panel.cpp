#include "backend/host/lapack_panel.hpp"

#include <algorithm>

#include "backend/host/blas.hpp"
#include "backend/host/cpu_lu.hpp"

namespace getrf::host {

template <class T>
void factor_panel_with_lapack(View<T> a, Pivots pivots) {
  if (blas::nears_overflow<T>(a)) return factor_panel(a, pivots, Pivoting::partial);
  blas::getrf2(a, pivots.rows);
  for (int64_t i = 0; i < a.n; ++i) pivots.rows[i] = pivots.first + std::clamp<int64_t>(pivots.rows[i] - 1, i, a.m - 1);
}

#define INSTANTIATE(T) template void factor_panel_with_lapack(View<T>, Pivots);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host
