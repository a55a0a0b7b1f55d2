/* Stands in for the libcuda.so.1 of a node whose GPUs are there but not ready, as when its fabric manager is down. */
#include <stddef.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

typedef void (*Function)(void);

static int not_ready(void) { return 802; }

EXPORTED int cuDriverGetVersion(int* version) {
  *version = 99000;
  return 0;
}

EXPORTED int cuInit(unsigned flags) {
  (void)flags;
  return not_ready();
}

EXPORTED int cuGetProcAddress_v2(const char* name, Function* function, int version, unsigned long long flags,
                                 int* found) {
  (void)version, (void)flags;
  *function = (Function)not_ready;
  if (strcmp(name, "cuDriverGetVersion") == 0) *function = (Function)cuDriverGetVersion;
  if (strcmp(name, "cuGetProcAddress") == 0) *function = (Function)cuGetProcAddress_v2;
  if (found != NULL) *found = 0;
  return 0;
}
