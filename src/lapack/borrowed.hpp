// The shared drop-in and src/standalone link no BLAS and no OpenMP runtime. They borrow what the process has loaded.
#pragma once

#include <array>

namespace getrf::lapack {

using Precisions = std::array<void*, 4>;  ///< s, d, c, z

struct Borrowed {
  Precisions asum, gemm, trsm, trsv, getrf2;  ///< the Fortran routines, since not every BLAS has CBLAS
  int integer_bits;                           ///< of those routines, if they may be wider than the library's

  // These may be null.
  char* (*openblas_get_config)();
  void (*parallel)(void (*work)(void*), void* data, unsigned threads, unsigned flags);  ///< null without OpenMP
  int (*get_level)();
  int (*get_max_threads)();
  int (*get_num_threads)();
  int (*get_thread_num)();
  int (*in_parallel)();
  void (*set_num_threads)(int);
};

/// In the drop-in, only once has_blas().
const Borrowed& borrowed();

}  // namespace getrf::lapack
