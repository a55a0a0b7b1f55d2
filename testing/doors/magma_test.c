/* A program written to MAGMA, with no word of libgetrf. It is compiled as C and as C++, and needs MAGMA_NUM_GPUS=3 and
 * three devices. */
#include <float.h>
#include <magma_lapack.h>
#include <magma_v2.h>
#include <math.h>
#include <string.h>

#include "expect.h"

static const magma_int_t n = 601, one = 1;

/* A call that returns nothing leaves its failure for the next routine. */
static magma_int_t kept_failure(void) {
  magma_int_t info = 0;
  return magma_sgetrf_gpu(0, 0, NULL, 1, NULL, &info);
}
static int is_clear(void) { return kept_failure() == MAGMA_SUCCESS; }
static int has_failed(const char* cause) {
  return kept_failure() == MAGMA_ERR && strstr(magma_strerror(MAGMA_ERR), cause) != NULL;
}

#define NAME(prefix, rest) prefix##s##rest
#define T float
#define R float
#define MAKE MAGMA_S_MAKE
#define EPSILON FLT_EPSILON
#include "magma_precision.inc"

#define NAME(prefix, rest) prefix##d##rest
#define T double
#define R double
#define MAKE MAGMA_D_MAKE
#define EPSILON DBL_EPSILON
#define MIXED magma_dsgesv_gpu, magma_dsgesv_iteref_gpu, magma_dhgesv_iteref_gpu
#define SINGLE float
#include "magma_precision.inc"

#define NAME(prefix, rest) prefix##c##rest
#define T magmaFloatComplex
#define R float
#define MAKE MAGMA_C_MAKE
#define EPSILON FLT_EPSILON
#include "magma_precision.inc"

#define NAME(prefix, rest) prefix##z##rest
#define T magmaDoubleComplex
#define R double
#define MAKE MAGMA_Z_MAKE
#define EPSILON DBL_EPSILON
#define MIXED magma_zcgesv_gpu
#define SINGLE magmaFloatComplex
#include "magma_precision.inc"

static void test_arithmetic(void) {
  const magmaDoubleComplex a = MAGMA_Z_MAKE(3e200, 4e200), b = MAGMA_Z_MAKE(1, -2);
  EXPECT(MAGMA_Z_ABS(MAGMA_Z_SUB(MAGMA_Z_DIV(MAGMA_Z_MUL(a, b), a), b)) < 1e-14);
  EXPECT(MAGMA_Z_IMAG(MAGMA_Z_ADD(MAGMA_Z_CONJ(b), MAGMA_Z_ONE)) == 2);
  EXPECT(MAGMA_C_REAL(MAGMA_C_MUL(MAGMA_C_MAKE(0, 1), MAGMA_C_MAKE(0, 1))) == MAGMA_S_NEG_ONE);
  EXPECT(magma_roundup(33, 32) == 64 && magma_roundup(32, 32) == 32 && magma_roundup(0, 32) == 0);
}

static void test_failures(magma_queue_t queue) {
  double A[4] = {1, 1, 1, 1};
  magma_int_t ipiv[2], info = 0;
  magmaDouble_ptr dA = NULL;
  EXPECT(magma_dgetrf(2, 2, A, 2, ipiv, &info) == 2 && info == 2);
  EXPECT(magma_dgetrf(2, 2, A, 1, ipiv, &info) == -4 && strstr(magma_strerror(info), "argument") != NULL);
  EXPECT(magma_dmalloc(&dA, SIZE_MAX / 4) == MAGMA_ERR_DEVICE_ALLOC && dA == NULL);
  EXPECT(magma_free(A) == MAGMA_ERR_INVALID_PTR);

  /* A copy returns nothing, so the next routine reports its failure, once. */
  EXPECT(magma_dmalloc(&dA, 4) == MAGMA_SUCCESS);
  magma_dsetmatrix(2, 2, A, 1, dA, 2, queue);
  EXPECT(magma_dgetrf_gpu(2, 2, dA, 2, ipiv, &info) == MAGMA_ERR && strstr(magma_strerror(info), "argument 5") != NULL);
  magma_dsetmatrix(2, 1, A, 2, dA, 2, queue);
  EXPECT(magma_dgetrf_gpu(2, 1, dA, 2, ipiv, &info) == 0 && magma_free(dA) == MAGMA_SUCCESS);
}

int main(void) {
  EXPECT(magma_init() == MAGMA_SUCCESS);
  magma_print_environment();
  const double start = magma_wtime();
  magma_device_t devices[MagmaMaxGPUs], current = -1;
  magma_queue_t queues[MagmaMaxGPUs];
  magma_int_t count = 0;
  magma_getdevices(devices, MagmaMaxGPUs, &count);
  EXPECT(magma_num_gpus() == 3 && count >= 3);
  for (magma_int_t i = 0; i < count; ++i) {
    magma_queue_create(devices[i], &queues[i]);
    magma_getdevice(&current);
    EXPECT(magma_queue_get_device(queues[i]) == i && current == i);
  }
  magma_setdevice(0);

  test_sroutines(queues);
  test_droutines(queues);
  test_croutines(queues);
  test_zroutines(queues);
  test_arithmetic();
  test_failures(queues[0]);

  EXPECT(magma_sync_wtime(queues[0]) > start);
  for (magma_int_t i = 0; i < count; ++i) magma_queue_destroy(queues[i]);
  EXPECT(magma_finalize() == MAGMA_SUCCESS);
  return EXIT_SUCCESS;
}
