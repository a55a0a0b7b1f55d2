/* An object that keeps a square matrix's factors. Include <getrf/getrf.h>, which includes this file. */
#ifndef GETRF_FACTORS_H
#define GETRF_FACTORS_H

#include <getrf/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each matrix of these calls may be in host or device memory; scalars and vectors are in host memory. The calls block,
 * and follow the thread's active handle (getrf_use), except that an object stays where it was made. Any number of
 * threads may use one object at once, but getrf_Xfactors_refill and getrf_factors_destroy need it alone.
 *
 * Each call returns 0, -i for bad argument i, or a getrf_status. An object of another precision is a bad argument. A
 * call that needs the inverse returns +i if U(i,i) is zero, and then writes nothing. A matrix that is singular only to
 * working precision is no error: rcond tells of it. */
typedef struct getrf_factors* getrf_factors_t;

/* How the matrices of one call are stored, with the values of CBLAS and LAPACKE. By rows, a leading dimension is the
 * distance between rows. */
enum getrf_layout { GETRF_ROW_MAJOR = 101, GETRF_COLUMN_MAJOR = 102 };

/* Combine these with |. */
enum getrf_factors_option {
  /* Scales rows and columns by powers of two before factoring, if they are badly scaled. Results are still A's. */
  GETRF_EQUILIBRATE = 1,
  /* Keeps a copy of A, refines every solution against it, and can give error bounds. */
  GETRF_REFINE = 2,
  /* Factors a d or z matrix in single precision, and implies GETRF_REFINE. Where those factors do not give a result of
   * full accuracy, the object factors A again in its own precision. It changes nothing in s and c. */
  GETRF_LOWER_PRECISION = 4,
  /* The object may use A's memory in place of a copy, so that must be writable. That memory then holds unspecified
   * values, and is the object's until it is destroyed. The caller may still write a new matrix there, and then refill
   * the object from it. */
  GETRF_OVERWRITE = 8
};

/* Factors the n x n matrix A, and leaves it unchanged unless the options hold GETRF_OVERWRITE.
 *
 *   ngpu  with 1, a device matrix is factored on its device, and a host matrix where getrf_Xgetrf would factor it, but
 *         never out of core. With more, the factors are dealt out to logical devices 0..ngpu-1. The device matrices of
 *         all the object's calls must lie on its first device
 *
 * If U(i,i) is the first zero pivot, the result is +i and there is an object all the same. After a negative result
 * *factors is null. */
getrf_int_t getrf_sfactors_create(getrf_int_t ngpu, getrf_int_t layout, getrf_int_t n, const float* A, getrf_int_t lda,
                                  getrf_int_t options, getrf_factors_t* factors) GETRF_SYMBOL(getrf_sfactors_create);
getrf_int_t getrf_dfactors_create(getrf_int_t ngpu, getrf_int_t layout, getrf_int_t n, const double* A, getrf_int_t lda,
                                  getrf_int_t options, getrf_factors_t* factors) GETRF_SYMBOL(getrf_dfactors_create);
getrf_int_t getrf_cfactors_create(getrf_int_t ngpu, getrf_int_t layout, getrf_int_t n, const getrf_complex_float* A,
                                  getrf_int_t lda, getrf_int_t options, getrf_factors_t* factors)
    GETRF_SYMBOL(getrf_cfactors_create);
getrf_int_t getrf_zfactors_create(getrf_int_t ngpu, getrf_int_t layout, getrf_int_t n, const getrf_complex_double* A,
                                  getrf_int_t lda, getrf_int_t options, getrf_factors_t* factors)
    GETRF_SYMBOL(getrf_zfactors_create);

/* Makes an object from factors that were saved, and factors nothing. They may come from getrf_Xfactors_get,
 * getrf_Xgetrf or LAPACK. LU places the object as A does in getrf_Xfactors_create, and the result is as there.
 *
 *   R, C     the scale factors, which are powers of two, or null for ones
 *   A        the matrix that was factored, before any scaling, or null. Refinement, rcond and the pivot growth need it
 *   options  GETRF_EQUILIBRATE and GETRF_LOWER_PRECISION apply to refills. With GETRF_OVERWRITE and no A, the object
 * may use LU's memory */
getrf_int_t getrf_sfactors_restore(getrf_int_t ngpu, getrf_int_t layout, getrf_int_t n, const float* LU,
                                   getrf_int_t ldlu, const getrf_int_t* ipiv, const float* R, const float* C,
                                   const float* A, getrf_int_t lda, getrf_int_t options, getrf_factors_t* factors)
    GETRF_SYMBOL(getrf_sfactors_restore);
getrf_int_t getrf_dfactors_restore(getrf_int_t ngpu, getrf_int_t layout, getrf_int_t n, const double* LU,
                                   getrf_int_t ldlu, const getrf_int_t* ipiv, const double* R, const double* C,
                                   const double* A, getrf_int_t lda, getrf_int_t options, getrf_factors_t* factors)
    GETRF_SYMBOL(getrf_dfactors_restore);
getrf_int_t getrf_cfactors_restore(getrf_int_t ngpu, getrf_int_t layout, getrf_int_t n, const getrf_complex_float* LU,
                                   getrf_int_t ldlu, const getrf_int_t* ipiv, const float* R, const float* C,
                                   const getrf_complex_float* A, getrf_int_t lda, getrf_int_t options,
                                   getrf_factors_t* factors) GETRF_SYMBOL(getrf_cfactors_restore);
getrf_int_t getrf_zfactors_restore(getrf_int_t ngpu, getrf_int_t layout, getrf_int_t n, const getrf_complex_double* LU,
                                   getrf_int_t ldlu, const getrf_int_t* ipiv, const double* R, const double* C,
                                   const getrf_complex_double* A, getrf_int_t lda, getrf_int_t options,
                                   getrf_factors_t* factors) GETRF_SYMBOL(getrf_zfactors_restore);

/* Replaces the matrix by another of the same order, in the memory that the object has. After a negative result other
 * than an argument error, the object must be refilled before it is used. */
getrf_int_t getrf_sfactors_refill(getrf_factors_t factors, getrf_int_t layout, const float* A, getrf_int_t lda)
    GETRF_SYMBOL(getrf_sfactors_refill);
getrf_int_t getrf_dfactors_refill(getrf_factors_t factors, getrf_int_t layout, const double* A, getrf_int_t lda)
    GETRF_SYMBOL(getrf_dfactors_refill);
getrf_int_t getrf_cfactors_refill(getrf_factors_t factors, getrf_int_t layout, const getrf_complex_float* A,
                                  getrf_int_t lda) GETRF_SYMBOL(getrf_cfactors_refill);
getrf_int_t getrf_zfactors_refill(getrf_factors_t factors, getrf_int_t layout, const getrf_complex_double* A,
                                  getrf_int_t lda) GETRF_SYMBOL(getrf_zfactors_refill);

/* Frees the object; null is allowed. */
getrf_int_t getrf_factors_destroy(getrf_factors_t factors) GETRF_SYMBOL(getrf_factors_destroy);

/* Solves op(A) X = B. X overwrites the n x nrhs matrix B.
 *
 *   trans  'N', 'T' or 'C'
 *   ferr   null, or nrhs entries: for each column, an estimated bound of max |x - exact x| / max |x|
 *   berr   null, or nrhs entries: the least relative change of the entries of A and b that makes x exact
 *
 * ferr and berr are those of LAPACK's Xgesvx, and need GETRF_REFINE. */
getrf_int_t getrf_sfactors_solve(getrf_factors_t factors, getrf_int_t layout, char trans, getrf_int_t nrhs, float* B,
                                 getrf_int_t ldb, double* ferr, double* berr) GETRF_SYMBOL(getrf_sfactors_solve);
getrf_int_t getrf_dfactors_solve(getrf_factors_t factors, getrf_int_t layout, char trans, getrf_int_t nrhs, double* B,
                                 getrf_int_t ldb, double* ferr, double* berr) GETRF_SYMBOL(getrf_dfactors_solve);
getrf_int_t getrf_cfactors_solve(getrf_factors_t factors, getrf_int_t layout, char trans, getrf_int_t nrhs,
                                 getrf_complex_float* B, getrf_int_t ldb, double* ferr, double* berr)
    GETRF_SYMBOL(getrf_cfactors_solve);
getrf_int_t getrf_zfactors_solve(getrf_factors_t factors, getrf_int_t layout, char trans, getrf_int_t nrhs,
                                 getrf_complex_double* B, getrf_int_t ldb, double* ferr, double* berr)
    GETRF_SYMBOL(getrf_zfactors_solve);

/* Estimates the reciprocal condition number in the norm '1' or 'I', as getrf_Xgecon does. As in Xgesvx, it is that of
 * the equilibrated matrix, and 0 for a singular one. */
getrf_int_t getrf_factors_rcond(getrf_factors_t factors, char norm, double* rcond) GETRF_SYMBOL(getrf_factors_rcond);

/* Gives max |A(i,j)| / max |U(i,j)|, the reciprocal pivot growth of Xgesvx, or 1 if U is zero. Far below 1, it warns
 * that rcond and the solutions may be poor. */
getrf_int_t getrf_factors_reciprocal_pivot_growth(getrf_factors_t factors, double* reciprocal_growth)
    GETRF_SYMBOL(getrf_factors_reciprocal_pivot_growth);

/* Returns 1 while the factors are in a lower precision than A, and 0 if they never were or no longer are. */
getrf_int_t getrf_factors_in_lower_precision(getrf_factors_t factors) GETRF_SYMBOL(getrf_factors_in_lower_precision);

/* det(A) = sign exp(log_magnitude), where |sign| is 1. A singular matrix gives 0 and minus infinity. */
getrf_int_t getrf_sfactors_slogdet(getrf_factors_t factors, float* sign, double* log_magnitude)
    GETRF_SYMBOL(getrf_sfactors_slogdet);
getrf_int_t getrf_dfactors_slogdet(getrf_factors_t factors, double* sign, double* log_magnitude)
    GETRF_SYMBOL(getrf_dfactors_slogdet);
getrf_int_t getrf_cfactors_slogdet(getrf_factors_t factors, getrf_complex_float* sign, double* log_magnitude)
    GETRF_SYMBOL(getrf_cfactors_slogdet);
getrf_int_t getrf_zfactors_slogdet(getrf_factors_t factors, getrf_complex_double* sign, double* log_magnitude)
    GETRF_SYMBOL(getrf_zfactors_slogdet);

/* Stores inv(A) in the n x n matrix X. It is not refined. */
getrf_int_t getrf_sfactors_inverse(getrf_factors_t factors, getrf_int_t layout, float* X, getrf_int_t ldx)
    GETRF_SYMBOL(getrf_sfactors_inverse);
getrf_int_t getrf_dfactors_inverse(getrf_factors_t factors, getrf_int_t layout, double* X, getrf_int_t ldx)
    GETRF_SYMBOL(getrf_dfactors_inverse);
getrf_int_t getrf_cfactors_inverse(getrf_factors_t factors, getrf_int_t layout, getrf_complex_float* X, getrf_int_t ldx)
    GETRF_SYMBOL(getrf_cfactors_inverse);
getrf_int_t getrf_zfactors_inverse(getrf_factors_t factors, getrf_int_t layout, getrf_complex_double* X,
                                   getrf_int_t ldx) GETRF_SYMBOL(getrf_zfactors_inverse);

/* Copies out P diag(R) A diag(C) = L U, as getrf_Xgetrf stores it. R and C are the n scale factors of the rows and of
 * the columns, all 1 unless A was equilibrated. Each of LU, ipiv, R and C may be null. */
getrf_int_t getrf_sfactors_get(getrf_factors_t factors, getrf_int_t layout, float* LU, getrf_int_t ldlu,
                               getrf_int_t* ipiv, float* R, float* C) GETRF_SYMBOL(getrf_sfactors_get);
getrf_int_t getrf_dfactors_get(getrf_factors_t factors, getrf_int_t layout, double* LU, getrf_int_t ldlu,
                               getrf_int_t* ipiv, double* R, double* C) GETRF_SYMBOL(getrf_dfactors_get);
getrf_int_t getrf_cfactors_get(getrf_factors_t factors, getrf_int_t layout, getrf_complex_float* LU, getrf_int_t ldlu,
                               getrf_int_t* ipiv, float* R, float* C) GETRF_SYMBOL(getrf_cfactors_get);
getrf_int_t getrf_zfactors_get(getrf_factors_t factors, getrf_int_t layout, getrf_complex_double* LU, getrf_int_t ldlu,
                               getrf_int_t* ipiv, double* R, double* C) GETRF_SYMBOL(getrf_zfactors_get);

/* Overwrites the m x k matrix D with the Schur complement D - C inv(A) B. B is n x k, and C is m x n. */
getrf_int_t getrf_sfactors_schur(getrf_factors_t factors, getrf_int_t layout, getrf_int_t m, getrf_int_t k,
                                 const float* B, getrf_int_t ldb, const float* C, getrf_int_t ldc, float* D,
                                 getrf_int_t ldd) GETRF_SYMBOL(getrf_sfactors_schur);
getrf_int_t getrf_dfactors_schur(getrf_factors_t factors, getrf_int_t layout, getrf_int_t m, getrf_int_t k,
                                 const double* B, getrf_int_t ldb, const double* C, getrf_int_t ldc, double* D,
                                 getrf_int_t ldd) GETRF_SYMBOL(getrf_dfactors_schur);
getrf_int_t getrf_cfactors_schur(getrf_factors_t factors, getrf_int_t layout, getrf_int_t m, getrf_int_t k,
                                 const getrf_complex_float* B, getrf_int_t ldb, const getrf_complex_float* C,
                                 getrf_int_t ldc, getrf_complex_float* D, getrf_int_t ldd)
    GETRF_SYMBOL(getrf_cfactors_schur);
getrf_int_t getrf_zfactors_schur(getrf_factors_t factors, getrf_int_t layout, getrf_int_t m, getrf_int_t k,
                                 const getrf_complex_double* B, getrf_int_t ldb, const getrf_complex_double* C,
                                 getrf_int_t ldc, getrf_complex_double* D, getrf_int_t ldd)
    GETRF_SYMBOL(getrf_zfactors_schur);

#ifdef __cplusplus
}
#endif

#endif
