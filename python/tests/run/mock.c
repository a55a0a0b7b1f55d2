/* With -DSTATUS=n, a stand-in for cuSOLVER, cuBLAS or LAPACK: each routine keeps its arguments and returns n.
 * Without, a module that calls them: via_NAME calls NAME. Every argument of these routines travels as a long does. */
#include <string.h>

#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k

#ifdef STATUS

static long latest[11];

const long* latest_arguments(void) { return latest; }

#define ROUTINE(name)                   \
  int name(PARAMETERS) {                \
    const long all[] = {ARGUMENTS};     \
    memcpy(latest, all, sizeof latest); \
    return STATUS;                      \
  }
#define GET_STREAM(name)                  \
  int name(void* handle, void** stream) { \
    *stream = NULL;                       \
    return handle == NULL;                \
  }

#else

#define ROUTINE(name)   \
  int name(PARAMETERS); \
  int via_##name(PARAMETERS) { return name(ARGUMENTS); }
#define GET_STREAM(name)

#endif

#define FOUR_PRECISIONS(define, prefix, suffix) \
  define(prefix##S##suffix) define(prefix##D##suffix) define(prefix##C##suffix) define(prefix##Z##suffix)

#ifdef CUSOLVER
GET_STREAM(cusolverDnGetStream)
FOUR_PRECISIONS(ROUTINE, cusolverDn, getrf)
FOUR_PRECISIONS(ROUTINE, cusolverDn, getrs)
#endif
#ifdef CUBLAS
GET_STREAM(cublasGetStream_v2)
FOUR_PRECISIONS(ROUTINE, cublas, getrfBatched)
FOUR_PRECISIONS(ROUTINE, cublas, getrsBatched)
FOUR_PRECISIONS(ROUTINE, cublas, getriBatched)
#endif
#ifdef LAPACK
ROUTINE(dgetrf_)
#endif
