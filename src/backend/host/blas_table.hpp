#pragma once

#include <array>

#include "backend/found_once.hpp"
#include "backend/host/threads.hpp"

namespace getrf::host::blas {

/// What the library calls of the BLAS and LAPACK: Fortran subroutines, which all of them have and call alike.
struct Table {
  using Routine = void (*)();
  using Precisions = std::array<Routine, 4>;  ///< s, d, c, z

  Precisions gemm, trsm, trsv, getrf2;
  int integer_bits;
  unsigned most_callers;  ///< at once
  OpenMp openmp;          ///< on whose threads the BLAS may work. All null if there is none
};

/// From the BLAS that the library is linked to, or with GETRF_BLAS=Borrowed from one that the process has loaded.
/// Throws if there is none, or if the BLAS and LAPACK have different integers.
Table fill_table();

inline const Table& table() { return found_once<fill_table>(); }

}  // namespace getrf::host::blas
