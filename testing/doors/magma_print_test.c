/* Prints matrices, for the test to match. */
#include <magma_v2.h>

#include "expect.h"

int main(void) {
  const double A[6] = {1, -2.5, 99, 0, 100.25, 99};
  const magmaFloatComplex row[2] = {MAGMA_C_MAKE(1, -2), MAGMA_C_ZERO};
  double* dA = NULL;
  magma_queue_t queue = NULL;
  EXPECT(magma_init() == MAGMA_SUCCESS && magma_dmalloc(&dA, 6) == MAGMA_SUCCESS);
  magma_queue_create(0, &queue);
  magma_dsetvector(6, A, 1, dA, 1, queue);
  magma_dprint_gpu(2, 2, dA, 3, queue);
  magma_cprint(1, 2, row, 1);
  magma_sprint_gpu(0, 0, NULL, 1, queue);
  EXPECT(fflush(stdout) == 0 && magma_finalize() == MAGMA_SUCCESS);

  magma_dprint_gpu(2, 2, dA, 1, queue);
  magma_queue_destroy(queue);
  EXPECT(magma_free(dA) == MAGMA_SUCCESS && magma_finalize() == MAGMA_ERR);
  return EXIT_SUCCESS;
}
