/* Names no symbol of libgetrf_scalapack, like a program that calls only pdgesvx. The linker must keep it even so. */
#include <stddef.h>

/* A weak reference brings in no library. ScaLAPACK itself has no such symbol. */
extern const char* getrf_scalapack_last_error(void) __attribute__((weak));

int main(void) { return getrf_scalapack_last_error == NULL; }
