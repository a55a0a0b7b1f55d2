#include "backend/host/lapack_panel.hpp"

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#ifdef GETRF_BLAS_MKL
#include <mkl_lapacke.h>
#else
#include <lapacke.h>
#endif

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "backend/error.hpp"
#include "backend/host/blas.hpp"
#include "backend/host/cpu_lu.hpp"
#include "backend/tuning.hpp"

namespace getrf::host {

template <class T>
void factor_panel_with_lapack(View<T> a, Pivots pivots) {
  blas::check_integer_width();
  blas::check_sizes(a.m, a.n, a.ld);
  if (blas::nears_overflow<T>(a)) return factor_panel(a, pivots, Pivoting::partial);
  const auto getrf2 = std::get<tuning::precision<T>>(
      std::make_tuple(LAPACKE_sgetrf2_work, LAPACKE_dgetrf2_work, LAPACKE_cgetrf2_work, LAPACKE_zgetrf2_work));
  std::vector<lapack_int> ipiv(a.n);
  const blas::Slot slot;
  const lapack_int info = getrf2(LAPACK_COL_MAJOR, static_cast<lapack_int>(a.m), static_cast<lapack_int>(a.n), a.data,
                                 static_cast<lapack_int>(a.ld), ipiv.data());
  if (info < 0) throw Error(GETRF_ERROR_INTERNAL, "LAPACK's getrf2 refused argument " + std::to_string(-info));
  for (int64_t i = 0; i < a.n; ++i) pivots.rows[i] = pivots.first + std::clamp<int64_t>(ipiv[i] - 1, i, a.m - 1);
}

#define INSTANTIATE(T) template void factor_panel_with_lapack(View<T>, Pivots);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host
