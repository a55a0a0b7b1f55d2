// MAGMA's factorizations and solves.
#include <getrf/getrf.h>

#include <algorithm>
#include <numeric>

#include "api/for_magma.hpp"
#include "arguments.hpp"
#include "status.hpp"

using namespace getrf::magma;
using Int = magma_int_t;

namespace {

/// Calls a routine of libgetrf, unless a copy or the like has failed, and with it the operands.
template <class Routine, class... Arguments>
Int call(Routine routine, Int* info, Arguments... arguments) {
  if (take_failure() != MAGMA_SUCCESS) return store(MAGMA_ERR, info);
  getrf_int_t unused = 0;
  return store(translate(routine(ours(arguments)..., &unused)), info);
}

/// The same for a host matrix, which goes to the current device if `ngpu` is 1.
template <class Routine, class... Arguments>
Int call_on_host(Int ngpu, Routine routine, Int* info, Arguments... arguments) {
  getrf_private_set_host_devices(ngpu);
  const Int result = call(routine, info, arguments...);
  getrf_private_set_host_devices(0);
  return result;
}

/// Renumbers a bad argument that comes after one which only libgetrf's routine has.
Int without_argument(Int position, Int result, Int* info) {
  return store(result < -position && result > MAGMA_ERR ? result + 1 : result, info);
}

template <class Getrs, class T>
Int getrs_nopiv(Getrs getrs, magma_trans_t trans, Int n, Int nrhs, const T* dA, Int ldda, T* dB, Int lddb, Int* info) {
  const auto ipiv = identity_pivots(n);
  if (ipiv == nullptr) return store(MAGMA_ERR_HOST_ALLOC, info);
  return without_argument(6, call(getrs, info, trans, n, nrhs, dA, ldda, ipiv.get(), dB, lddb), info);
}

template <class Getrf, class Getrs, class T>
Int gesv_nopiv(Getrf getrf, Getrs getrs, Int n, Int nrhs, T* dA, Int ldda, T* dB, Int lddb, Int* info) {
  if (const Int bad = check_nopiv_solve(n, nrhs, ldda, dB == nullptr, lddb); bad != 0) return store(bad, info);
  const auto ipiv = identity_pivots(n);
  if (ipiv == nullptr) return store(MAGMA_ERR_HOST_ALLOC, info);
  // The factorization numbers its arguments as this call does.
  if (const Int result = call(getrf, info, n, n, dA, ldda); result != 0) return result;
  const Int result = call(getrs, info, MagmaNoTrans, n, nrhs, dA, ldda, ipiv.get(), dB, lddb);
  return without_argument(1, without_argument(6, result, info), info);
}

/// Through a factors object, which leaves A alone and can refine.
template <class Create, class Solve, class T>
Int gesv_rbt(Create create, Solve solve, magma_bool_t refine, Int n, Int nrhs, const T* A, Int lda, T* B, Int ldb,
             Int* info) {
  if (refine != MagmaTrue && refine != MagmaFalse) return store(-1, info);
  if (n > 0 && nrhs == 0) n = 0;  // MAGMA then factors nothing
  const auto work = [&](getrf_int_t* /*info*/) {
    getrf_factors_t factors = nullptr;
    const Int created =
        create(1, GETRF_COLUMN_MAJOR, n, ours(A), lda, refine == MagmaTrue ? GETRF_REFINE : 0, &factors);
    if (created < 0) return renumber(created, {0, 0, 2, 4, 5});
    const Int solved = solve(factors, GETRF_COLUMN_MAJOR, 'N', nrhs, ours(B), ldb, nullptr, nullptr);
    getrf_factors_destroy(factors);
    return renumber(solved, {0, 0, 0, 3, 6, 7});
  };
  return call_on_host(1, work, info);
}

/// Copies n integers to dipiv. A bad argument is numbered as in gesv_mixed.
Int set_dipiv(Int n, const Int* from, Int* dipiv) {
  const Int result = getrf_set_matrix(n, 1, sizeof(Int), from, n, dipiv, n);
  return result == -4 ? -6 : result == -6 ? -7 : translate(result);
}

template <class Gesv, class T>
Int gesv_mixed(Gesv gesv, magma_trans_t trans, Int n, Int nrhs, T* dA, Int ldda, Int* ipiv, Int* dipiv, const T* dB,
               Int lddb, T* dX, Int lddx, Int* iter, Int* info) {
  if (n > 0 && nrhs == 0) n = 0;  // MAGMA then factors nothing
  const auto rows = identity_pivots(n);
  if (rows == nullptr) return store(MAGMA_ERR_HOST_ALLOC, info);
  // This copy only finds out, before A changes, whether both arrays are in the right memory.
  if (const Int failure = n > 0 ? set_dipiv(n, ipiv, dipiv) : 0; failure != 0) return store(failure, info);
  const Int result = call(gesv, info, trans, n, nrhs, dA, ldda, ipiv, dB, lddb, dX, lddx, iter);
  // dipiv is argument 7, and the work arrays are 12 and 13.
  if (result < -6 && result > MAGMA_ERR) return store(result - (result < -10 ? 3 : 1), info);
  if (result != 0 || n == 0) return result;
  std::iota(rows.get(), rows.get() + n, 0);
  for (Int step = 0; step < n; ++step) {
    const Int i = trans == MagmaNoTrans ? step : n - 1 - step;
    std::swap(rows[i], rows[ipiv[i] - 1]);
  }
  return store(set_dipiv(n, rows.get(), dipiv), info);
}

}  // namespace

#define DEFINE_FACTORIZATION(name, T)                                   \
  Int magma_##name(Int m, Int n, T* A, Int lda, Int* ipiv, Int* info) { \
    return call(getrf_##name, info, m, n, A, lda, ipiv);                \
  }

#define DEFINE_ROUTINES(X, T)                                                                                    \
  DEFINE_FACTORIZATION(X##getrf_gpu, T)                                                                          \
  DEFINE_FACTORIZATION(X##getrf_native, T)                                                                       \
  Int magma_##X##getrf(Int m, Int n, T* A, Int lda, Int* ipiv, Int* info) {                                      \
    return call_on_host(magma_num_gpus(), getrf_##X##getrf, info, m, n, A, lda, ipiv);                           \
  }                                                                                                              \
  Int magma_##X##getrf_nopiv(Int m, Int n, T* A, Int lda, Int* info) {                                           \
    return call_on_host(1, getrf_##X##getrf_nopiv, info, m, n, A, lda);                                          \
  }                                                                                                              \
  Int magma_##X##getrf_nopiv_gpu(Int m, Int n, T* dA, Int ldda, Int* info) {                                     \
    return call(getrf_##X##getrf_nopiv_gpu, info, m, n, dA, ldda);                                               \
  }                                                                                                              \
  Int magma_##X##gesv(Int n, Int nrhs, T* A, Int lda, Int* ipiv, T* B, Int ldb, Int* info) {                     \
    return call_on_host(magma_num_gpus(), getrf_##X##gesv, info, n, nrhs, A, lda, ipiv, B, ldb);                 \
  }                                                                                                              \
  Int magma_##X##gesv_gpu(Int n, Int nrhs, T* dA, Int ldda, Int* ipiv, T* dB, Int lddb, Int* info) {             \
    return call(getrf_##X##gesv_gpu, info, n, nrhs, dA, ldda, ipiv, dB, lddb);                                   \
  }                                                                                                              \
  Int magma_get_##X##getrf_nb(Int m, Int n) { return getrf_get_##X##getrf_nb(m, n); }                            \
  Int magma_get_##X##getrf_native_nb(Int m, Int n) { return getrf_get_##X##getrf_nb(m, n); }                     \
  Int magma_get_##X##getri_nb(Int /*n*/) { return 1; }                                                           \
  Int magma_##X##getrf_m(Int ngpu, Int m, Int n, T* A, Int lda, Int* ipiv, Int* info) {                          \
    return call(getrf_##X##getrf_m, info, ngpu, m, n, A, lda, ipiv);                                             \
  }                                                                                                              \
  Int magma_##X##getrf_mgpu(Int ngpu, Int m, Int n, T* const d_lA[], Int ldda, Int* ipiv, Int* info) {           \
    const Int nb = magma_get_##X##getrf_nb(m, n);                                                                \
    return without_argument(4, call(getrf_##X##getrf_mgpu, info, ngpu, m, n, nb, d_lA, ldda, ipiv), info);       \
  }                                                                                                              \
  Int magma_##X##getrs_gpu(magma_trans_t trans, Int n, Int nrhs, const T* dA, Int ldda, const Int* ipiv, T* dB,  \
                           Int lddb, Int* info) {                                                                \
    return call(getrf_##X##getrs_gpu, info, trans, n, nrhs, dA, ldda, ipiv, dB, lddb);                           \
  }                                                                                                              \
  Int magma_##X##getrs_nopiv_gpu(magma_trans_t trans, Int n, Int nrhs, const T* dA, Int ldda, T* dB, Int lddb,   \
                                 Int* info) {                                                                    \
    return getrs_nopiv(getrf_##X##getrs_gpu, trans, n, nrhs, dA, ldda, dB, lddb, info);                          \
  }                                                                                                              \
  Int magma_##X##gesv_nopiv_gpu(Int n, Int nrhs, T* dA, Int ldda, T* dB, Int lddb, Int* info) {                  \
    return gesv_nopiv(getrf_##X##getrf_nopiv_gpu, getrf_##X##getrs_gpu, n, nrhs, dA, ldda, dB, lddb, info);      \
  }                                                                                                              \
  Int magma_##X##gesv_rbt(magma_bool_t refine, Int n, Int nrhs, const T* A, Int lda, T* B, Int ldb, Int* info) { \
    return gesv_rbt(getrf_##X##factors_create, getrf_##X##factors_solve, refine, n, nrhs, A, lda, B, ldb, info); \
  }                                                                                                              \
  Int magma_##X##getri_gpu(Int n, T* dA, Int ldda, const Int* ipiv, T* /*dwork*/, Int /*lwork*/, Int* info) {    \
    return call(getrf_##X##getri_gpu, info, n, dA, ldda, ipiv);                                                  \
  }
GETRF_MAGMA_PRECISIONS(DEFINE_ROUTINES)

#define DEFINE_MIXED_SOLVER(name, XY, T, Single)                                                                     \
  Int magma_##name(magma_trans_t trans, Int n, Int nrhs, T* dA, Int ldda, Int* ipiv, Int* dipiv, const T* dB,        \
                   Int lddb, T* dX, Int lddx, T* /*dworkd*/, Single* /*dworks*/, Int* iter, Int* info) {             \
    return gesv_mixed(getrf_private_##XY##gesv_gpu, trans, n, nrhs, dA, ldda, ipiv, dipiv, dB, lddb, dX, lddx, iter, \
                      info);                                                                                         \
  }
DEFINE_MIXED_SOLVER(dsgesv_gpu, ds, double, float)
DEFINE_MIXED_SOLVER(dsgesv_iteref_gpu, ds, double, float)
DEFINE_MIXED_SOLVER(dhgesv_iteref_gpu, ds, double, float)
DEFINE_MIXED_SOLVER(zcgesv_gpu, zc, magmaDoubleComplex, magmaFloatComplex)

#define DEFINE_BANDS(X, T)                                                                                    \
  Int magma_##X##gbtrf_native(Int m, Int n, Int kl, Int ku, T* dAB, Int lddab, Int* dipiv, Int* info) {       \
    return call(getrf_##X##gbtrf_gpu, info, m, n, kl, ku, dAB, lddab, dipiv);                                 \
  }                                                                                                           \
  Int magma_##X##gbsv_native(Int n, Int kl, Int ku, Int nrhs, T* dAB, Int lddab, Int* dipiv, T* dB, Int lddb, \
                             Int* info) {                                                                     \
    return call(getrf_##X##gbsv_gpu, info, n, kl, ku, nrhs, dAB, lddab, dipiv, dB, lddb);                     \
  }
GETRF_MAGMA_PRECISIONS(DEFINE_BANDS)
