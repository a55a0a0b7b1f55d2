/* Preloaded, this makes the machine look as if it had no cuBLAS. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

void* dlopen(const char* file, int mode) {
  void* (*const next)(const char*, int) = dlsym(RTLD_NEXT, "dlopen");
  return next(file != NULL && strstr(file, "libcublas") != NULL ? "/no/such/cublas" : file, mode);
}
