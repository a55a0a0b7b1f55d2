/* Declares the stand-ins of src/lapack/blas.cpp, for a build on a machine that has no LAPACKE (GETRF_BLAS=Borrowed). */
#pragma once

using lapack_int = int;
enum { LAPACK_COL_MAJOR = 102 };

extern "C" {
int LAPACKE_sgetrf2_work(int layout, int m, int n, void* a, int lda, int* ipiv);
int LAPACKE_dgetrf2_work(int layout, int m, int n, void* a, int lda, int* ipiv);
int LAPACKE_cgetrf2_work(int layout, int m, int n, void* a, int lda, int* ipiv);
int LAPACKE_zgetrf2_work(int layout, int m, int n, void* a, int lda, int* ipiv);
}
