#include "testing/testers/host_blas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <complex>
#include <vector>

#include "src/backend/host/blas_width.h"
#include "testing/testers/library.hpp"
#include "testing/testers/scalar.hpp"

// NOLINTBEGIN(readability-identifier-naming): the vendors' own switches for their complex types
#ifdef GETRF_BLAS_MKL
#define MKL_Complex8 std::complex<float>
#define MKL_Complex16 std::complex<double>
#include <mkl.h>
#else
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <cblas.h>
#include <lapacke.h>
#endif
// NOLINTEND(readability-identifier-naming)

namespace getrf::testers {
namespace {

lapack_int to_blas(int64_t size) { return narrow<lapack_int>(size); }

/// CBLAS takes real scalars by value and complex ones by address.
template <class T>
auto scalar(const T& value) {
  return pick<T>(value, value, &value, &value);
}

/// C = A B + beta C.
template <class T>
void multiply(Matrix<T> a, Matrix<T> b, T beta, Matrix<T> c) {
  const auto gemm = pick<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm);
  gemm(CblasColMajor, CblasNoTrans, CblasNoTrans, to_blas(c.m), to_blas(c.n), to_blas(a.n), scalar(T(1)), a.data,
       to_blas(a.ld), b.data, to_blas(b.ld), scalar(beta), c.data, to_blas(c.ld));
}

}  // namespace

BlasFacts blas_facts() {
#ifdef GETRF_BLAS_MKL
  MKLVersion version;
  mkl_get_version(&version);
  return {fmt::format("MKL {}.{}", version.MajorVersion, version.UpdateVersion), version.Processor,
          mkl_get_max_threads()};
#else
  return {openblas_get_config(), openblas_get_corename(), openblas_get_num_threads()};
#endif
}

std::string blas_width_error() {
  constexpr int expected = 8 * sizeof(lapack_int);
  if (blas_integer_bits() == expected) return "";
  return fmt::format("the tester needs a BLAS with {}-bit integers; check LD_LIBRARY_PATH and LD_PRELOAD", expected);
}

template <class T>
int64_t HostBlas<T>::getrf(Matrix<T> a, std::span<int64_t> pivots) {
  // The _work routines skip LAPACKE's scan for NaN, which is no part of a factorization's time.
  const auto routine = pick<T>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work, LAPACKE_zgetrf_work);
  std::vector<lapack_int> narrow_pivots(pivots.size());
  const lapack_int info =
      routine(LAPACK_COL_MAJOR, to_blas(a.m), to_blas(a.n), a.data, to_blas(a.ld), narrow_pivots.data());
  if (info < 0) throw std::runtime_error(fmt::format("LAPACK's getrf returned {}", info));
  std::ranges::copy(narrow_pivots, pivots.begin());
  return info;
}

template <class T>
void HostBlas<T>::getrs(Matrix<T> lu, std::span<const int64_t> pivots, Matrix<T> b) {
  const auto routine = pick<T>(LAPACKE_sgetrs_work, LAPACKE_dgetrs_work, LAPACKE_cgetrs_work, LAPACKE_zgetrs_work);
  const std::vector<lapack_int> narrow_pivots(pivots.begin(), pivots.end());
  const lapack_int info = routine(LAPACK_COL_MAJOR, 'N', to_blas(b.m), to_blas(b.n), lu.data, to_blas(lu.ld),
                                  narrow_pivots.data(), b.data, to_blas(b.ld));
  if (info < 0) throw std::runtime_error(fmt::format("LAPACK's getrs returned {}", info));
}

template <class T>
int64_t HostBlas<T>::gbtrf(BandMatrix<T> a, std::span<int64_t> pivots) {
  const auto routine = pick<T>(LAPACKE_sgbtrf_work, LAPACKE_dgbtrf_work, LAPACKE_cgbtrf_work, LAPACKE_zgbtrf_work);
  std::vector<lapack_int> narrow_pivots(pivots.size());
  const lapack_int info = routine(LAPACK_COL_MAJOR, to_blas(a.m), to_blas(a.ab.n), to_blas(a.kl), to_blas(a.ku),
                                  a.ab.data, to_blas(a.ab.ld), narrow_pivots.data());
  if (info < 0) throw std::runtime_error(fmt::format("LAPACK's gbtrf returned {}", info));
  std::ranges::copy(narrow_pivots, pivots.begin());
  return info;
}

template <class T>
void HostBlas<T>::gbtrs(char trans, BandMatrix<T> lu, std::span<const int64_t> pivots, Matrix<T> b) {
  const auto routine = pick<T>(LAPACKE_sgbtrs_work, LAPACKE_dgbtrs_work, LAPACKE_cgbtrs_work, LAPACKE_zgbtrs_work);
  const std::vector<lapack_int> narrow_pivots(pivots.begin(), pivots.end());
  const lapack_int info = routine(LAPACK_COL_MAJOR, trans, to_blas(b.m), to_blas(lu.kl), to_blas(lu.ku), to_blas(b.n),
                                  lu.ab.data, to_blas(lu.ab.ld), narrow_pivots.data(), b.data, to_blas(b.ld));
  if (info < 0) throw std::runtime_error(fmt::format("LAPACK's gbtrs returned {}", info));
}

template <class T>
int64_t HostBlas<T>::gesvx(Matrix<T> a, Matrix<T> lu, Matrix<T> b, Matrix<T> x, Report<T>& report) {
  const auto routine = pick<T>(LAPACKE_sgesvx, LAPACKE_dgesvx, LAPACKE_cgesvx, LAPACKE_zgesvx);
  std::vector<lapack_int> pivots(a.n);
  std::vector<Real<T>> rows(a.n), columns(a.n), ferr(b.n), berr(b.n);
  Real<T> rcond = 0;
  Real<T> growth = 0;
  char equilibrated = 'N';
  LAPACKE_set_nancheck(0);
  const lapack_int info =
      routine(LAPACK_COL_MAJOR, 'E', 'N', to_blas(a.n), to_blas(b.n), a.data, to_blas(a.ld), lu.data, to_blas(lu.ld),
              pivots.data(), &equilibrated, rows.data(), columns.data(), b.data, to_blas(b.ld), x.data, to_blas(x.ld),
              &rcond, ferr.data(), berr.data(), &growth);
  if (info < 0) throw std::runtime_error(fmt::format("LAPACK's gesvx returned {}", info));
  report = {0, rcond, growth, {ferr.begin(), ferr.end()}, {berr.begin(), berr.end()}, {}, {}};
  return info > a.n ? 0 : info;
}

template <class T>
int64_t HostBlas<T>::gesv_mixed(Matrix<T> a, [[maybe_unused]] Matrix<T> b, [[maybe_unused]] Matrix<T> x,
                                Report<T>& report) {
  std::vector<lapack_int> pivots(a.n);
  lapack_int iter = 0;
  lapack_int info = -1;
  LAPACKE_set_nancheck(0);
  if constexpr (std::is_same_v<T, Wide<T>>) {
    const auto routine = pick<T>(nullptr, LAPACKE_dsgesv, nullptr, LAPACKE_zcgesv);
    info = routine(LAPACK_COL_MAJOR, to_blas(a.n), to_blas(b.n), a.data, to_blas(a.ld), pivots.data(), b.data,
                   to_blas(b.ld), x.data, to_blas(x.ld), &iter);
  }
  if (info < 0) throw std::runtime_error(fmt::format("LAPACK's mixed precision returned {}", info));
  report.iter = iter;
  return info;
}

template <class T>
void HostBlas<T>::add_product(Matrix<T> a, Matrix<T> b, Matrix<T> c) {
  multiply(a, b, T(1), c);
}

template <class T>
void HostBlas<T>::multiply_by_lower(Matrix<T> l, Matrix<T> b) {
  const auto trmm = pick<T>(cblas_strmm, cblas_dtrmm, cblas_ctrmm, cblas_ztrmm);
  if (l.m > l.n) multiply(l.block(l.n, 0, l.m - l.n, l.n), b, T(0), b.block(l.n, 0, l.m - l.n, b.n));
  trmm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, to_blas(l.n), to_blas(b.n), scalar(T(1)), l.data,
       to_blas(l.ld), b.data, to_blas(b.ld));
}

#define INSTANTIATE(T) template struct HostBlas<T>;
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
