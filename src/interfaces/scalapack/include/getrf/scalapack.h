/* LU factorization of a ScaLAPACK matrix. Link libgetrf_scalapack, which also defines pXgetrf_, pXgetrs_ and pXgesv_ in
 * place of ScaLAPACK's. It works through libgetrf, with the settings of the environment or of the thread's handle. */
#ifndef GETRF_SCALAPACK_H
#define GETRF_SCALAPACK_H

#include <getrf/status.h>
#include <getrf/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* P sub(A) = L U for sub(A) = A(ia:ia+m-1, ja:ja+n-1). Every process of the grid calls it.
 *
 *   m, n    the size of sub(A)
 *   A       this process's part of the matrix, on the host for all or on a GPU for all; L and U overwrite sub(A)
 *   ia, ja  where sub(A) starts, counted from 1; each is the start of a block
 *   desca   the descriptor's 9 integers, with square blocks
 *   ipiv    LOCr(M_A) + MB_A integers on the host: local row i was exchanged with global row ipiv[i]
 *   info    may be null
 *
 * Returns info, the same on every process: 0; +i if U(i,i) is exactly zero; -i for bad argument i; -(600 + j) for bad
 * entry j of desca; or a getrf_status. Unlike pXgetrf_ it prints nothing, and returns a GPU's failure to the caller. */
getrf_int_t getrf_psgetrf(getrf_int_t m, getrf_int_t n, float* A, getrf_int_t ia, getrf_int_t ja,
                          const getrf_int_t* desca, getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_psgetrf);
getrf_int_t getrf_pdgetrf(getrf_int_t m, getrf_int_t n, double* A, getrf_int_t ia, getrf_int_t ja,
                          const getrf_int_t* desca, getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_pdgetrf);
getrf_int_t getrf_pcgetrf(getrf_int_t m, getrf_int_t n, getrf_complex_float* A, getrf_int_t ia, getrf_int_t ja,
                          const getrf_int_t* desca, getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_pcgetrf);
getrf_int_t getrf_pzgetrf(getrf_int_t m, getrf_int_t n, getrf_complex_double* A, getrf_int_t ia, getrf_int_t ja,
                          const getrf_int_t* desca, getrf_int_t* ipiv, getrf_int_t* info) GETRF_SYMBOL(getrf_pzgetrf);

/* The same as getrf_last_error. For this library's calls it names the first rank that failed, on every rank. */
const char* getrf_scalapack_last_error(void) GETRF_SYMBOL(getrf_scalapack_last_error);

#ifdef __cplusplus
}
#endif

#endif
