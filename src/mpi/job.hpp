#pragma once

#include <vector>

#include "mpi/communicator.hpp"
#include "mpi/shared_memory.hpp"
#include "runtime/handle.hpp"

namespace getrf::mpi {

/// Sizes that keep every count within an int. Tests make them small.
struct Limits {
  int64_t message_bytes = int64_t{4} << 20;
  int64_t strip_elements = int64_t{1} << 26;  ///< of one process's memory that a call of pXgemr2d spans
  bool share_memory = true;                   ///< false makes ranks of one node behave as ranks of several
};

/// One attempt at a factorization, on one rank.
struct Job {
  const Communicator& communicator;
  Limits limits;
  getrf_handle handle{};          ///< with this rank's device, and a panel width that all ranks share
  std::vector<int64_t> pivots{};  ///< all of them, counted from 0 in the submatrix
  SharedMemory shared_memory{};
  bool on_first_node = false;  ///< together with every rank before it
  int64_t info = 0;
  bool redistributed = false;
  bool overwritten = false;  ///< whether this rank may have written to the caller's matrix
};

}  // namespace getrf::mpi
