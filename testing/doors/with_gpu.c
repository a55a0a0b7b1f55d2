/* Usage: with_gpu PROGRAM [ARGUMENT...]
 * Runs the program if there is a GPU, and else tells ctest to show the test as skipped, or as failed under
 * GETRF_REQUIRE_GPU=1. */
#define _POSIX_C_SOURCE 200809L
#include <getrf/getrf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../support/require_gpu.h"

int main(int argc, char** argv) {
  if (argc < 2) return EXIT_FAILURE;
  if (getrf_get_backend() == GETRF_BACKEND_HOST) {
    if (!gpu_is_required()) return GETRF_SKIP_STATUS;
    fputs(GETRF_NO_GPU_FAILURE "\n", stderr);
    return EXIT_FAILURE;
  }
  execv(argv[1], argv + 1);
  perror(argv[1]);
  return EXIT_FAILURE;
}
