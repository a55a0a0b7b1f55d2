/* The routines that libgetrf borrows, under the names that it looks for first. Every getrf2 fails. */
#include <stdint.h>

#define DEFINE(x, asum, Real)                                                                                 \
  void scipy_##x##getrf2_64_(void* m, void* n, void* a, void* lda, void* ipiv, int64_t* info) { *info = -1; } \
  Real scipy_##asum##_64_(const int64_t* n) { return *n > 0; }                                                \
  void scipy_##x##gemm_64_(void) {}                                                                           \
  void scipy_##x##trsm_64_(void) {}                                                                           \
  void scipy_##x##trsv_64_(void) {}

DEFINE(s, sasum, float)
DEFINE(d, dasum, double)
DEFINE(c, scasum, float)
DEFINE(z, dzasum, double)
