/* A program written to MAGMA's older interface. It is compiled as C and as C++, and needs two devices. */
#include <magma.h>

#include "expect.h"

static void test_copies(magma_queue_t queue) {
  const double A[4] = {1, 2, 3, 4}, b[2] = {9, 14};
  double x[4] = {0}, *dA = NULL, *dB = NULL;
  magma_int_t ipiv[2], info = -1;
  EXPECT(magma_dmalloc(&dA, 4) == MAGMA_SUCCESS && magma_dmalloc(&dB, 2) == MAGMA_SUCCESS);
  magma_dsetmatrix(2, 2, A, 2, dA, 2);
  magma_setvector(2, sizeof(double), b, 1, dB, 1);
  EXPECT(magma_dgesv_gpu(2, 1, dA, 2, ipiv, dB, 2, &info) == 0);
  magma_dgetvector(2, dB, 1, x, 1);
  EXPECT(x[0] == 3 && x[1] == 2);

  magma_dsetmatrix_async(2, 2, A, 2, dA, 2, queue);
  magma_dgemv(MagmaNoTrans, 2, 1, 2, dA, 2, dA + 2, 1, -1, dB, 1);
  magma_dgetvector(2, dB, 1, x, 1);
  EXPECT(x[0] == 3 && x[1] == 10);
  magma_getmatrix_async(2, 2, sizeof(double), dA, 2, x, 2, queue);
  magma_device_sync();
  EXPECT(x[0] == 1 && x[3] == 4);
  EXPECT(magma_free(dA) == MAGMA_SUCCESS && magma_free(dB) == MAGMA_SUCCESS);
}

static void test_block_cyclic_copies(void) {
  magmaFloatComplex A[6], back[6], *parts[2];
  for (int i = 0; i < 6; ++i) A[i] = MAGMA_C_MAKE(i, 1);
  for (magma_device_t device = 1; device >= 0; --device) {
    magma_setdevice(device);
    EXPECT(magma_cmalloc(&parts[device], 4) == MAGMA_SUCCESS);
  }
  magma_csetmatrix_1D_col_bcyclic(2, 3, A, 2, parts, 2, 2, 1);
  magma_cgetmatrix(2, 2, parts[0], 2, back, 2);
  EXPECT(MAGMA_C_REAL(back[1]) == 1 && MAGMA_C_REAL(back[2]) == 4);
  magma_cgetmatrix_1D_col_bcyclic(2, 3, parts, 2, back, 2, 2, 1);
  EXPECT(MAGMA_C_REAL(back[2]) == 2 && MAGMA_C_IMAG(MAGMA_C_CNJG(back[5])) == -1);
  EXPECT(magma_free(parts[0]) == MAGMA_SUCCESS && magma_free(parts[1]) == MAGMA_SUCCESS);
}

int main(void) {
  magma_queue_t queue = NULL;
  EXPECT(magma_init() == MAGMA_SUCCESS);
  magma_setdevice(1);
  magma_queue_create(&queue);
  EXPECT(magma_queue_get_device(queue) == 1);
  test_copies(queue);
  magma_queue_destroy(queue);
  test_block_cyclic_copies();
  EXPECT(magma_finalize() == MAGMA_SUCCESS);
  return EXIT_SUCCESS;
}
