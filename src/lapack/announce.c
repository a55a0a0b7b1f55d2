/* Part of the shared libgetrf. A drop-in that was loaded earlier must now follow this library's handles. */
#include <stddef.h>

extern void getrf_lapack_notice_libgetrf(void) __attribute__((weak));

__attribute__((constructor)) static void announce(void) {
  if (getrf_lapack_notice_libgetrf != NULL) getrf_lapack_notice_libgetrf();
}
