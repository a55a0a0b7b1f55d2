// The routines that only the interposer calls. They are no part of the API.
#pragma once

#include <getrf/types.h>

extern "C" {

// LAPACK's routines, with their arguments in its order. Of its work arrays only gesvx's one result is left.
// NOLINTBEGIN(bugprone-macro-parentheses): T and R are types
#define GETRF_DECLARE(x, T, R)                                                                                        \
  getrf_int_t getrf_private_##x##geequ(getrf_int_t m, getrf_int_t n, const T* A, getrf_int_t lda, R* r, R* c,         \
                                       R* rowcnd, R* colcnd, R* amax, getrf_int_t* info)                              \
      GETRF_SYMBOL(getrf_private_##x##geequ);                                                                         \
  getrf_int_t getrf_private_##x##gerfs(char trans, getrf_int_t n, getrf_int_t nrhs, const T* A, getrf_int_t lda,      \
                                       const T* AF, getrf_int_t ldaf, const getrf_int_t* ipiv, const T* B,            \
                                       getrf_int_t ldb, T* X, getrf_int_t ldx, R* ferr, R* berr, getrf_int_t* info)   \
      GETRF_SYMBOL(getrf_private_##x##gerfs);                                                                         \
  getrf_int_t getrf_private_##x##gesvx(char fact, char trans, getrf_int_t n, getrf_int_t nrhs, T* A, getrf_int_t lda, \
                                       T* AF, getrf_int_t ldaf, getrf_int_t* ipiv, char* equed, R* r, R* c, T* B,     \
                                       getrf_int_t ldb, T* X, getrf_int_t ldx, R* rcond, R* ferr, R* berr, R* rpvgrw, \
                                       getrf_int_t* info) GETRF_SYMBOL(getrf_private_##x##gesvx);
// NOLINTEND(bugprone-macro-parentheses)

GETRF_DECLARE(s, float, float)
GETRF_DECLARE(d, double, double)
GETRF_DECLARE(c, getrf_complex_float, float)
GETRF_DECLARE(z, getrf_complex_double, double)
#undef GETRF_DECLARE
}
