/* MAGMA's calls, batches too, follow the handle that the thread uses. The environment asks for a missing GPU. */
#include <getrf/getrf.h>
#include <magma_v2.h>

#include "expect.h"

int main(void) {
  magma_queue_t queue = NULL;
  getrf_handle_t handle = NULL;
  EXPECT(getrf_create(&handle) == 0 && getrf_set_backend(handle, GETRF_BACKEND_HOST) == 0 && getrf_use(handle) == 0);
  EXPECT(magma_init() == MAGMA_SUCCESS);
  magma_queue_create(0, &queue);

  double a[4] = {1, 2, 3, 4};
  magma_int_t ipiv[2] = {0, 0}, info = 9;
  double* const member = a;
  magma_int_t* const pivots = ipiv;
  EXPECT(magma_dgetrf_batched(2, 2, &member, 2, &pivots, &info, 1, queue) == 0);
  magma_queue_sync(queue);
  EXPECT(info == 0 && ipiv[0] == 2 && a[1] == 0.5 && a[3] == 1);

  magma_queue_destroy(queue);
  EXPECT(magma_finalize() == MAGMA_SUCCESS && getrf_destroy(handle) == 0);
  return EXIT_SUCCESS;
}
