// MAGMA's factorizations and solves.
#include <getrf/getrf.h>

#include <algorithm>
#include <memory>
#include <new>
#include <numeric>

#include "api/for_magma.hpp"
#include "arguments.hpp"
#include "status.hpp"

using namespace getrf::magma;
using Int = magma_int_t;

namespace {

Int store(Int result, Int* info) {
  if (info != nullptr) *info = result;
  return result;
}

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

/// The pivots that exchange no rows, or null if there is no memory.
std::unique_ptr<Int[]> identity_pivots(Int n) {
  const Int count = std::max<Int>(n, 0);
  std::unique_ptr<Int[]> ipiv(new (std::nothrow) Int[count]);
  if (ipiv != nullptr) std::iota(ipiv.get(), ipiv.get() + count, 1);
  return ipiv;
}

template <class Getrs, class T>
Int getrs_nopiv(Getrs getrs, magma_trans_t trans, Int n, Int nrhs, const T* dA, Int ldda, T* dB, Int lddb, Int* info) {
  const auto ipiv = identity_pivots(n);
  if (ipiv == nullptr) return store(MAGMA_ERR_HOST_ALLOC, info);
  return without_argument(6, call(getrs, info, trans, n, nrhs, dA, ldda, ipiv.get(), dB, lddb), info);
}

template <class Getrf, class Getrs, class T>
Int gesv_nopiv(Getrf getrf, Getrs getrs, Int n, Int nrhs, T* dA, Int ldda, T* dB, Int lddb, Int* info) {
  // What the solve would refuse is refused before A changes. The factorization numbers its arguments as this call does.
  if (n < 0 || nrhs < 0) return store(n < 0 ? -1 : -2, info);
  if (dB == nullptr && n > 0 && nrhs > 0) return store(-5, info);
  if (lddb < std::max<Int>(n, 1) && ldda >= std::max<Int>(n, 1)) return store(-6, info);
  const auto ipiv = identity_pivots(n);
  if (ipiv == nullptr) return store(MAGMA_ERR_HOST_ALLOC, info);
  if (const Int result = call(getrf, info, n, n, dA, ldda); result != 0) return result;
  const Int result = call(getrs, info, MagmaNoTrans, n, nrhs, dA, ldda, ipiv.get(), dB, lddb);
  return without_argument(1, without_argument(6, result, info), info);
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

#define DEFINE_ROUTINES(X, T)                                                                                   \
  DEFINE_FACTORIZATION(X##getrf_gpu, T)                                                                         \
  DEFINE_FACTORIZATION(X##getrf_native, T)                                                                      \
  Int magma_##X##getrf(Int m, Int n, T* A, Int lda, Int* ipiv, Int* info) {                                     \
    return call_on_host(magma_num_gpus(), getrf_##X##getrf, info, m, n, A, lda, ipiv);                          \
  }                                                                                                             \
  Int magma_##X##getrf_nopiv(Int m, Int n, T* A, Int lda, Int* info) {                                          \
    return call_on_host(1, getrf_##X##getrf_nopiv, info, m, n, A, lda);                                         \
  }                                                                                                             \
  Int magma_##X##getrf_nopiv_gpu(Int m, Int n, T* dA, Int ldda, Int* info) {                                    \
    return call(getrf_##X##getrf_nopiv_gpu, info, m, n, dA, ldda);                                              \
  }                                                                                                             \
  Int magma_##X##gesv(Int n, Int nrhs, T* A, Int lda, Int* ipiv, T* B, Int ldb, Int* info) {                    \
    return call_on_host(magma_num_gpus(), getrf_##X##gesv, info, n, nrhs, A, lda, ipiv, B, ldb);                \
  }                                                                                                             \
  Int magma_##X##gesv_gpu(Int n, Int nrhs, T* dA, Int ldda, Int* ipiv, T* dB, Int lddb, Int* info) {            \
    return call(getrf_##X##gesv_gpu, info, n, nrhs, dA, ldda, ipiv, dB, lddb);                                  \
  }                                                                                                             \
  Int magma_get_##X##getrf_nb(Int m, Int n) { return getrf_get_##X##getrf_nb(m, n); }                           \
  Int magma_get_##X##getrf_native_nb(Int m, Int n) { return getrf_get_##X##getrf_nb(m, n); }                    \
  Int magma_get_##X##getri_nb(Int /*n*/) { return 1; }                                                          \
  Int magma_##X##getrf_m(Int ngpu, Int m, Int n, T* A, Int lda, Int* ipiv, Int* info) {                         \
    return call(getrf_##X##getrf_m, info, ngpu, m, n, A, lda, ipiv);                                            \
  }                                                                                                             \
  Int magma_##X##getrf_mgpu(Int ngpu, Int m, Int n, T* const d_lA[], Int ldda, Int* ipiv, Int* info) {          \
    const Int nb = magma_get_##X##getrf_nb(m, n);                                                               \
    return without_argument(4, call(getrf_##X##getrf_mgpu, info, ngpu, m, n, nb, d_lA, ldda, ipiv), info);      \
  }                                                                                                             \
  Int magma_##X##getrs_gpu(magma_trans_t trans, Int n, Int nrhs, const T* dA, Int ldda, const Int* ipiv, T* dB, \
                           Int lddb, Int* info) {                                                               \
    return call(getrf_##X##getrs_gpu, info, trans, n, nrhs, dA, ldda, ipiv, dB, lddb);                          \
  }                                                                                                             \
  Int magma_##X##getrs_nopiv_gpu(magma_trans_t trans, Int n, Int nrhs, const T* dA, Int ldda, T* dB, Int lddb,  \
                                 Int* info) {                                                                   \
    return getrs_nopiv(getrf_##X##getrs_gpu, trans, n, nrhs, dA, ldda, dB, lddb, info);                         \
  }                                                                                                             \
  Int magma_##X##gesv_nopiv_gpu(Int n, Int nrhs, T* dA, Int ldda, T* dB, Int lddb, Int* info) {                 \
    return gesv_nopiv(getrf_##X##getrf_nopiv_gpu, getrf_##X##getrs_gpu, n, nrhs, dA, ldda, dB, lddb, info);     \
  }                                                                                                             \
  Int magma_##X##getri_gpu(Int n, T* dA, Int ldda, const Int* ipiv, T* /*dwork*/, Int /*lwork*/, Int* info) {   \
    return call(getrf_##X##getri_gpu, info, n, dA, ldda, ipiv);                                                 \
  }
GETRF_MAGMA_PRECISIONS(DEFINE_ROUTINES)

#define DEFINE_MIXED_SOLVER(name, T, Single)                                                                        \
  Int magma_##name(magma_trans_t trans, Int n, Int nrhs, T* dA, Int ldda, Int* ipiv, Int* dipiv, const T* dB,       \
                   Int lddb, T* dX, Int lddx, T* /*dworkd*/, Single* /*dworks*/, Int* iter, Int* info) {            \
    return gesv_mixed(getrf_private_##name, trans, n, nrhs, dA, ldda, ipiv, dipiv, dB, lddb, dX, lddx, iter, info); \
  }
DEFINE_MIXED_SOLVER(dsgesv_gpu, double, float)
DEFINE_MIXED_SOLVER(zcgesv_gpu, magmaDoubleComplex, magmaFloatComplex)
