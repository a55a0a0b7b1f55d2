#pragma once

#include <cstdint>

namespace getrf::testers {

/// Where a tester keeps its matrix: testing_Xgetrf, or that name with _gpu, _mgpu, _mpi or _batched.
enum class Interface : uint8_t { host, gpu, mgpu, mpi, batched };

/// What a tester runs: a factorization alone, the solve too, the factors object with all that LAPACK's gesvx does,
/// dsgesv or zcgesv, or the solver for bands.
enum class Job : uint8_t { getrf, gesv, gesvx, mixed, gbsv };

/// The whole of a tester. Returns 0 if all was well, 1 if a row failed, and 2 if the run could not start.
int run_tester(char precision, Job job, Interface interface, int argc, const char* const* argv);

}  // namespace getrf::testers
