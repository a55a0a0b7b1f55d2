/* LU factorization with partial pivoting. Include <getrf/getrf.h>, which includes this file. */
#ifndef GETRF_FACTOR_H
#define GETRF_FACTOR_H

#include <getrf/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Factors the m x n host matrix A as P A = L U.
 *
 *   m, n  rows and columns, 0 or more
 *   A     column-major; on return U on and above the diagonal, and below it L without its unit diagonal
 *   lda   distance between columns, at least max(1, m); rows m+1..lda are not touched
 *   ipiv  min(m, n) entries in host memory: row i was exchanged with row ipiv[i-1], counting from 1
 *   info  0; -i if argument i is bad; +i if U(i,i) is the first zero pivot, in which case the factors are complete
 *         all the same; or a getrf_status
 *
 * Small matrices stay on the CPU (GETRF_OFFLOAD_MIN). Others go to the first device of GETRF_DEVICES if that is set,
 * else to the current device, in slabs of columns if they exceed its free memory or GETRF_MAX_DEVICE_MEMORY. A may be
 * pageable, pinned or managed memory. After GETRF_ERROR_INCOMPLETE it is partly overwritten. */
getrf_int_t getrf_sgetrf(getrf_int_t m, getrf_int_t n, float* A, getrf_int_t lda, getrf_int_t* ipiv, getrf_int_t* info)
    GETRF_SYMBOL(getrf_sgetrf);
getrf_int_t getrf_dgetrf(getrf_int_t m, getrf_int_t n, double* A, getrf_int_t lda, getrf_int_t* ipiv, getrf_int_t* info)
    GETRF_SYMBOL(getrf_dgetrf);
getrf_int_t getrf_cgetrf(getrf_int_t m, getrf_int_t n, getrf_complex_float* A, getrf_int_t lda, getrf_int_t* ipiv,
                         getrf_int_t* info) GETRF_SYMBOL(getrf_cgetrf);
getrf_int_t getrf_zgetrf(getrf_int_t m, getrf_int_t n, getrf_complex_double* A, getrf_int_t lda, getrf_int_t* ipiv,
                         getrf_int_t* info) GETRF_SYMBOL(getrf_zgetrf);

/* As getrf_Xgetrf, with the work shared among logical devices 0..ngpu-1. */
getrf_int_t getrf_sgetrf_m(getrf_int_t ngpu, getrf_int_t m, getrf_int_t n, float* A, getrf_int_t lda, getrf_int_t* ipiv,
                           getrf_int_t* info) GETRF_SYMBOL(getrf_sgetrf_m);
getrf_int_t getrf_dgetrf_m(getrf_int_t ngpu, getrf_int_t m, getrf_int_t n, double* A, getrf_int_t lda,
                           getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_dgetrf_m);
getrf_int_t getrf_cgetrf_m(getrf_int_t ngpu, getrf_int_t m, getrf_int_t n, getrf_complex_float* A, getrf_int_t lda,
                           getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_cgetrf_m);
getrf_int_t getrf_zgetrf_m(getrf_int_t ngpu, getrf_int_t m, getrf_int_t n, getrf_complex_double* A, getrf_int_t lda,
                           getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_zgetrf_m);

/* As getrf_Xgetrf for a matrix in device memory, on the device that owns dA. ipiv may be host or device memory; info
 * is host memory. If the operands are managed memory, the call works on the device of the handle's stream, by default
 * the current one. Panels are factored where GETRF_PANEL says. */
getrf_int_t getrf_sgetrf_gpu(getrf_int_t m, getrf_int_t n, float* dA, getrf_int_t ldda, getrf_int_t* ipiv,
                             getrf_int_t* info) GETRF_SYMBOL(getrf_sgetrf_gpu);
getrf_int_t getrf_dgetrf_gpu(getrf_int_t m, getrf_int_t n, double* dA, getrf_int_t ldda, getrf_int_t* ipiv,
                             getrf_int_t* info) GETRF_SYMBOL(getrf_dgetrf_gpu);
getrf_int_t getrf_cgetrf_gpu(getrf_int_t m, getrf_int_t n, getrf_complex_float* dA, getrf_int_t ldda, getrf_int_t* ipiv,
                             getrf_int_t* info) GETRF_SYMBOL(getrf_cgetrf_gpu);
getrf_int_t getrf_zgetrf_gpu(getrf_int_t m, getrf_int_t n, getrf_complex_double* dA, getrf_int_t ldda,
                             getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_zgetrf_gpu);

/* As getrf_Xgetrf_gpu, with the panels always on the GPU. */
getrf_int_t getrf_sgetrf_native(getrf_int_t m, getrf_int_t n, float* dA, getrf_int_t ldda, getrf_int_t* ipiv,
                                getrf_int_t* info) GETRF_SYMBOL(getrf_sgetrf_native);
getrf_int_t getrf_dgetrf_native(getrf_int_t m, getrf_int_t n, double* dA, getrf_int_t ldda, getrf_int_t* ipiv,
                                getrf_int_t* info) GETRF_SYMBOL(getrf_dgetrf_native);
getrf_int_t getrf_cgetrf_native(getrf_int_t m, getrf_int_t n, getrf_complex_float* dA, getrf_int_t ldda,
                                getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_cgetrf_native);
getrf_int_t getrf_zgetrf_native(getrf_int_t m, getrf_int_t n, getrf_complex_double* dA, getrf_int_t ldda,
                                getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_zgetrf_native);

/* As getrf_Xgetrf_gpu for a matrix spread over logical devices 0..ngpu-1.
 *
 *   nb    width of the block columns, 1 or more: block column j, counting from 0, lies on device j mod ngpu
 *   d_lA  ngpu pointers in host memory; d_lA[i] holds the getrf_local_columns(ngpu, n, nb, i) columns of device i side
 *         by side, and may be null if there are none
 *   ldda  distance between columns on every device, at least max(1, m) */
getrf_int_t getrf_sgetrf_mgpu(getrf_int_t ngpu, getrf_int_t m, getrf_int_t n, getrf_int_t nb, float* const d_lA[],
                              getrf_int_t ldda, getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_sgetrf_mgpu);
getrf_int_t getrf_dgetrf_mgpu(getrf_int_t ngpu, getrf_int_t m, getrf_int_t n, getrf_int_t nb, double* const d_lA[],
                              getrf_int_t ldda, getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_dgetrf_mgpu);
getrf_int_t getrf_cgetrf_mgpu(getrf_int_t ngpu, getrf_int_t m, getrf_int_t n, getrf_int_t nb,
                              getrf_complex_float* const d_lA[], getrf_int_t ldda, getrf_int_t* ipiv, getrf_int_t* info)
    GETRF_SYMBOL(getrf_cgetrf_mgpu);
getrf_int_t getrf_zgetrf_mgpu(getrf_int_t ngpu, getrf_int_t m, getrf_int_t n, getrf_int_t nb,
                              getrf_complex_double* const d_lA[], getrf_int_t ldda, getrf_int_t* ipiv,
                              getrf_int_t* info) GETRF_SYMBOL(getrf_zgetrf_mgpu);

/* As getrf_Xgetrf, but A = L U with no exchange of rows, which is stable only for matrices such as diagonally dominant
 * ones. After a zero pivot the factors are of no use. */
getrf_int_t getrf_sgetrf_nopiv(getrf_int_t m, getrf_int_t n, float* A, getrf_int_t lda, getrf_int_t* info)
    GETRF_SYMBOL(getrf_sgetrf_nopiv);
getrf_int_t getrf_dgetrf_nopiv(getrf_int_t m, getrf_int_t n, double* A, getrf_int_t lda, getrf_int_t* info)
    GETRF_SYMBOL(getrf_dgetrf_nopiv);
getrf_int_t getrf_cgetrf_nopiv(getrf_int_t m, getrf_int_t n, getrf_complex_float* A, getrf_int_t lda, getrf_int_t* info)
    GETRF_SYMBOL(getrf_cgetrf_nopiv);
getrf_int_t getrf_zgetrf_nopiv(getrf_int_t m, getrf_int_t n, getrf_complex_double* A, getrf_int_t lda,
                               getrf_int_t* info) GETRF_SYMBOL(getrf_zgetrf_nopiv);

/* As getrf_Xgetrf_nopiv for a matrix in device memory, on the device that owns dA. */
getrf_int_t getrf_sgetrf_nopiv_gpu(getrf_int_t m, getrf_int_t n, float* dA, getrf_int_t ldda, getrf_int_t* info)
    GETRF_SYMBOL(getrf_sgetrf_nopiv_gpu);
getrf_int_t getrf_dgetrf_nopiv_gpu(getrf_int_t m, getrf_int_t n, double* dA, getrf_int_t ldda, getrf_int_t* info)
    GETRF_SYMBOL(getrf_dgetrf_nopiv_gpu);
getrf_int_t getrf_cgetrf_nopiv_gpu(getrf_int_t m, getrf_int_t n, getrf_complex_float* dA, getrf_int_t ldda,
                                   getrf_int_t* info) GETRF_SYMBOL(getrf_cgetrf_nopiv_gpu);
getrf_int_t getrf_zgetrf_nopiv_gpu(getrf_int_t m, getrf_int_t n, getrf_complex_double* dA, getrf_int_t ldda,
                                   getrf_int_t* info) GETRF_SYMBOL(getrf_zgetrf_nopiv_gpu);

/* A block width that suits getrf_Xgetrf_mgpu on an m x n matrix. Always 1 or more. */
getrf_int_t getrf_get_sgetrf_nb(getrf_int_t m, getrf_int_t n) GETRF_SYMBOL(getrf_get_sgetrf_nb);
getrf_int_t getrf_get_dgetrf_nb(getrf_int_t m, getrf_int_t n) GETRF_SYMBOL(getrf_get_dgetrf_nb);
getrf_int_t getrf_get_cgetrf_nb(getrf_int_t m, getrf_int_t n) GETRF_SYMBOL(getrf_get_cgetrf_nb);
getrf_int_t getrf_get_zgetrf_nb(getrf_int_t m, getrf_int_t n) GETRF_SYMBOL(getrf_get_zgetrf_nb);

#ifdef __cplusplus
}
#endif

#endif
