#pragma once

#include "testing/testers/tester.hpp"

namespace getrf::testers {

/// The whole of testing_Xgetrf_mpi or testing_Xgesv_mpi, from MPI_Init on. Returns what run_tester does.
int run_mpi_tester(char precision, Job job, int argc, char** argv);

}  // namespace getrf::testers
