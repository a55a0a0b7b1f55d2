/* Bends a beam under a uniform load: u'''' = 1 on [0, 1], with u = u'' = 0 at both ends. Central differences make that
 * a band with two diagonals on each side. */
#include <getrf/getrf.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "require.h"

enum { n = 399, kl = 2, ku = 2, ldab = 2 * kl + ku + 1 };

int main(void) {
  static double AB[ldab * n], u[n];
  const double stencil[] = {1, -4, 6, -4, 1};
  const double h = 1.0 / (n + 1);

  /* Counting from 0, A(i, j) lies in row kl + ku + i - j of column j. The first kl rows are room for the factors. */
  for (int j = 0; j < n; ++j) {
    for (int i = j - ku; i <= j + kl; ++i) AB[kl + ku + i - j + j * ldab] = stencil[ku + i - j];
    u[j] = pow(h, 4);
  }
  /* u'' = 0 makes the point beyond each end minus the one inside it. */
  AB[kl + ku] = AB[kl + ku + (n - 1) * ldab] = 5;

  getrf_int_t ipiv[n];
  getrf_int_t info = 0;
  require(getrf_dgbsv(n, kl, ku, 1, AB, ldab, ipiv, u, n, &info));

  const double exact = 5.0 / 384;
  printf("deflection in the middle %.7f, exact %.7f\n", u[n / 2], exact);
  return fabs(u[n / 2] - exact) < 1e-6 ? EXIT_SUCCESS : EXIT_FAILURE;
}
