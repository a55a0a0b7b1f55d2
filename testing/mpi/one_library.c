/* libgetrf_scalapack works through the program's own libgetrf: a handle reaches it, and the last error is shared. */
#include <getrf/getrf.h>
#include <getrf/scalapack.h>
#include <mpi.h>
#include <string.h>

#include "../doors/expect.h"

void Cblacs_get(getrf_int_t context, getrf_int_t what, getrf_int_t* value);
void Cblacs_gridinit(getrf_int_t* context, const char* order, getrf_int_t rows, getrf_int_t columns);
void Cblacs_gridexit(getrf_int_t context);

int main(int argc, char** argv) {
  int ranks = 0;
  getrf_int_t context = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "R", 1, ranks);
  const getrf_int_t desca[9] = {1, context, 1, 1, 1, 1, 0, 0, 1};
  const getrf_int_t missing_device = 99;
  getrf_int_t ipiv[2];
  double a = 2;

  getrf_handle_t handle = NULL;
  EXPECT(getrf_create(&handle) == 0 && getrf_use(handle) == 0);
  EXPECT(getrf_set_backend(handle, GETRF_BACKEND_HOST) == 0 && getrf_set_devices(handle, 1, &missing_device) == 0);
  EXPECT(getrf_pdgetrf(1, 1, &a, 1, 1, desca, ipiv, NULL) == GETRF_ERROR_SETTING);
  EXPECT(strstr(getrf_last_error(), "rank 0: GETRF_DEVICES names device 99") != NULL);
  EXPECT(getrf_destroy(handle) == 0);
  EXPECT(getrf_pdgetrf(1, 1, &a, 1, 1, desca, ipiv, NULL) == 0);

  Cblacs_gridexit(context);
  MPI_Finalize();
  return 0;
}
