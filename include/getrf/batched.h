/* Many matrices in one call. Include <getrf/getrf.h>, which includes this file. */
#ifndef GETRF_BATCHED_H
#define GETRF_BATCHED_H

#include <getrf/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Apart from the _strided_host calls at the end, these put their work on the handle's stream and return at once. A null
 * handle means the thread's active one (getrf_use). They do not wait for the device, and can be captured in a CUDA
 * graph. Only a batch of few large members takes workspace, which it allocates in the stream's order.
 *
 * Every pointer is device memory, but d_info may be pinned. A batch has `count` members, each with LAPACK's storage,
 * pivots and info. d_info has count entries, and a call that returns 0 writes them all. No size may be above 2^30.
 *
 * Each call returns 0 once its work is enqueued, -i for bad argument i, or a getrf_status. */

/* P A = L U for each m x n member.
 *
 *   strideA  elements from one member to the next. Members that are written must not overlap
 *   d_ipiv   count min(m, n) entries; those of member i start at d_ipiv + i min(m, n)
 *   d_info   each gets 0, or +j if U(j,j) is the member's first zero pivot */
getrf_int_t getrf_sgetrf_strided(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, float* dA, getrf_int_t ldda,
                                 int64_t strideA, getrf_int_t* d_ipiv, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_sgetrf_strided);
getrf_int_t getrf_dgetrf_strided(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, double* dA, getrf_int_t ldda,
                                 int64_t strideA, getrf_int_t* d_ipiv, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_dgetrf_strided);
getrf_int_t getrf_cgetrf_strided(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, getrf_complex_float* dA,
                                 getrf_int_t ldda, int64_t strideA, getrf_int_t* d_ipiv, getrf_int_t* d_info,
                                 int64_t count) GETRF_SYMBOL(getrf_cgetrf_strided);
getrf_int_t getrf_zgetrf_strided(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, getrf_complex_double* dA,
                                 getrf_int_t ldda, int64_t strideA, getrf_int_t* d_ipiv, getrf_int_t* d_info,
                                 int64_t count) GETRF_SYMBOL(getrf_zgetrf_strided);

/* A = L U with no row exchanges, for matrices that are known to need none. To solve, give getrs the pivots 1..n. */
getrf_int_t getrf_sgetrf_nopiv_strided(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, float* dA, getrf_int_t ldda,
                                       int64_t strideA, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_sgetrf_nopiv_strided);
getrf_int_t getrf_dgetrf_nopiv_strided(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, double* dA,
                                       getrf_int_t ldda, int64_t strideA, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_dgetrf_nopiv_strided);
getrf_int_t getrf_cgetrf_nopiv_strided(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, getrf_complex_float* dA,
                                       getrf_int_t ldda, int64_t strideA, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_cgetrf_nopiv_strided);
getrf_int_t getrf_zgetrf_nopiv_strided(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, getrf_complex_double* dA,
                                       getrf_int_t ldda, int64_t strideA, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_zgetrf_nopiv_strided);

/* Solves op(A) X = B with each member's factors. X overwrites the n x nrhs matrix B.
 *
 *   trans    'N', 'T' or 'C'
 *   strideA  with 0, all members share one matrix of factors and the first n entries of d_ipiv
 *   d_info   each gets 0, or -8 if one of the member's pivots is not between 1 and n. Its B is then unchanged */
getrf_int_t getrf_sgetrs_strided(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs, const float* dA,
                                 getrf_int_t ldda, int64_t strideA, const getrf_int_t* d_ipiv, float* dB,
                                 getrf_int_t lddb, int64_t strideB, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_sgetrs_strided);
getrf_int_t getrf_dgetrs_strided(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs, const double* dA,
                                 getrf_int_t ldda, int64_t strideA, const getrf_int_t* d_ipiv, double* dB,
                                 getrf_int_t lddb, int64_t strideB, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_dgetrs_strided);
getrf_int_t getrf_cgetrs_strided(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs,
                                 const getrf_complex_float* dA, getrf_int_t ldda, int64_t strideA,
                                 const getrf_int_t* d_ipiv, getrf_complex_float* dB, getrf_int_t lddb, int64_t strideB,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_cgetrs_strided);
getrf_int_t getrf_zgetrs_strided(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs,
                                 const getrf_complex_double* dA, getrf_int_t ldda, int64_t strideA,
                                 const getrf_int_t* d_ipiv, getrf_complex_double* dB, getrf_int_t lddb, int64_t strideB,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_zgetrs_strided);

/* Factors each n x n member and solves A X = B. If a member's info is +j, its B is unchanged. */
getrf_int_t getrf_sgesv_strided(getrf_handle_t handle, getrf_int_t n, getrf_int_t nrhs, float* dA, getrf_int_t ldda,
                                int64_t strideA, getrf_int_t* d_ipiv, float* dB, getrf_int_t lddb, int64_t strideB,
                                getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_sgesv_strided);
getrf_int_t getrf_dgesv_strided(getrf_handle_t handle, getrf_int_t n, getrf_int_t nrhs, double* dA, getrf_int_t ldda,
                                int64_t strideA, getrf_int_t* d_ipiv, double* dB, getrf_int_t lddb, int64_t strideB,
                                getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_dgesv_strided);
getrf_int_t getrf_cgesv_strided(getrf_handle_t handle, getrf_int_t n, getrf_int_t nrhs, getrf_complex_float* dA,
                                getrf_int_t ldda, int64_t strideA, getrf_int_t* d_ipiv, getrf_complex_float* dB,
                                getrf_int_t lddb, int64_t strideB, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_cgesv_strided);
getrf_int_t getrf_zgesv_strided(getrf_handle_t handle, getrf_int_t n, getrf_int_t nrhs, getrf_complex_double* dA,
                                getrf_int_t ldda, int64_t strideA, getrf_int_t* d_ipiv, getrf_complex_double* dB,
                                getrf_int_t lddb, int64_t strideB, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_zgesv_strided);

/* Stores in X the inverse of each member, from its factors. X must not overlap them. strideA is as for getrs.
 *
 *   d_info  each gets 0, +j if U(j,j) is zero, or -6 for a pivot that is not between 1 and n. Unless it is 0, the
 *           member's X is unchanged */
getrf_int_t getrf_sgetri_strided(getrf_handle_t handle, getrf_int_t n, const float* dA, getrf_int_t ldda,
                                 int64_t strideA, const getrf_int_t* d_ipiv, float* dX, getrf_int_t lddx,
                                 int64_t strideX, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_sgetri_strided);
getrf_int_t getrf_dgetri_strided(getrf_handle_t handle, getrf_int_t n, const double* dA, getrf_int_t ldda,
                                 int64_t strideA, const getrf_int_t* d_ipiv, double* dX, getrf_int_t lddx,
                                 int64_t strideX, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_dgetri_strided);
getrf_int_t getrf_cgetri_strided(getrf_handle_t handle, getrf_int_t n, const getrf_complex_float* dA, getrf_int_t ldda,
                                 int64_t strideA, const getrf_int_t* d_ipiv, getrf_complex_float* dX, getrf_int_t lddx,
                                 int64_t strideX, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_cgetri_strided);
getrf_int_t getrf_zgetri_strided(getrf_handle_t handle, getrf_int_t n, const getrf_complex_double* dA, getrf_int_t ldda,
                                 int64_t strideA, const getrf_int_t* d_ipiv, getrf_complex_double* dX, getrf_int_t lddx,
                                 int64_t strideX, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_zgetri_strided);

/* The _batched calls take device arrays of count pointers, to each member's matrices and pivots. A pointer that is null
 * or not aligned for its type gives that member the info -i, where i is the array's place among the arguments. So does
 * a bad pivot. Members may share what is only read. */
getrf_int_t getrf_sgetrf_batched(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, float* const* dA_array,
                                 getrf_int_t ldda, getrf_int_t* const* d_ipiv_array, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_sgetrf_batched);
getrf_int_t getrf_dgetrf_batched(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, double* const* dA_array,
                                 getrf_int_t ldda, getrf_int_t* const* d_ipiv_array, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_dgetrf_batched);
getrf_int_t getrf_cgetrf_batched(getrf_handle_t handle, getrf_int_t m, getrf_int_t n,
                                 getrf_complex_float* const* dA_array, getrf_int_t ldda,
                                 getrf_int_t* const* d_ipiv_array, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_cgetrf_batched);
getrf_int_t getrf_zgetrf_batched(getrf_handle_t handle, getrf_int_t m, getrf_int_t n,
                                 getrf_complex_double* const* dA_array, getrf_int_t ldda,
                                 getrf_int_t* const* d_ipiv_array, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_zgetrf_batched);

getrf_int_t getrf_sgetrf_nopiv_batched(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, float* const* dA_array,
                                       getrf_int_t ldda, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_sgetrf_nopiv_batched);
getrf_int_t getrf_dgetrf_nopiv_batched(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, double* const* dA_array,
                                       getrf_int_t ldda, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_dgetrf_nopiv_batched);
getrf_int_t getrf_cgetrf_nopiv_batched(getrf_handle_t handle, getrf_int_t m, getrf_int_t n,
                                       getrf_complex_float* const* dA_array, getrf_int_t ldda, getrf_int_t* d_info,
                                       int64_t count) GETRF_SYMBOL(getrf_cgetrf_nopiv_batched);
getrf_int_t getrf_zgetrf_nopiv_batched(getrf_handle_t handle, getrf_int_t m, getrf_int_t n,
                                       getrf_complex_double* const* dA_array, getrf_int_t ldda, getrf_int_t* d_info,
                                       int64_t count) GETRF_SYMBOL(getrf_zgetrf_nopiv_batched);

getrf_int_t getrf_sgetrs_batched(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs,
                                 const float* const* dA_array, getrf_int_t ldda, const getrf_int_t* const* d_ipiv_array,
                                 float* const* dB_array, getrf_int_t lddb, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_sgetrs_batched);
getrf_int_t getrf_dgetrs_batched(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs,
                                 const double* const* dA_array, getrf_int_t ldda,
                                 const getrf_int_t* const* d_ipiv_array, double* const* dB_array, getrf_int_t lddb,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_dgetrs_batched);
getrf_int_t getrf_cgetrs_batched(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs,
                                 const getrf_complex_float* const* dA_array, getrf_int_t ldda,
                                 const getrf_int_t* const* d_ipiv_array, getrf_complex_float* const* dB_array,
                                 getrf_int_t lddb, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_cgetrs_batched);
getrf_int_t getrf_zgetrs_batched(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t nrhs,
                                 const getrf_complex_double* const* dA_array, getrf_int_t ldda,
                                 const getrf_int_t* const* d_ipiv_array, getrf_complex_double* const* dB_array,
                                 getrf_int_t lddb, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_zgetrs_batched);

getrf_int_t getrf_sgesv_batched(getrf_handle_t handle, getrf_int_t n, getrf_int_t nrhs, float* const* dA_array,
                                getrf_int_t ldda, getrf_int_t* const* d_ipiv_array, float* const* dB_array,
                                getrf_int_t lddb, getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_sgesv_batched);
getrf_int_t getrf_dgesv_batched(getrf_handle_t handle, getrf_int_t n, getrf_int_t nrhs, double* const* dA_array,
                                getrf_int_t ldda, getrf_int_t* const* d_ipiv_array, double* const* dB_array,
                                getrf_int_t lddb, getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_dgesv_batched);
getrf_int_t getrf_cgesv_batched(getrf_handle_t handle, getrf_int_t n, getrf_int_t nrhs,
                                getrf_complex_float* const* dA_array, getrf_int_t ldda,
                                getrf_int_t* const* d_ipiv_array, getrf_complex_float* const* dB_array,
                                getrf_int_t lddb, getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_cgesv_batched);
getrf_int_t getrf_zgesv_batched(getrf_handle_t handle, getrf_int_t n, getrf_int_t nrhs,
                                getrf_complex_double* const* dA_array, getrf_int_t ldda,
                                getrf_int_t* const* d_ipiv_array, getrf_complex_double* const* dB_array,
                                getrf_int_t lddb, getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_zgesv_batched);

getrf_int_t getrf_sgetri_batched(getrf_handle_t handle, getrf_int_t n, const float* const* dA_array, getrf_int_t ldda,
                                 const getrf_int_t* const* d_ipiv_array, float* const* dX_array, getrf_int_t lddx,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_sgetri_batched);
getrf_int_t getrf_dgetri_batched(getrf_handle_t handle, getrf_int_t n, const double* const* dA_array, getrf_int_t ldda,
                                 const getrf_int_t* const* d_ipiv_array, double* const* dX_array, getrf_int_t lddx,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_dgetri_batched);
getrf_int_t getrf_cgetri_batched(getrf_handle_t handle, getrf_int_t n, const getrf_complex_float* const* dA_array,
                                 getrf_int_t ldda, const getrf_int_t* const* d_ipiv_array,
                                 getrf_complex_float* const* dX_array, getrf_int_t lddx, getrf_int_t* d_info,
                                 int64_t count) GETRF_SYMBOL(getrf_cgetri_batched);
getrf_int_t getrf_zgetri_batched(getrf_handle_t handle, getrf_int_t n, const getrf_complex_double* const* dA_array,
                                 getrf_int_t ldda, const getrf_int_t* const* d_ipiv_array,
                                 getrf_complex_double* const* dX_array, getrf_int_t lddx, getrf_int_t* d_info,
                                 int64_t count) GETRF_SYMBOL(getrf_zgetri_batched);

/* The _vbatched calls also take device arrays of count sizes and leading dimensions. The max_ arguments are upper
 * bounds of the sizes; they choose the kernels, so tight ones are fastest. A size that is negative or above its bound,
 * or a leading dimension that is too small, gives that member the info -i. An empty member's pointers may be null. */
getrf_int_t getrf_sgetrf_vbatched(getrf_handle_t handle, getrf_int_t max_m, getrf_int_t max_n, const getrf_int_t* d_m,
                                  const getrf_int_t* d_n, float* const* dA_array, const getrf_int_t* d_ldda,
                                  getrf_int_t* const* d_ipiv_array, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_sgetrf_vbatched);
getrf_int_t getrf_dgetrf_vbatched(getrf_handle_t handle, getrf_int_t max_m, getrf_int_t max_n, const getrf_int_t* d_m,
                                  const getrf_int_t* d_n, double* const* dA_array, const getrf_int_t* d_ldda,
                                  getrf_int_t* const* d_ipiv_array, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_dgetrf_vbatched);
getrf_int_t getrf_cgetrf_vbatched(getrf_handle_t handle, getrf_int_t max_m, getrf_int_t max_n, const getrf_int_t* d_m,
                                  const getrf_int_t* d_n, getrf_complex_float* const* dA_array,
                                  const getrf_int_t* d_ldda, getrf_int_t* const* d_ipiv_array, getrf_int_t* d_info,
                                  int64_t count) GETRF_SYMBOL(getrf_cgetrf_vbatched);
getrf_int_t getrf_zgetrf_vbatched(getrf_handle_t handle, getrf_int_t max_m, getrf_int_t max_n, const getrf_int_t* d_m,
                                  const getrf_int_t* d_n, getrf_complex_double* const* dA_array,
                                  const getrf_int_t* d_ldda, getrf_int_t* const* d_ipiv_array, getrf_int_t* d_info,
                                  int64_t count) GETRF_SYMBOL(getrf_zgetrf_vbatched);

getrf_int_t getrf_sgetrs_vbatched(getrf_handle_t handle, char trans, getrf_int_t max_n, getrf_int_t max_nrhs,
                                  const getrf_int_t* d_n, const getrf_int_t* d_nrhs, const float* const* dA_array,
                                  const getrf_int_t* d_ldda, const getrf_int_t* const* d_ipiv_array,
                                  float* const* dB_array, const getrf_int_t* d_lddb, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_sgetrs_vbatched);
getrf_int_t getrf_dgetrs_vbatched(getrf_handle_t handle, char trans, getrf_int_t max_n, getrf_int_t max_nrhs,
                                  const getrf_int_t* d_n, const getrf_int_t* d_nrhs, const double* const* dA_array,
                                  const getrf_int_t* d_ldda, const getrf_int_t* const* d_ipiv_array,
                                  double* const* dB_array, const getrf_int_t* d_lddb, getrf_int_t* d_info,
                                  int64_t count) GETRF_SYMBOL(getrf_dgetrs_vbatched);
getrf_int_t getrf_cgetrs_vbatched(getrf_handle_t handle, char trans, getrf_int_t max_n, getrf_int_t max_nrhs,
                                  const getrf_int_t* d_n, const getrf_int_t* d_nrhs,
                                  const getrf_complex_float* const* dA_array, const getrf_int_t* d_ldda,
                                  const getrf_int_t* const* d_ipiv_array, getrf_complex_float* const* dB_array,
                                  const getrf_int_t* d_lddb, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_cgetrs_vbatched);
getrf_int_t getrf_zgetrs_vbatched(getrf_handle_t handle, char trans, getrf_int_t max_n, getrf_int_t max_nrhs,
                                  const getrf_int_t* d_n, const getrf_int_t* d_nrhs,
                                  const getrf_complex_double* const* dA_array, const getrf_int_t* d_ldda,
                                  const getrf_int_t* const* d_ipiv_array, getrf_complex_double* const* dB_array,
                                  const getrf_int_t* d_lddb, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_zgetrs_vbatched);

getrf_int_t getrf_sgesv_vbatched(getrf_handle_t handle, getrf_int_t max_n, getrf_int_t max_nrhs, const getrf_int_t* d_n,
                                 const getrf_int_t* d_nrhs, float* const* dA_array, const getrf_int_t* d_ldda,
                                 getrf_int_t* const* d_ipiv_array, float* const* dB_array, const getrf_int_t* d_lddb,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_sgesv_vbatched);
getrf_int_t getrf_dgesv_vbatched(getrf_handle_t handle, getrf_int_t max_n, getrf_int_t max_nrhs, const getrf_int_t* d_n,
                                 const getrf_int_t* d_nrhs, double* const* dA_array, const getrf_int_t* d_ldda,
                                 getrf_int_t* const* d_ipiv_array, double* const* dB_array, const getrf_int_t* d_lddb,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_dgesv_vbatched);
getrf_int_t getrf_cgesv_vbatched(getrf_handle_t handle, getrf_int_t max_n, getrf_int_t max_nrhs, const getrf_int_t* d_n,
                                 const getrf_int_t* d_nrhs, getrf_complex_float* const* dA_array,
                                 const getrf_int_t* d_ldda, getrf_int_t* const* d_ipiv_array,
                                 getrf_complex_float* const* dB_array, const getrf_int_t* d_lddb, getrf_int_t* d_info,
                                 int64_t count) GETRF_SYMBOL(getrf_cgesv_vbatched);
getrf_int_t getrf_zgesv_vbatched(getrf_handle_t handle, getrf_int_t max_n, getrf_int_t max_nrhs, const getrf_int_t* d_n,
                                 const getrf_int_t* d_nrhs, getrf_complex_double* const* dA_array,
                                 const getrf_int_t* d_ldda, getrf_int_t* const* d_ipiv_array,
                                 getrf_complex_double* const* dB_array, const getrf_int_t* d_lddb, getrf_int_t* d_info,
                                 int64_t count) GETRF_SYMBOL(getrf_zgesv_vbatched);

/* The _strided_host calls are the _strided ones for host memory. They block, and follow the thread's active handle. A
 * batch goes to a GPU if that is faster, and need not fit there. Since they take no handle, a bad pivot gives the info
 * -7 in getrs and -5 in getri. */
getrf_int_t getrf_sgetrf_strided_host(getrf_int_t m, getrf_int_t n, float* A, getrf_int_t lda, int64_t strideA,
                                      getrf_int_t* ipiv, getrf_int_t* info, int64_t count)
    GETRF_SYMBOL(getrf_sgetrf_strided_host);
getrf_int_t getrf_dgetrf_strided_host(getrf_int_t m, getrf_int_t n, double* A, getrf_int_t lda, int64_t strideA,
                                      getrf_int_t* ipiv, getrf_int_t* info, int64_t count)
    GETRF_SYMBOL(getrf_dgetrf_strided_host);
getrf_int_t getrf_cgetrf_strided_host(getrf_int_t m, getrf_int_t n, getrf_complex_float* A, getrf_int_t lda,
                                      int64_t strideA, getrf_int_t* ipiv, getrf_int_t* info, int64_t count)
    GETRF_SYMBOL(getrf_cgetrf_strided_host);
getrf_int_t getrf_zgetrf_strided_host(getrf_int_t m, getrf_int_t n, getrf_complex_double* A, getrf_int_t lda,
                                      int64_t strideA, getrf_int_t* ipiv, getrf_int_t* info, int64_t count)
    GETRF_SYMBOL(getrf_zgetrf_strided_host);

getrf_int_t getrf_sgetrs_strided_host(char trans, getrf_int_t n, getrf_int_t nrhs, const float* A, getrf_int_t lda,
                                      int64_t strideA, const getrf_int_t* ipiv, float* B, getrf_int_t ldb,
                                      int64_t strideB, getrf_int_t* info, int64_t count)
    GETRF_SYMBOL(getrf_sgetrs_strided_host);
getrf_int_t getrf_dgetrs_strided_host(char trans, getrf_int_t n, getrf_int_t nrhs, const double* A, getrf_int_t lda,
                                      int64_t strideA, const getrf_int_t* ipiv, double* B, getrf_int_t ldb,
                                      int64_t strideB, getrf_int_t* info, int64_t count)
    GETRF_SYMBOL(getrf_dgetrs_strided_host);
getrf_int_t getrf_cgetrs_strided_host(char trans, getrf_int_t n, getrf_int_t nrhs, const getrf_complex_float* A,
                                      getrf_int_t lda, int64_t strideA, const getrf_int_t* ipiv, getrf_complex_float* B,
                                      getrf_int_t ldb, int64_t strideB, getrf_int_t* info, int64_t count)
    GETRF_SYMBOL(getrf_cgetrs_strided_host);
getrf_int_t getrf_zgetrs_strided_host(char trans, getrf_int_t n, getrf_int_t nrhs, const getrf_complex_double* A,
                                      getrf_int_t lda, int64_t strideA, const getrf_int_t* ipiv,
                                      getrf_complex_double* B, getrf_int_t ldb, int64_t strideB, getrf_int_t* info,
                                      int64_t count) GETRF_SYMBOL(getrf_zgetrs_strided_host);

getrf_int_t getrf_sgesv_strided_host(getrf_int_t n, getrf_int_t nrhs, float* A, getrf_int_t lda, int64_t strideA,
                                     getrf_int_t* ipiv, float* B, getrf_int_t ldb, int64_t strideB, getrf_int_t* info,
                                     int64_t count) GETRF_SYMBOL(getrf_sgesv_strided_host);
getrf_int_t getrf_dgesv_strided_host(getrf_int_t n, getrf_int_t nrhs, double* A, getrf_int_t lda, int64_t strideA,
                                     getrf_int_t* ipiv, double* B, getrf_int_t ldb, int64_t strideB, getrf_int_t* info,
                                     int64_t count) GETRF_SYMBOL(getrf_dgesv_strided_host);
getrf_int_t getrf_cgesv_strided_host(getrf_int_t n, getrf_int_t nrhs, getrf_complex_float* A, getrf_int_t lda,
                                     int64_t strideA, getrf_int_t* ipiv, getrf_complex_float* B, getrf_int_t ldb,
                                     int64_t strideB, getrf_int_t* info, int64_t count)
    GETRF_SYMBOL(getrf_cgesv_strided_host);
getrf_int_t getrf_zgesv_strided_host(getrf_int_t n, getrf_int_t nrhs, getrf_complex_double* A, getrf_int_t lda,
                                     int64_t strideA, getrf_int_t* ipiv, getrf_complex_double* B, getrf_int_t ldb,
                                     int64_t strideB, getrf_int_t* info, int64_t count)
    GETRF_SYMBOL(getrf_zgesv_strided_host);

getrf_int_t getrf_sgetri_strided_host(getrf_int_t n, const float* A, getrf_int_t lda, int64_t strideA,
                                      const getrf_int_t* ipiv, float* Ainv, getrf_int_t ldainv, int64_t strideAinv,
                                      getrf_int_t* info, int64_t count) GETRF_SYMBOL(getrf_sgetri_strided_host);
getrf_int_t getrf_dgetri_strided_host(getrf_int_t n, const double* A, getrf_int_t lda, int64_t strideA,
                                      const getrf_int_t* ipiv, double* Ainv, getrf_int_t ldainv, int64_t strideAinv,
                                      getrf_int_t* info, int64_t count) GETRF_SYMBOL(getrf_dgetri_strided_host);
getrf_int_t getrf_cgetri_strided_host(getrf_int_t n, const getrf_complex_float* A, getrf_int_t lda, int64_t strideA,
                                      const getrf_int_t* ipiv, getrf_complex_float* Ainv, getrf_int_t ldainv,
                                      int64_t strideAinv, getrf_int_t* info, int64_t count)
    GETRF_SYMBOL(getrf_cgetri_strided_host);
getrf_int_t getrf_zgetri_strided_host(getrf_int_t n, const getrf_complex_double* A, getrf_int_t lda, int64_t strideA,
                                      const getrf_int_t* ipiv, getrf_complex_double* Ainv, getrf_int_t ldainv,
                                      int64_t strideAinv, getrf_int_t* info, int64_t count)
    GETRF_SYMBOL(getrf_zgetri_strided_host);

#ifdef __cplusplus
}
#endif

#endif
