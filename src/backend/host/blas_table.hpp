#pragma once

#include <array>

namespace getrf::host::blas {

/// What the library calls of the BLAS and LAPACK: Fortran subroutines, which all of them have and call alike.
struct Table {
  using Routine = void (*)();
  using Precisions = std::array<Routine, 4>;  ///< s, d, c, z

  Precisions gemm, trsm, trsv, getrf2;
  int integer_bits;
  unsigned most_callers;  ///< at once

  /// The runtime on whose threads the BLAS may work. All null if there is none.
  struct OpenMp {
    int (*get_max_threads)();
    void (*set_num_threads)(int);
    void (*parallel)(void (*work)(void*), void* data, unsigned threads, unsigned flags);  ///< LLVM's has it too
  } openmp;
};

/// Filled on first use from the BLAS that the library is linked to, or with GETRF_BLAS=Borrowed from one that the
/// process has loaded. Throws if there is none, or if the BLAS and LAPACK have different integers.
const Table& table();

}  // namespace getrf::host::blas
