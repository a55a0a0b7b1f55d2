/* Band matrices. Include <getrf/getrf.h>, which includes this file. */
#ifndef GETRF_BAND_H
#define GETRF_BAND_H

#include <getrf/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A has kl diagonals below the main one and ku above it, each from 0 to 2^30. As in LAPACK, and counting from 1, A(i,j)
 * lies in AB(kl + ku + 1 + i - j, j), and ldab is at least 2 kl + ku + 1. The first kl rows of AB are room for fill-in,
 * and need not be set. Entries of AB that stand for no entry of the matrix are ignored, and keep their values.
 *
 * The factors and pivots are LAPACK's too, so either library's gbtrs solves with those of the other. */

/* Factors the m x n band matrix A with partial pivoting, all in host memory.
 *
 *   AB    on return U, with kl + ku diagonals above the main one, and below that the multipliers of L
 *   ipiv  min(m, n) entries; step i exchanged rows i and ipiv(i)
 *   info  0; +i if U(i,i) is the first zero pivot, and the factors are complete; -i if argument i is bad; or a
 *         getrf_status
 *
 * The CPU takes a narrow or small host band, unless GETRF_OFFLOAD_MIN is 0 or the mode is reproducible. */
getrf_int_t getrf_sgbtrf(getrf_int_t m, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, float* AB, getrf_int_t ldab,
                         getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_sgbtrf);
getrf_int_t getrf_dgbtrf(getrf_int_t m, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, double* AB, getrf_int_t ldab,
                         getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_dgbtrf);
getrf_int_t getrf_cgbtrf(getrf_int_t m, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_complex_float* AB,
                         getrf_int_t ldab, getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_cgbtrf);
getrf_int_t getrf_zgbtrf(getrf_int_t m, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_complex_double* AB,
                         getrf_int_t ldab, getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_zgbtrf);

/* Solves op(A) X = B with the factors of the n x n band matrix A, all in host memory.
 *
 *   trans  'N' for A, 'T' for its transpose, 'C' for its conjugate transpose, in upper or lower case
 *   ipiv   the n pivots; an ipiv(i) that is not between i and min(i + kl, n) is an argument error
 *   B      n x nrhs; on return X. ldb is at least max(1, n)
 *
 * As in LAPACK, a zero on U's diagonal is not looked for, and gives infinities or NaNs. */
getrf_int_t getrf_sgbtrs(char trans, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs, const float* AB,
                         getrf_int_t ldab, const getrf_int_t* ipiv, float* B, getrf_int_t ldb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_sgbtrs);
getrf_int_t getrf_dgbtrs(char trans, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs, const double* AB,
                         getrf_int_t ldab, const getrf_int_t* ipiv, double* B, getrf_int_t ldb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_dgbtrs);
getrf_int_t getrf_cgbtrs(char trans, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs,
                         const getrf_complex_float* AB, getrf_int_t ldab, const getrf_int_t* ipiv,
                         getrf_complex_float* B, getrf_int_t ldb, getrf_int_t* info) GETRF_SYMBOL(getrf_cgbtrs);
getrf_int_t getrf_zgbtrs(char trans, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs,
                         const getrf_complex_double* AB, getrf_int_t ldab, const getrf_int_t* ipiv,
                         getrf_complex_double* B, getrf_int_t ldb, getrf_int_t* info) GETRF_SYMBOL(getrf_zgbtrs);

/* Factors A, and solves A X = B. If info is +i, U(i,i) is zero and B is unchanged. */
getrf_int_t getrf_sgbsv(getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs, float* AB, getrf_int_t ldab,
                        getrf_int_t* ipiv, float* B, getrf_int_t ldb, getrf_int_t* info) GETRF_SYMBOL(getrf_sgbsv);
getrf_int_t getrf_dgbsv(getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs, double* AB, getrf_int_t ldab,
                        getrf_int_t* ipiv, double* B, getrf_int_t ldb, getrf_int_t* info) GETRF_SYMBOL(getrf_dgbsv);
getrf_int_t getrf_cgbsv(getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs, getrf_complex_float* AB,
                        getrf_int_t ldab, getrf_int_t* ipiv, getrf_complex_float* B, getrf_int_t ldb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_cgbsv);
getrf_int_t getrf_zgbsv(getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs, getrf_complex_double* AB,
                        getrf_int_t ldab, getrf_int_t* ipiv, getrf_complex_double* B, getrf_int_t ldb,
                        getrf_int_t* info) GETRF_SYMBOL(getrf_zgbsv);

/* The same with dAB and dB in the memory of one device. ipiv may be host or device memory; info is host memory. */
getrf_int_t getrf_sgbtrf_gpu(getrf_int_t m, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, float* dAB,
                             getrf_int_t lddab, getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_sgbtrf_gpu);
getrf_int_t getrf_dgbtrf_gpu(getrf_int_t m, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, double* dAB,
                             getrf_int_t lddab, getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_dgbtrf_gpu);
getrf_int_t getrf_cgbtrf_gpu(getrf_int_t m, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_complex_float* dAB,
                             getrf_int_t lddab, getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_cgbtrf_gpu);
getrf_int_t getrf_zgbtrf_gpu(getrf_int_t m, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_complex_double* dAB,
                             getrf_int_t lddab, getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_zgbtrf_gpu);

getrf_int_t getrf_sgbtrs_gpu(char trans, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs,
                             const float* dAB, getrf_int_t lddab, const getrf_int_t* ipiv, float* dB, getrf_int_t lddb,
                             getrf_int_t* info) GETRF_SYMBOL(getrf_sgbtrs_gpu);
getrf_int_t getrf_dgbtrs_gpu(char trans, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs,
                             const double* dAB, getrf_int_t lddab, const getrf_int_t* ipiv, double* dB,
                             getrf_int_t lddb, getrf_int_t* info) GETRF_SYMBOL(getrf_dgbtrs_gpu);
getrf_int_t getrf_cgbtrs_gpu(char trans, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs,
                             const getrf_complex_float* dAB, getrf_int_t lddab, const getrf_int_t* ipiv,
                             getrf_complex_float* dB, getrf_int_t lddb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_cgbtrs_gpu);
getrf_int_t getrf_zgbtrs_gpu(char trans, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs,
                             const getrf_complex_double* dAB, getrf_int_t lddab, const getrf_int_t* ipiv,
                             getrf_complex_double* dB, getrf_int_t lddb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_zgbtrs_gpu);

getrf_int_t getrf_sgbsv_gpu(getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs, float* dAB,
                            getrf_int_t lddab, getrf_int_t* ipiv, float* dB, getrf_int_t lddb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_sgbsv_gpu);
getrf_int_t getrf_dgbsv_gpu(getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs, double* dAB,
                            getrf_int_t lddab, getrf_int_t* ipiv, double* dB, getrf_int_t lddb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_dgbsv_gpu);
getrf_int_t getrf_cgbsv_gpu(getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs, getrf_complex_float* dAB,
                            getrf_int_t lddab, getrf_int_t* ipiv, getrf_complex_float* dB, getrf_int_t lddb,
                            getrf_int_t* info) GETRF_SYMBOL(getrf_cgbsv_gpu);
getrf_int_t getrf_zgbsv_gpu(getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs, getrf_complex_double* dAB,
                            getrf_int_t lddab, getrf_int_t* ipiv, getrf_complex_double* dB, getrf_int_t lddb,
                            getrf_int_t* info) GETRF_SYMBOL(getrf_zgbsv_gpu);

/* The same for `count` bands of one shape in device memory, under the rules of <getrf/batched.h>: the work goes on the
 * handle's stream, and the call returns at once.
 *
 *   strideAB  elements from one member to the next. Members that are written must not overlap
 *   d_ipiv    count min(m, n) entries; those of member i start at d_ipiv + i min(m, n)
 *   d_info    each gets 0, or +j if U(j,j) is the member's first zero pivot */
getrf_int_t getrf_sgbtrf_strided(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, getrf_int_t kl, getrf_int_t ku,
                                 float* dAB, getrf_int_t lddab, int64_t strideAB, getrf_int_t* d_ipiv,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_sgbtrf_strided);
getrf_int_t getrf_dgbtrf_strided(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, getrf_int_t kl, getrf_int_t ku,
                                 double* dAB, getrf_int_t lddab, int64_t strideAB, getrf_int_t* d_ipiv,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_dgbtrf_strided);
getrf_int_t getrf_cgbtrf_strided(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, getrf_int_t kl, getrf_int_t ku,
                                 getrf_complex_float* dAB, getrf_int_t lddab, int64_t strideAB, getrf_int_t* d_ipiv,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_cgbtrf_strided);
getrf_int_t getrf_zgbtrf_strided(getrf_handle_t handle, getrf_int_t m, getrf_int_t n, getrf_int_t kl, getrf_int_t ku,
                                 getrf_complex_double* dAB, getrf_int_t lddab, int64_t strideAB, getrf_int_t* d_ipiv,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_zgbtrf_strided);

/* With a strideAB of 0, all members share one band of factors and the first n entries of d_ipiv. A member with a bad
 * pivot gets -10 in d_info, and its B is unchanged. */
getrf_int_t getrf_sgbtrs_strided(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t kl, getrf_int_t ku,
                                 getrf_int_t nrhs, const float* dAB, getrf_int_t lddab, int64_t strideAB,
                                 const getrf_int_t* d_ipiv, float* dB, getrf_int_t lddb, int64_t strideB,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_sgbtrs_strided);
getrf_int_t getrf_dgbtrs_strided(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t kl, getrf_int_t ku,
                                 getrf_int_t nrhs, const double* dAB, getrf_int_t lddab, int64_t strideAB,
                                 const getrf_int_t* d_ipiv, double* dB, getrf_int_t lddb, int64_t strideB,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_dgbtrs_strided);
getrf_int_t getrf_cgbtrs_strided(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t kl, getrf_int_t ku,
                                 getrf_int_t nrhs, const getrf_complex_float* dAB, getrf_int_t lddab, int64_t strideAB,
                                 const getrf_int_t* d_ipiv, getrf_complex_float* dB, getrf_int_t lddb, int64_t strideB,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_cgbtrs_strided);
getrf_int_t getrf_zgbtrs_strided(getrf_handle_t handle, char trans, getrf_int_t n, getrf_int_t kl, getrf_int_t ku,
                                 getrf_int_t nrhs, const getrf_complex_double* dAB, getrf_int_t lddab, int64_t strideAB,
                                 const getrf_int_t* d_ipiv, getrf_complex_double* dB, getrf_int_t lddb, int64_t strideB,
                                 getrf_int_t* d_info, int64_t count) GETRF_SYMBOL(getrf_zgbtrs_strided);

/* A singular member gets +j in d_info, and its B is unchanged. */
getrf_int_t getrf_sgbsv_strided(getrf_handle_t handle, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs,
                                float* dAB, getrf_int_t lddab, int64_t strideAB, getrf_int_t* d_ipiv, float* dB,
                                getrf_int_t lddb, int64_t strideB, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_sgbsv_strided);
getrf_int_t getrf_dgbsv_strided(getrf_handle_t handle, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs,
                                double* dAB, getrf_int_t lddab, int64_t strideAB, getrf_int_t* d_ipiv, double* dB,
                                getrf_int_t lddb, int64_t strideB, getrf_int_t* d_info, int64_t count)
    GETRF_SYMBOL(getrf_dgbsv_strided);
getrf_int_t getrf_cgbsv_strided(getrf_handle_t handle, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs,
                                getrf_complex_float* dAB, getrf_int_t lddab, int64_t strideAB, getrf_int_t* d_ipiv,
                                getrf_complex_float* dB, getrf_int_t lddb, int64_t strideB, getrf_int_t* d_info,
                                int64_t count) GETRF_SYMBOL(getrf_cgbsv_strided);
getrf_int_t getrf_zgbsv_strided(getrf_handle_t handle, getrf_int_t n, getrf_int_t kl, getrf_int_t ku, getrf_int_t nrhs,
                                getrf_complex_double* dAB, getrf_int_t lddab, int64_t strideAB, getrf_int_t* d_ipiv,
                                getrf_complex_double* dB, getrf_int_t lddb, int64_t strideB, getrf_int_t* d_info,
                                int64_t count) GETRF_SYMBOL(getrf_zgbsv_strided);

#ifdef __cplusplus
}
#endif

#endif
