/* Solves, the inverse and the condition number. Include <getrf/getrf.h>, which includes this file. */
#ifndef GETRF_SOLVE_H
#define GETRF_SOLVE_H

#include <getrf/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Solves op(A) X = B with the factors of the n x n matrix A from getrf_Xgetrf, all in host memory.
 *
 *   trans  'N' for A, 'T' for its transpose, 'C' for its conjugate transpose, in upper or lower case
 *   n      order of A, 0 or more
 *   nrhs   columns of B, 0 or more
 *   A      the factors L and U; lda is at least max(1, n)
 *   ipiv   the n pivots; one that is not between 1 and n is an argument error
 *   B      n x nrhs; on return X. ldb is at least max(1, n)
 *   info   0; -i if argument i is bad; or a getrf_status
 *
 * As in LAPACK, a zero on U's diagonal is not looked for, and gives infinities or NaNs. The work goes to a device only
 * if there are enough right-hand sides to pay for sending the factors, or if GETRF_OFFLOAD_MIN is 0. */
getrf_int_t getrf_sgetrs(char trans, getrf_int_t n, getrf_int_t nrhs, const float* A, getrf_int_t lda,
                         const getrf_int_t* ipiv, float* B, getrf_int_t ldb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_sgetrs);
getrf_int_t getrf_dgetrs(char trans, getrf_int_t n, getrf_int_t nrhs, const double* A, getrf_int_t lda,
                         const getrf_int_t* ipiv, double* B, getrf_int_t ldb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_dgetrs);
getrf_int_t getrf_cgetrs(char trans, getrf_int_t n, getrf_int_t nrhs, const getrf_complex_float* A, getrf_int_t lda,
                         const getrf_int_t* ipiv, getrf_complex_float* B, getrf_int_t ldb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_cgetrs);
getrf_int_t getrf_zgetrs(char trans, getrf_int_t n, getrf_int_t nrhs, const getrf_complex_double* A, getrf_int_t lda,
                         const getrf_int_t* ipiv, getrf_complex_double* B, getrf_int_t ldb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_zgetrs);

/* As getrf_Xgetrs with dA and dB in the memory of one device. ipiv may be host or device memory; info is host
 * memory. */
getrf_int_t getrf_sgetrs_gpu(char trans, getrf_int_t n, getrf_int_t nrhs, const float* dA, getrf_int_t ldda,
                             const getrf_int_t* ipiv, float* dB, getrf_int_t lddb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_sgetrs_gpu);
getrf_int_t getrf_dgetrs_gpu(char trans, getrf_int_t n, getrf_int_t nrhs, const double* dA, getrf_int_t ldda,
                             const getrf_int_t* ipiv, double* dB, getrf_int_t lddb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_dgetrs_gpu);
getrf_int_t getrf_cgetrs_gpu(char trans, getrf_int_t n, getrf_int_t nrhs, const getrf_complex_float* dA,
                             getrf_int_t ldda, const getrf_int_t* ipiv, getrf_complex_float* dB, getrf_int_t lddb,
                             getrf_int_t* info) GETRF_SYMBOL(getrf_cgetrs_gpu);
getrf_int_t getrf_zgetrs_gpu(char trans, getrf_int_t n, getrf_int_t nrhs, const getrf_complex_double* dA,
                             getrf_int_t ldda, const getrf_int_t* ipiv, getrf_complex_double* dB, getrf_int_t lddb,
                             getrf_int_t* info) GETRF_SYMBOL(getrf_zgetrs_gpu);

/* As getrf_Xgetrs_gpu with the factors where getrf_Xgetrf_mgpu left them, and the same ngpu and nb. dB is an ordinary
 * matrix on logical device 0. The factors are only read. */
getrf_int_t getrf_sgetrs_mgpu(getrf_int_t ngpu, char trans, getrf_int_t n, getrf_int_t nrhs, getrf_int_t nb,
                              float* const d_lA[], getrf_int_t ldda, const getrf_int_t* ipiv, float* dB,
                              getrf_int_t lddb, getrf_int_t* info) GETRF_SYMBOL(getrf_sgetrs_mgpu);
getrf_int_t getrf_dgetrs_mgpu(getrf_int_t ngpu, char trans, getrf_int_t n, getrf_int_t nrhs, getrf_int_t nb,
                              double* const d_lA[], getrf_int_t ldda, const getrf_int_t* ipiv, double* dB,
                              getrf_int_t lddb, getrf_int_t* info) GETRF_SYMBOL(getrf_dgetrs_mgpu);
getrf_int_t getrf_cgetrs_mgpu(getrf_int_t ngpu, char trans, getrf_int_t n, getrf_int_t nrhs, getrf_int_t nb,
                              getrf_complex_float* const d_lA[], getrf_int_t ldda, const getrf_int_t* ipiv,
                              getrf_complex_float* dB, getrf_int_t lddb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_cgetrs_mgpu);
getrf_int_t getrf_zgetrs_mgpu(getrf_int_t ngpu, char trans, getrf_int_t n, getrf_int_t nrhs, getrf_int_t nb,
                              getrf_complex_double* const d_lA[], getrf_int_t ldda, const getrf_int_t* ipiv,
                              getrf_complex_double* dB, getrf_int_t lddb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_zgetrs_mgpu);

/* Factors the n x n matrix A as getrf_Xgetrf does and solves A X = B, all in host memory. On return A and ipiv hold
 * the factors and B holds X. If info is +i, U(i,i) is zero and B is unchanged. A is factored even if nrhs is 0. */
getrf_int_t getrf_sgesv(getrf_int_t n, getrf_int_t nrhs, float* A, getrf_int_t lda, getrf_int_t* ipiv, float* B,
                        getrf_int_t ldb, getrf_int_t* info) GETRF_SYMBOL(getrf_sgesv);
getrf_int_t getrf_dgesv(getrf_int_t n, getrf_int_t nrhs, double* A, getrf_int_t lda, getrf_int_t* ipiv, double* B,
                        getrf_int_t ldb, getrf_int_t* info) GETRF_SYMBOL(getrf_dgesv);
getrf_int_t getrf_cgesv(getrf_int_t n, getrf_int_t nrhs, getrf_complex_float* A, getrf_int_t lda, getrf_int_t* ipiv,
                        getrf_complex_float* B, getrf_int_t ldb, getrf_int_t* info) GETRF_SYMBOL(getrf_cgesv);
getrf_int_t getrf_zgesv(getrf_int_t n, getrf_int_t nrhs, getrf_complex_double* A, getrf_int_t lda, getrf_int_t* ipiv,
                        getrf_complex_double* B, getrf_int_t ldb, getrf_int_t* info) GETRF_SYMBOL(getrf_zgesv);

/* As getrf_Xgesv with dA and dB in the memory of one device. ipiv may be host or device memory. */
getrf_int_t getrf_sgesv_gpu(getrf_int_t n, getrf_int_t nrhs, float* dA, getrf_int_t ldda, getrf_int_t* ipiv, float* dB,
                            getrf_int_t lddb, getrf_int_t* info) GETRF_SYMBOL(getrf_sgesv_gpu);
getrf_int_t getrf_dgesv_gpu(getrf_int_t n, getrf_int_t nrhs, double* dA, getrf_int_t ldda, getrf_int_t* ipiv,
                            double* dB, getrf_int_t lddb, getrf_int_t* info) GETRF_SYMBOL(getrf_dgesv_gpu);
getrf_int_t getrf_cgesv_gpu(getrf_int_t n, getrf_int_t nrhs, getrf_complex_float* dA, getrf_int_t ldda,
                            getrf_int_t* ipiv, getrf_complex_float* dB, getrf_int_t lddb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_cgesv_gpu);
getrf_int_t getrf_zgesv_gpu(getrf_int_t n, getrf_int_t nrhs, getrf_complex_double* dA, getrf_int_t ldda,
                            getrf_int_t* ipiv, getrf_complex_double* dB, getrf_int_t lddb, getrf_int_t* info)
    GETRF_SYMBOL(getrf_zgesv_gpu);

/* Replaces the factors in dA, from getrf_Xgetrf_gpu, by the inverse of the n x n matrix that was factored. ipiv may be
 * host or device memory. If info is +i, U(i,i) is zero and dA is unchanged. */
getrf_int_t getrf_sgetri_gpu(getrf_int_t n, float* dA, getrf_int_t ldda, const getrf_int_t* ipiv, getrf_int_t* info)
    GETRF_SYMBOL(getrf_sgetri_gpu);
getrf_int_t getrf_dgetri_gpu(getrf_int_t n, double* dA, getrf_int_t ldda, const getrf_int_t* ipiv, getrf_int_t* info)
    GETRF_SYMBOL(getrf_dgetri_gpu);
getrf_int_t getrf_cgetri_gpu(getrf_int_t n, getrf_complex_float* dA, getrf_int_t ldda, const getrf_int_t* ipiv,
                             getrf_int_t* info) GETRF_SYMBOL(getrf_cgetri_gpu);
getrf_int_t getrf_zgetri_gpu(getrf_int_t n, getrf_complex_double* dA, getrf_int_t ldda, const getrf_int_t* ipiv,
                             getrf_int_t* info) GETRF_SYMBOL(getrf_zgetri_gpu);

/* As getrf_Xgetri_gpu, all in host memory. */
getrf_int_t getrf_sgetri(getrf_int_t n, float* A, getrf_int_t lda, const getrf_int_t* ipiv, getrf_int_t* info)
    GETRF_SYMBOL(getrf_sgetri);
getrf_int_t getrf_dgetri(getrf_int_t n, double* A, getrf_int_t lda, const getrf_int_t* ipiv, getrf_int_t* info)
    GETRF_SYMBOL(getrf_dgetri);
getrf_int_t getrf_cgetri(getrf_int_t n, getrf_complex_float* A, getrf_int_t lda, const getrf_int_t* ipiv,
                         getrf_int_t* info) GETRF_SYMBOL(getrf_cgetri);
getrf_int_t getrf_zgetri(getrf_int_t n, getrf_complex_double* A, getrf_int_t lda, const getrf_int_t* ipiv,
                         getrf_int_t* info) GETRF_SYMBOL(getrf_zgetri);

/* Estimates the reciprocal of A's condition number, 1 / (|A| |inv(A)|), from its factors in dA, as LAPACK's Xgecon.
 *
 *   norm   '1' or 'O' for the 1-norm, 'I' for the infinity norm, in upper or lower case
 *   anorm  that norm of A before it was factored; a negative, infinite or NaN one is an argument error,
 *          but the last two only if n > 0
 *   rcond  host memory; gets the estimate. That is 1 if n is 0; 0 if anorm is 0 or infinite, if U is singular or if
 *          the inverse overflows; and NaN if anorm is NaN or the factors hold a NaN. With large pivot growth it
 *          can be far too low
 *   info   0; 1 if rcond is NaN; -i if argument i is bad; or a getrf_status */
getrf_int_t getrf_sgecon_gpu(char norm, getrf_int_t n, const float* dA, getrf_int_t ldda, float anorm, float* rcond,
                             getrf_int_t* info) GETRF_SYMBOL(getrf_sgecon_gpu);
getrf_int_t getrf_dgecon_gpu(char norm, getrf_int_t n, const double* dA, getrf_int_t ldda, double anorm, double* rcond,
                             getrf_int_t* info) GETRF_SYMBOL(getrf_dgecon_gpu);
getrf_int_t getrf_cgecon_gpu(char norm, getrf_int_t n, const getrf_complex_float* dA, getrf_int_t ldda, float anorm,
                             float* rcond, getrf_int_t* info) GETRF_SYMBOL(getrf_cgecon_gpu);
getrf_int_t getrf_zgecon_gpu(char norm, getrf_int_t n, const getrf_complex_double* dA, getrf_int_t ldda, double anorm,
                             double* rcond, getrf_int_t* info) GETRF_SYMBOL(getrf_zgecon_gpu);

/* As getrf_Xgecon_gpu, with the factors in host memory. */
getrf_int_t getrf_sgecon(char norm, getrf_int_t n, const float* A, getrf_int_t lda, float anorm, float* rcond,
                         getrf_int_t* info) GETRF_SYMBOL(getrf_sgecon);
getrf_int_t getrf_dgecon(char norm, getrf_int_t n, const double* A, getrf_int_t lda, double anorm, double* rcond,
                         getrf_int_t* info) GETRF_SYMBOL(getrf_dgecon);
getrf_int_t getrf_cgecon(char norm, getrf_int_t n, const getrf_complex_float* A, getrf_int_t lda, float anorm,
                         float* rcond, getrf_int_t* info) GETRF_SYMBOL(getrf_cgecon);
getrf_int_t getrf_zgecon(char norm, getrf_int_t n, const getrf_complex_double* A, getrf_int_t lda, double anorm,
                         double* rcond, getrf_int_t* info) GETRF_SYMBOL(getrf_zgecon);

/* Solves A X = B as LAPACK's dsgesv and zcgesv do, all in host memory: it factors A in single precision, and refines X
 * until its backward error, normwise and in each row, is that of double precision. Where that cannot work, it factors
 * A in double precision as getrf_Xgesv does.
 *
 *   A     n x n. It is unchanged if iter is 0 or more, and else holds the factors
 *   ipiv  gets the pivots of the factorization that was used
 *   B     n x nrhs, only read
 *   X     n x nrhs; gets the solution, and does not overlap B. ldx is at least max(1, n)
 *   iter  gets the steps of refinement, 0 to 30. Or why it fell back: -1, no memory for the copy in single precision;
 *         -2, A is not finite in single precision; -3, a zero pivot there; -31, no convergence
 *   info  0; +i if U(i,i) is zero in double precision, and then X is no solution; -i; or a getrf_status */
getrf_int_t getrf_dsgesv(getrf_int_t n, getrf_int_t nrhs, double* A, getrf_int_t lda, getrf_int_t* ipiv,
                         const double* B, getrf_int_t ldb, double* X, getrf_int_t ldx, getrf_int_t* iter,
                         getrf_int_t* info) GETRF_SYMBOL(getrf_dsgesv);
getrf_int_t getrf_zcgesv(getrf_int_t n, getrf_int_t nrhs, getrf_complex_double* A, getrf_int_t lda, getrf_int_t* ipiv,
                         const getrf_complex_double* B, getrf_int_t ldb, getrf_complex_double* X, getrf_int_t ldx,
                         getrf_int_t* iter, getrf_int_t* info) GETRF_SYMBOL(getrf_zcgesv);

/* The same with dA, dB and dX in the memory of one device. ipiv may be host or device memory. */
getrf_int_t getrf_dsgesv_gpu(getrf_int_t n, getrf_int_t nrhs, double* dA, getrf_int_t ldda, getrf_int_t* ipiv,
                             const double* dB, getrf_int_t lddb, double* dX, getrf_int_t lddx, getrf_int_t* iter,
                             getrf_int_t* info) GETRF_SYMBOL(getrf_dsgesv_gpu);
getrf_int_t getrf_zcgesv_gpu(getrf_int_t n, getrf_int_t nrhs, getrf_complex_double* dA, getrf_int_t ldda,
                             getrf_int_t* ipiv, const getrf_complex_double* dB, getrf_int_t lddb,
                             getrf_complex_double* dX, getrf_int_t lddx, getrf_int_t* iter, getrf_int_t* info)
    GETRF_SYMBOL(getrf_zcgesv_gpu);

#ifdef __cplusplus
}
#endif

#endif
