/* Runs with a BLAS and LAPACK of the other integer width preloaded, which must serve as well. With OTHER_BITS the
 * program has only a BLAS of that width, and a call must name the mismatch and leave the matrix alone. */
#include <getrf/getrf.h>
#include <string.h>

#include "expect.h"

enum { n = 300 }; /* enough to need the BLAS */

#ifdef OTHER_BITS
double dasum_(const int64_t* count, const double* x, const void* stride) {
  (void)stride;
  return (OTHER_BITS == 32 ? (int32_t)*count : *count) > 0 ? *x : 0;
}
#endif

int main(void) {
  static double a[n * n], b[n];
  getrf_int_t ipiv[n], info = 0;
  for (int i = 0; i < n * n; ++i) a[i] = i % n == (i / n + 7) % n ? 2 * n : 1;
  for (int i = 0; i < n; ++i) b[i] = 3 * n - 1;
  getrf_dgesv(n, 1, a, n, ipiv, b, n, &info);
#ifdef OTHER_BITS
  EXPECT(info == GETRF_ERROR_INTEGER_WIDTH && a[0] == 1 && b[0] == 3 * n - 1);
  EXPECT(strstr(getrf_last_error(), "32-bit") != NULL && strstr(getrf_last_error(), "64-bit") != NULL);
#else
  EXPECT(info == 0 && ipiv[0] == 8 && ipiv[1] == 9);
  for (int i = 0; i < n; ++i) EXPECT(b[i] > 1 - 1e-12 && b[i] < 1 + 1e-12);
#endif
  return EXIT_SUCCESS;
}
