/* MAGMA's names for the BLAS and LAPACK routines that programs use to make and check an LU factorization. They are
 * those of the libraries that the program links, whose integers must be magma_int_t. */
#ifndef GETRF_MAGMA_LAPACK_H
#define GETRF_MAGMA_LAPACK_H

#include "magma_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GETRF_MAGMA_F77(Result, library, name, ...) Result library##f77_##name(__VA_ARGS__) __asm__(#name "_");

/* Int and Text stand for arguments that are only read. R is T's real type. */
#define GETRF_MAGMA_F77_ROUTINES(X, T, R, Int, Text)                                                                 \
  GETRF_MAGMA_F77(void, blas, X##copy, Int n, const T* x, Int incx, T* y, Int incy)                                  \
  GETRF_MAGMA_F77(void, blas, X##axpy, Int n, const T* alpha, const T* x, Int incx, T* y, Int incy)                  \
  GETRF_MAGMA_F77(void, blas, X##gemv, Text trans, Int m, Int n, const T* alpha, const T* A, Int lda, const T* x,    \
                  Int incx, const T* beta, T* y, Int incy)                                                           \
  GETRF_MAGMA_F77(void, blas, X##gemm, Text transa, Text transb, Int m, Int n, Int k, const T* alpha, const T* A,    \
                  Int lda, const T* B, Int ldb, const T* beta, T* C, Int ldc)                                        \
  GETRF_MAGMA_F77(void, lapack, X##larnv, Int distribution, magma_int_t* seed, Int n, T* x)                          \
  GETRF_MAGMA_F77(void, lapack, X##lacpy, Text part, Int m, Int n, const T* A, Int lda, T* B, Int ldb)               \
  GETRF_MAGMA_F77(void, lapack, X##laset, Text part, Int m, Int n, const T* off_diagonal, const T* diagonal, T* A,   \
                  Int lda)                                                                                           \
  GETRF_MAGMA_F77(void, lapack, X##laswp, Int n, T* A, Int lda, Int first, Int last, Int ipiv, Int step)             \
  GETRF_MAGMA_F77(R, lapack, X##lange, Text norm, Int m, Int n, const T* A, Int lda, R* work)                        \
  GETRF_MAGMA_F77(void, lapack, X##getrf, Int m, Int n, T* A, Int lda, magma_int_t* ipiv, magma_int_t* info)         \
  GETRF_MAGMA_F77(void, lapack, X##getrs, Text trans, Int n, Int nrhs, const T* A, Int lda, Int ipiv, T* B, Int ldb, \
                  magma_int_t* info)                                                                                 \
  GETRF_MAGMA_F77(void, lapack, X##gesv, Int n, Int nrhs, T* A, Int lda, magma_int_t* ipiv, T* B, Int ldb,           \
                  magma_int_t* info)                                                                                 \
  GETRF_MAGMA_F77(void, lapack, X##getri, Int n, T* A, Int lda, Int ipiv, T* work, Int lwork, magma_int_t* info)

GETRF_MAGMA_F77_ROUTINES(s, float, float, const magma_int_t*, const char*)
GETRF_MAGMA_F77_ROUTINES(d, double, double, const magma_int_t*, const char*)
GETRF_MAGMA_F77_ROUTINES(c, magmaFloatComplex, float, const magma_int_t*, const char*)
GETRF_MAGMA_F77_ROUTINES(z, magmaDoubleComplex, double, const magma_int_t*, const char*)
GETRF_MAGMA_F77(float, lapack, slamch, const char* what)
GETRF_MAGMA_F77(double, lapack, dlamch, const char* what)

#ifdef __cplusplus
}
#endif

#endif
