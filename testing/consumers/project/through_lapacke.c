/* Reaches LU only through LAPACKE, and so names no symbol of libgetrf_lapack. */
#ifdef GETRF_ILP64
#define LAPACK_ILP64
#endif
#include <lapacke.h>

int main(void) {
  double a[] = {1, 2, 3, 4};
  lapack_int ipiv[2];
  return LAPACKE_dgetrf(LAPACK_COL_MAJOR, 2, 2, a, 2, ipiv) != 0 || ipiv[0] != 2 || a[1] != 0.5 || a[3] != 1;
}
