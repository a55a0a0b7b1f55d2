/* BLAS libraries of both integer widths have the same symbols, so only a call can tell them apart. */
#pragma once

#include <stdint.h>

/* Fortran takes its integers by address, so this can be called before their width is known. */
extern double fortran_dasum(const int64_t* n, const double* x, const int64_t* stride) __asm__("dasum_");

static inline int integer_bits_of(__typeof__(fortran_dasum)* dasum) {
  /* The low 32 bits of n say 1; all 64 are negative, which means no elements. */
  const int64_t n = 1 - ((int64_t)1 << 32);
  const int64_t stride = 1;
  const double one = 1;
  return dasum(&n, &one, &stride) == one ? 32 : 64;
}

static inline int blas_integer_bits(void) { return integer_bits_of(fortran_dasum); }
