#ifndef TESTING_DOORS_LAPACK_FACTORS_H
#define TESTING_DOORS_LAPACK_FACTORS_H

#include <getrf/types.h>
#include <math.h>

#include "expect.h"

typedef void Getrf(const getrf_int_t* m, const getrf_int_t* n, double* a, const getrf_int_t* lda, getrf_int_t* ipiv,
                   getrf_int_t* info);

/* Factors a matrix that is tall enough for threads, and returns info. That must be 0, with P A x = L U x for x all
 * ones, or negative, with NaN in A. Allocates nothing. */
static inline getrf_int_t factor_and_check(Getrf* getrf) {
  enum { rows = 2000, columns = 200 };
  static double a[columns][rows];
  double ax[rows] = {0}, ux[columns] = {0};
  unsigned state = 1;
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) ax[i] += a[j][i] = (state = state * 1664525 + 1013904223) / 4294967296.0 - 0.5;
  }
  const getrf_int_t m = rows, n = columns;
  getrf_int_t ipiv[columns], info = -99;
  getrf(&m, &n, a[0], &m, ipiv, &info);
  if (info != 0) {
    EXPECT(info < 0 && isnan(a[0][0]));
    return info;
  }
  for (int j = 0; j < columns; ++j) {
    EXPECT(ipiv[j] > j && ipiv[j] <= rows);
    const double pivot_row = ax[ipiv[j] - 1];
    ax[ipiv[j] - 1] = ax[j];
    ax[j] = pivot_row;
    for (int i = 0; i <= j; ++i) ux[i] += a[j][i];
  }
  for (int j = 0; j < columns; ++j) {
    for (int i = j; i < rows; ++i) ax[i] -= (i == j ? 1 : a[j][i]) * ux[j];
  }
  for (int i = 0; i < rows; ++i) EXPECT(fabs(ax[i]) < 1e-10);
  return 0;
}

#endif
