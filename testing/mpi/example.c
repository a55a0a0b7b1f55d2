/* Solves A x = b on two rows of processes, with the C call and pdgetrs. Run it on 2, 4, 6... ranks. */
#include <getrf/scalapack.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* ScaLAPACK installs no header. Its integers are int, or in a 64-bit build int64_t. */
typedef getrf_int_t Int;
void Cblacs_get(Int context, Int what, Int* value);
void Cblacs_gridinit(Int* context, const char* order, Int rows, Int columns);
void Cblacs_gridinfo(Int context, Int* rows, Int* columns, Int* row, Int* column);
void Cblacs_gridexit(Int context);
Int numroc_(const Int* n, const Int* nb, const Int* process, const Int* first_process, const Int* processes);
void pdgetrs_(const char* trans, const Int* n, const Int* nrhs, const double* a, const Int* ia, const Int* ja,
              const Int* desca, const Int* ipiv, double* b, const Int* ib, const Int* jb, const Int* descb, Int* info,
              size_t trans_length);

static const Int n = 1000, nb = 128, zero = 0, one = 1;

static Int global_index(Int local, Int process, Int processes) {
  return (local / nb * processes + process) * nb + local % nb;
}

/* The large entries lie on the antidiagonal, so rows have to be exchanged. */
static double entry(Int i, Int j) { return sin((double)(1 + i + 2 * j)) + (i + j == n - 1 ? (double)n : 0); }

int main(int argc, char** argv) {
  int ranks = 0;
  Int context = 0, p = 0, q = 0, row = 0, column = 0, info = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks % 2 != 0) {
    (void)fputs("The number of ranks must be even.\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "R", 2, ranks / 2);
  Cblacs_gridinfo(context, &p, &q, &row, &column);

  const Int rows = numroc_(&n, &nb, &row, &zero, &p);
  const Int columns = numroc_(&n, &nb, &column, &zero, &q);
  const Int desca[9] = {1, context, n, n, nb, nb, 0, 0, rows};
  const Int descb[9] = {1, context, n, 1, nb, nb, 0, 0, rows};
  double* a = calloc((size_t)rows * columns + 1, sizeof *a);
  double* b = calloc(rows, sizeof *b);
  Int* ipiv = calloc(rows + nb, sizeof *ipiv);
  if (a == NULL || b == NULL || ipiv == NULL) abort();
  for (Int i = 0; i < rows; ++i) {
    for (Int j = 0; j < columns; ++j) a[i + j * rows] = entry(global_index(i, row, p), global_index(j, column, q));
    for (Int j = 0; j < n; ++j) b[i] += entry(global_index(i, row, p), j); /* x is all ones */
  }

  if (getrf_pdgetrf(n, n, a, 1, 1, desca, ipiv, &info) < 0) (void)fprintf(stderr, "%s\n", getrf_scalapack_last_error());
  if (info == 0) pdgetrs_("N", &n, &one, a, &one, &one, desca, ipiv, b, &one, &one, descb, &info, 1);

  int right = 0; /* the first process column holds x */
  for (Int i = 0; i < rows && column == 0; ++i) right += fabs(b[i] - 1) < 1e-10;
  MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (row == 0 && column == 0) printf("info %d; %d of %d unknowns are right\n", (int)info, right, (int)n);

  free(a);
  free(b);
  free(ipiv);
  Cblacs_gridexit(context);
  MPI_Finalize();
  return info == 0 && right == n ? EXIT_SUCCESS : EXIT_FAILURE;
}
