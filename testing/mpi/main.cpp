#include "testing/mpi/tester.hpp"

int main(int argc, char** argv) {
  using namespace getrf::testers;
  return run_mpi_tester(TESTER_PRECISION, Job::TESTER_JOB, argc, argv);
}
