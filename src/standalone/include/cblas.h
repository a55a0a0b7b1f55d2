/* Declares the stand-ins of src/lapack/blas.cpp, for a build on a machine that has no BLAS (GETRF_BLAS=Borrowed). */
#pragma once

enum CBLAS_ORDER { CblasColMajor = 102 };
enum CBLAS_TRANSPOSE { CblasNoTrans = 111, CblasTrans, CblasConjTrans };
enum CBLAS_UPLO { CblasUpper = 121, CblasLower };
enum CBLAS_DIAG { CblasNonUnit = 131, CblasUnit };
enum CBLAS_SIDE { CblasLeft = 141 };

#define DECLARE_ROUTINES(x, Scalar, Real, asum_name)                                                                   \
  extern "C" Real asum_name(int n, const void* a, int stride);                                                         \
  extern "C" void cblas_##x##gemm(int order, int op_a, int op_b, int m, int n, int k, Scalar alpha, const void* a,     \
                                  int lda, const void* b, int ldb, Scalar beta, void* c, int ldc);                     \
  extern "C" void cblas_##x##trsm(int order, int side, int triangle, int op, int diagonal, int m, int n, Scalar alpha, \
                                  const void* a, int lda, void* b, int ldb);                                           \
  extern "C" void cblas_##x##trsv(int order, int triangle, int op, int diagonal, int n, const void* a, int lda,        \
                                  void* b, int stride);

DECLARE_ROUTINES(s, float, float, cblas_sasum)
DECLARE_ROUTINES(d, double, double, cblas_dasum)
DECLARE_ROUTINES(c, const void*, float, cblas_scasum)
DECLARE_ROUTINES(z, const void*, double, cblas_dzasum)
#undef DECLARE_ROUTINES
