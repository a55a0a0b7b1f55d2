#pragma once

#include <string>
#include <vector>

#include "testing/testers/host_blas.hpp"

namespace getrf::testers {

/// What --diagnose finds out.
struct Facts {
  int cuda_runtime = 0;           ///< as CUDART_VERSION; 0 in a build without CUDA
  int cuda_driver = 0;            ///< 0 if there is none
  std::string architectures;      ///< CMAKE_CUDA_ARCHITECTURES, with commas
  std::vector<int> capabilities;  ///< of the cards, such as 90
  std::string width_error;        ///< empty if the BLAS has the right integers
  BlasFacts blas;
  bool cpu_has_avx2 = false;
  bool cpu_has_avx512 = false;
  int openmp_threads = 1;
  int cores = 1;  ///< that this process may use
};

/// A sentence for each known trap that the facts show, with the way out.
std::vector<std::string> find_traps(const Facts& facts);

}  // namespace getrf::testers
