/* The modules and libraries that lapack_modules loads. A macro chooses one. */
#include <getrf/types.h>
#include <stddef.h>

#if defined(CALLER) /* like NumPy: it links a real LAPACK, and has an xerbla of its own */
typedef getrf_int_t Int;
void dgetrf_(const Int* m, const Int* n, double* a, const Int* lda, Int* ipiv, Int* info);

int blamed_argument = 0, calls = 0;

void xerbla_(const char* routine, const int* position, size_t length) {
  (void)routine, (void)length;
  blamed_argument = *position;
}

void module_getrf(const Int* m, const Int* n, double* a, const Int* lda, Int* ipiv, Int* info) {
  dgetrf_(m, n, a, lda, ipiv, info);
  ++calls; /* so that the call is no jump, which would hide the caller */
}

#elif defined(NEWER_RUNTIME) /* a libstdc++ with a function that the system's lacks */
int newer_runtime(void) { return 1; }

#elif defined(OTHER_BLAS) /* a BLAS that can be told by its answer */
double ddot_(const getrf_int_t* n) { return (double)*n + 42; }

#else /* like SciPy: it links those two */
int newer_runtime(void);
double ddot_(const getrf_int_t* n, const double* x, const getrf_int_t* x_stride, const double* y,
             const getrf_int_t* y_stride);

int has_own_libraries(void) {
  const getrf_int_t zero = 0;
  return newer_runtime() && ddot_(&zero, NULL, &zero, NULL, &zero) == 42;
}
#endif
