// A call that the preloaded library has caught, as it hands it to libgetrf.
#pragma once

#include <algorithm>
#include <cstdint>

#include "backend/tuning.hpp"

namespace getrf::preload {

enum class Library { lapack, cusolver, cublas };
enum class Routine { getrf, getrs, gesv, getri, gecon };

struct Request {
  const char* symbol = "";
  const void* caller = nullptr;  ///< the return address of a LAPACK routine
  Library library = Library::lapack;
  Routine routine = Routine::getrf;
  int precision = 0;      ///< 0 to 3 for s, d, c and z
  int integer_bytes = 4;  ///< of the pivots and info
  char option = 'N';      ///< getrs's trans, or gecon's norm
  int64_t m = 0, n = 0, nrhs = 0;
  int64_t count = 1;  ///< cuBLAS's members; its matrices are arrays of pointers
  void* a = nullptr;
  int64_t lda = 0;
  void* ipiv = nullptr;
  void* b = nullptr;  ///< the inverse of cuBLAS's getri too
  int64_t ldb = 0;
  void* info = nullptr;
  const void* anorm = nullptr;
  void* rcond = nullptr;
  void* work = nullptr;
  int64_t work_elements = 0;
  void* stream = nullptr;
};

/// Whether libgetrf is the faster at these sizes, once it has started.
constexpr bool is_worth_serving(const Request& request) {
  const int64_t order = std::min(request.m, request.n);
  if (request.library != Library::lapack) {
    return order > tuning::preload_tiny_order || order * request.count >= tuning::preload_tiny_columns;
  }
  const int64_t least = tuning::offload_min[request.precision];
  if (request.routine == Routine::getrs && request.nrhs < tuning::offload_min_nrhs) return false;
  const bool makes_few_passes = request.routine == Routine::getrs || request.routine == Routine::gecon;
  return order >= (makes_few_passes ? tuning::offload_factor_of_estimates * least : least);
}

enum class Outcome {
  declined,  ///< nothing has been written, and the original routine must do the work
  done,
  failed  ///< an operand may be partly overwritten, and the cause has been printed
};

}  // namespace getrf::preload

/// libgetrf exports it for the preloaded library alone.
extern "C" [[gnu::visibility("default")]] getrf::preload::Outcome getrf_private_serve(
    const getrf::preload::Request* request);
