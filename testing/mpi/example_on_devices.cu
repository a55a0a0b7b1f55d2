// Each rank assembles its columns of A on its GPU, and pdgesv solves A x = b there. Run it on any number of ranks.
#include <cuda_runtime.h>
#include <getrf/scalapack.h>
#include <mpi.h>

#include <cmath>
#include <cstdio>
#include <vector>

// ScaLAPACK installs no header.
using Int = getrf_int_t;
extern "C" {
void Cblacs_get(Int context, Int what, Int* value);
void Cblacs_gridinit(Int* context, const char* order, Int rows, Int columns);
void Cblacs_gridexit(Int context);
Int numroc_(const Int* n, const Int* nb, const Int* process, const Int* first_process, const Int* processes);
void pdgesv_(const Int* n, const Int* nrhs, double* a, const Int* ia, const Int* ja, const Int* desca, Int* ipiv,
             double* b, const Int* ib, const Int* jb, const Int* descb, Int* info);
}

namespace {

constexpr Int n = 4000, nb = 512;

// The large entries lie on the antidiagonal, so rows have to be exchanged.
__device__ double entry(int64_t i, int64_t j) { return sin(1.0 + i + 2 * j) + (i + j == n - 1 ? n : 0); }

// One block of threads for each of the rank's columns.
__global__ void assemble(double* a, int rank, int ranks) {
  const int64_t local = blockIdx.x;
  const int64_t j = (local / nb * ranks + rank) * nb + local % nb;
  for (int64_t i = threadIdx.x; i < n; i += blockDim.x) a[i + local * n] = entry(i, j);
}

// So that x is all ones. One block of threads takes all rows.
__global__ void sum_rows(double* b) {
  for (int64_t i = threadIdx.x; i < n; i += blockDim.x) {
    b[i] = 0;
    for (int64_t j = 0; j < n; ++j) b[i] += entry(i, j);
  }
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

}  // namespace

int main(int argc, char** argv) {
  int cards = 0, rank = 0, ranks = 0;
  if (cudaGetDeviceCount(&cards) != cudaSuccess || cards == 0) {
    std::puts("This example needs a GPU.");
    return 1;
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  check(cudaSetDevice(rank % cards));
  Int context = 0, info = 0;
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "R", 1, ranks);

  const Int column = rank, q = ranks, zero = 0, one = 1;
  const Int columns = numroc_(&n, &nb, &column, &zero, &q);
  const Int desca[9] = {1, context, n, n, nb, nb, 0, 0, n};
  const Int descb[9] = {1, context, n, 1, nb, nb, 0, 0, n};
  double* a = nullptr;
  check(cudaMalloc(&a, sizeof(double) * n * (columns + 1)));
  double* const b = a + static_cast<size_t>(n) * columns;  // only the first rank's counts
  if (columns > 0) assemble<<<columns, 256>>>(a, rank, ranks);
  if (rank == 0) sum_rows<<<1, 1024>>>(b);
  check(cudaGetLastError());

  // The call waits for the kernels on the default stream. The pivots are host memory.
  std::vector<Int> ipiv(n + nb);
  pdgesv_(&n, &one, a, &one, &one, desca, ipiv.data(), b, &one, &one, descb, &info);

  int right = 0;
  if (rank == 0) {
    std::vector<double> x(n);
    check(cudaMemcpy(x.data(), b, sizeof(double) * n, cudaMemcpyDeviceToHost));
    for (const double unknown : x) right += std::abs(unknown - 1) < 1e-10;
    std::printf("info %d; %d of %d unknowns are right\n", static_cast<int>(info), right, static_cast<int>(n));
  }
  check(cudaFree(a));
  Cblacs_gridexit(context);
  MPI_Finalize();
  return info == 0 && (rank != 0 || right == n) ? 0 : 1;
}
