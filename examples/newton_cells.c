/* One backward Euler step of Robertson's stiff reactions in many cells. Each Newton iteration is one batch. A real
 * program would form the systems on the device; this one copies them there, so that it needs no CUDA compiler. */
#include <getrf/getrf.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "require.h"

enum { n = 3, cells = 10000, most_iterations = 30 };

/* For a step of h from (1, 0, 0): the residual r = y - (1, 0, 0) - h f(y), and its Jacobian J by columns. */
static void linearize(double h, const double y[n], double J[n][n], double r[n]) {
  const double slow = 0.04 * h, medium = 1e4 * h, fast = 3e7 * h;
  const double first = medium * y[1] * y[2] - slow * y[0], third = fast * y[1] * y[1];
  const double d_first[n] = {-slow, medium * y[2], medium * y[1]}, d_third[n] = {0, 2 * fast * y[1], 0};
  r[0] = y[0] - 1 - first;
  r[1] = y[1] + first + third;
  r[2] = y[2] - third;
  for (int j = 0; j < n; ++j) {
    J[j][0] = (j == 0) - d_first[j];
    J[j][1] = (j == 1) + d_first[j] + d_third[j];
    J[j][2] = (j == 2) - d_third[j];
  }
}

int main(void) {
  static double y[cells][n], J[cells][n][n], r[cells][n];
  static getrf_int_t info[cells];
  for (int cell = 0; cell < cells; ++cell) y[cell][0] = 1;

  void *dJ = NULL, *dr = NULL, *d_ipiv = NULL, *d_info = NULL;
  require(getrf_malloc_device(0, sizeof J, &dJ));
  require(getrf_malloc_device(0, sizeof r, &dr));
  require(getrf_malloc_device(0, n * sizeof info, &d_ipiv));
  require(getrf_malloc_device(0, sizeof info, &d_info));

  int iterations = 0, unconverged = cells;
  for (; unconverged > 0 && iterations < most_iterations; ++iterations) {
    for (int cell = 0; cell < cells; ++cell) linearize(1e-4 * (1 + cell), y[cell], J[cell], r[cell]);
    require(getrf_set_matrix(n * n, cells, sizeof(double), J, n * n, dJ, n * n));
    require(getrf_set_matrix(n, cells, sizeof(double), r, n, dr, n));

    /* r = inv(J) r in every cell. The copies that follow wait for it. */
    require(getrf_dgesv_strided(NULL, n, 1, dJ, n, (int64_t)n * n, d_ipiv, dr, n, n, d_info, cells));

    require(getrf_get_matrix(n, cells, sizeof(double), dr, n, r, n));
    require(getrf_get_matrix(1, cells, sizeof info[0], d_info, 1, info, 1));
    unconverged = 0;
    for (int cell = 0; cell < cells; ++cell) {
      require(info[cell]);
      for (int i = 0; i < n; ++i) y[cell][i] -= r[cell][i];
      unconverged += !(fabs(r[cell][0]) + fabs(r[cell][1]) + fabs(r[cell][2]) < 1e-12);
    }
  }
  require(getrf_free_device(dJ));
  require(getrf_free_device(dr));
  require(getrf_free_device(d_ipiv));
  require(getrf_free_device(d_info));

  const double* last = y[cells - 1];
  printf("%d iterations; the last cell has (%.4f, %.3e, %.4f)\n", iterations, last[0], last[1], last[2]);
  /* The reactions keep the total. */
  return unconverged == 0 && last[2] > 0 && fabs(last[0] + last[1] + last[2] - 1) < 1e-12 ? EXIT_SUCCESS : EXIT_FAILURE;
}
