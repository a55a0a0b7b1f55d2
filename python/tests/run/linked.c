/* Factors one matrix through cuBLAS. Of a static cuBLAS, the linker would take only what the shim does not define. */
#include <stdio.h>

int cublasGetStream_v2(void* handle, void** stream);
int cublasDgetrfBatched(void* handle, int n, double** a, int lda, int* ipiv, int* info, int count);

#ifdef STATIC_CUBLAS
int cublasGetStream_v2(void* handle, void** stream) { return *stream = NULL, handle == NULL; }
#endif

int main(void) {
  double a[] = {1, 2, 3, 4}, *members[] = {a};
  int ipiv[2], info;
  void* stream;
  const int status = cublasGetStream_v2(a, &stream) + cublasDgetrfBatched(a, 2, members, 2, ipiv, &info, 1);
  return printf("%d %g\n", status, a[1]) < 0;
}
