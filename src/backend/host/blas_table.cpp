// Finds the BLAS's names and its integers. No other file depends on whether it is linked or borrowed.
#include "backend/host/blas_table.hpp"

#include <semaphore.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>

#include "backend/error.hpp"
#include "backend/host/blas_width.h"
#include "backend/host/module.hpp"

#ifndef GETRF_BLAS_BORROWED
extern "C" {
void sgemm_(), dgemm_(), cgemm_(), zgemm_(), strsm_(), dtrsm_(), ctrsm_(), ztrsm_();
void strsv_(), dtrsv_(), ctrsv_(), ztrsv_(), sgetrf2_(), dgetrf2_(), cgetrf2_(), zgetrf2_();
[[gnu::weak]] char* openblas_get_config();
[[gnu::weak]] int openblas_get_parallel();
[[gnu::weak]] int omp_get_thread_num();
[[gnu::weak]] int omp_get_num_threads();
[[gnu::weak]] int omp_get_max_threads();
[[gnu::weak]] void omp_set_num_threads(int);
[[gnu::weak]] void GOMP_parallel(void (*)(void*), void*, unsigned, unsigned);  // NOLINT(readability-identifier-naming)
}
#endif

namespace getrf::host::blas {
namespace {

/// The table's routines, and those that tell the rest.
struct Symbols {
  Table::Precisions gemm, trsm, trsv, getrf2;
  decltype(&fortran_dasum) dasum;
  // These may be null.
  char* (*openblas_get_config)();
  int (*openblas_get_parallel)();
  OpenMp openmp;
};

#ifdef GETRF_BLAS_BORROWED

std::optional<Symbols> borrow_from(const Module& module, const std::string& prefix, const std::string& suffix) {
  const auto take = []<class Function>(Function*& function, void* address) {
    return (function = reinterpret_cast<Function*>(address)) != nullptr;
  };
  const auto find = [&](const std::string& name) {
    return module.find_in_own_libraries((prefix + name + suffix).c_str());
  };
  Symbols found{};
  for (size_t x = 0; x < 4; ++x) {
    const std::string letter(1, "sdcz"[x]);
    if (!take(found.getrf2[x], find(letter + "getrf2_")) || !take(found.gemm[x], find(letter + "gemm_")) ||
        !take(found.trsm[x], find(letter + "trsm_")) || !take(found.trsv[x], find(letter + "trsv_"))) {
      return std::nullopt;
    }
  }
  if (!take(found.dasum, find("dasum_"))) return std::nullopt;
  take(found.openblas_get_config, find("openblas_get_config"));
  take(found.openblas_get_parallel, find("openblas_get_parallel"));
  take(found.openmp.get_thread_num, module.find("omp_get_thread_num"));
  take(found.openmp.get_num_threads, module.find("omp_get_num_threads"));
  take(found.openmp.get_max_threads, module.find("omp_get_max_threads"));
  take(found.openmp.set_num_threads, module.find("omp_set_num_threads"));
  take(found.openmp.parallel, module.find("GOMP_parallel"));
  return found;
}

Symbols find_symbols() {
  // What surrounds a routine's name: in PyPI's NumPy 2, its SciPy, its NumPy 1, and everywhere else.
  for (const auto& spelling : {std::pair{"scipy_", "64_"}, {"scipy_", ""}, {"", "64_"}, {"", ""}}) {
    std::optional<Symbols> found;
    const bool has_blas = any_module_file([&](const char* file) {
      Module module(file);
      found = borrow_from(module, spelling.first, spelling.second);
      return found && module.keep() != nullptr;
    });
    dlerror();  // or the program's would tell of what we have looked for
    if (has_blas && found) return *found;
  }
  throw Error(GETRF_ERROR_SETTING, "the process has loaded no BLAS and LAPACK; install a NumPy that has them");
}

#else

Symbols find_symbols() {
  return {.gemm = {sgemm_, dgemm_, cgemm_, zgemm_},
          .trsm = {strsm_, dtrsm_, ctrsm_, ztrsm_},
          .trsv = {strsv_, dtrsv_, ctrsv_, ztrsv_},
          .getrf2 = {sgetrf2_, dgetrf2_, cgetrf2_, zgetrf2_},
          .dasum = fortran_dasum,
          .openblas_get_config = openblas_get_config,
          .openblas_get_parallel = openblas_get_parallel,
          .openmp = {omp_get_thread_num, omp_get_num_threads, omp_get_max_threads, omp_set_num_threads, GOMP_parallel}};
}

#endif

/// By how much of a pivot it writes. It needs no BLAS for a matrix of one entry.
int integer_bits_of_lapack(Table::Routine dgetrf2) {
  const int64_t one = 1;
  double entry = 1;
  int64_t pivot = -1;
  int64_t info = 0;
  using Dgetrf2 = void(const int64_t*, const int64_t*, double*, const int64_t*, int64_t*, int64_t*);
  reinterpret_cast<Dgetrf2*>(dgetrf2)(&one, &one, &entry, &one, &pivot, &info);
  return pivot == 1 ? 64 : 32;
}

/// OpenBLAS has max(50, 2 MAX_THREADS) buffers. A caller needs one, and its own threads may hold half of them.
unsigned most_callers(const Symbols& symbols) {
#ifdef GETRF_BLAS_MKL
  if (symbols.openblas_get_config == nullptr) return SEM_VALUE_MAX;
#endif
  const char* const config = symbols.openblas_get_config != nullptr ? symbols.openblas_get_config() : "";
  const char* const found = std::strstr(config, "MAX_THREADS=");
  return std::max(25UL, found != nullptr ? std::strtoul(std::strchr(found, '=') + 1, nullptr, 10) : 0);
}

OpenMp openmp_of(const Symbols& symbols) {
  constexpr int built_on_openmp = 2;
  const OpenMp& openmp = symbols.openmp;
  const bool has_runtime = openmp.get_thread_num != nullptr && openmp.get_num_threads != nullptr &&
                           openmp.get_max_threads != nullptr && openmp.set_num_threads != nullptr &&
                           openmp.parallel != nullptr;
  const bool may_use = symbols.openblas_get_parallel == nullptr || symbols.openblas_get_parallel() == built_on_openmp;
  return has_runtime && may_use ? openmp : OpenMp{};
}

}  // namespace

Table fill_table() {
  const Symbols symbols = find_symbols();
  // The program's own libraries come before ours, and may bring a BLAS but no LAPACK.
  const int bits = integer_bits_of(symbols.dasum);
  if (const int lapack_bits = integer_bits_of_lapack(symbols.getrf2[1]); lapack_bits != bits) {
    throw Error(GETRF_ERROR_INTEGER_WIDTH, "this process has loaded a BLAS with " + std::to_string(bits) +
                                               "-bit integers and a LAPACK with " + std::to_string(lapack_bits) +
                                               "-bit ones; check the link line, LD_LIBRARY_PATH and LD_PRELOAD");
  }
  return {symbols.gemm, symbols.trsm, symbols.trsv, symbols.getrf2, bits, most_callers(symbols), openmp_of(symbols)};
}

}  // namespace getrf::host::blas
