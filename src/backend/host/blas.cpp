#include "backend/host/blas.hpp"

#ifdef GETRF_BLAS_MKL
#include <mkl_cblas.h>
#else
#include <cblas.h>
#endif
#include <pthread.h>
#include <semaphore.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <string>
#include <tuple>
#include <utility>

#include "backend/error.hpp"
#include "backend/halves.hpp"
#include "backend/host/blas_width.h"
#include "backend/tuning.hpp"

extern "C" [[gnu::weak]] char* openblas_get_config();  // NOLINT(readability-redundant-declaration)

namespace getrf::host::blas {
namespace {

#ifdef GETRF_BLAS_ILP64
using Int = int64_t;
#else
using Int = int32_t;
#endif
constexpr int expected_bits = 8 * sizeof(Int);

Int narrow(int64_t size) {
  if (!std::in_range<Int>(size)) {
    throw Error(GETRF_ERROR_INTEGER_WIDTH, "a size of " + std::to_string(size) + " does not fit the BLAS's " +
                                               std::to_string(expected_bits) + "-bit integers");
  }
  return static_cast<Int>(size);
}

/// The one of four routines, in the order s, d, c, z, that works on T.
template <class T, class... Routines>
auto routine_for(Routines... routines) {
  return std::get<tuning::precision<T>>(std::tuple(routines...));
}

/// CBLAS takes real scalars by value and complex ones by address.
template <class T>
auto scalar(const T& value) {
  if constexpr (is_complex<T>) {
    return &value;
  } else {
    return value;
  }
}

CBLAS_TRANSPOSE to_cblas(Op op) {
  if (op == Op::none) return CblasNoTrans;
  return op == Op::transpose ? CblasTrans : CblasConjTrans;
}

/// OpenBLAS has max(50, 2 MAX_THREADS) buffers. A caller needs one, and its own threads may hold half of them.
unsigned slot_count() {
#ifdef GETRF_BLAS_MKL
  return SEM_VALUE_MAX;
#else
  const char* const found = std::strstr(openblas_get_config != nullptr ? openblas_get_config() : "", "MAX_THREADS=");
  return std::max(25UL, found != nullptr ? std::strtoul(std::strchr(found, '=') + 1, nullptr, 10) : 0);
#endif
}

sem_t* free_slots() {
  static sem_t slots;
  static const unsigned count = [] {
    const unsigned all = slot_count();
    sem_init(&slots, 0, all);
    pthread_atfork(nullptr, nullptr, [] { sem_init(&slots, 0, count); });  // a child lacks the threads that hold them
    return all;
  }();
  return &slots;
}

}  // namespace

Slot::Slot() {
  while (sem_wait(free_slots()) != 0) continue;  // a signal has come
}

Slot::~Slot() { sem_post(free_slots()); }

void check_integer_width() {
  static const int loaded_bits = blas_integer_bits();
  if (loaded_bits == expected_bits) return;
  throw Error(GETRF_ERROR_INTEGER_WIDTH, "libgetrf was built for a BLAS with " + std::to_string(expected_bits) +
                                             "-bit integers, but the BLAS that this process has loaded has " +
                                             std::to_string(loaded_bits) +
                                             "-bit ones; check the link line, LD_LIBRARY_PATH and LD_PRELOAD");
}

void check_sizes(int64_t m, int64_t n, int64_t ld) { narrow(std::max({m, n, ld})); }

template <class T>
bool nears_overflow(Input<T> a) {
  using Limits = std::numeric_limits<Real<T>>;
  const auto asum = routine_for<T>(cblas_sasum, cblas_dasum, cblas_scasum, cblas_dzasum);
  for (int64_t j = 0; j < a.n; ++j) {
    if (!(asum(narrow(a.m), &a(0, j), 1) < Limits::max() * Limits::epsilon())) return true;
  }
  return false;
}

template <class T>
void gemm(Op op, Input<T> a, Input<T> b, View<T> c) {
  if (c.empty() || b.empty()) return;
  const auto routine = routine_for<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm);
  const Slot slot;
  routine(CblasColMajor, to_cblas(op), CblasNoTrans, narrow(c.m), narrow(c.n), narrow(b.m), scalar(T(-1)), a.data,
          narrow(a.ld), b.data, narrow(b.ld), scalar(T(1)), c.data, narrow(c.ld));
}

template <class T>
void trsm(Triangle triangle, Op op, Input<T> a, View<T> b) {
  if (b.empty()) return;
  if (triangle == Triangle::unit_lower && nears_overflow<T>(b)) {
    const auto solve = [&](Input<T> block, View<T> rows) { trsm<T>(triangle, op, block, rows); };
    if (b.m > 1) trsm_by_halves<T>(triangle, op, a, b, 1, solve, gemm<T>);
    return;
  }
  const Slot slot;
  const auto half = triangle == Triangle::upper ? CblasUpper : CblasLower;
  const auto diagonal = triangle == Triangle::upper ? CblasNonUnit : CblasUnit;
  if (b.n == 1) {
    const auto trsv = routine_for<T>(cblas_strsv, cblas_dtrsv, cblas_ctrsv, cblas_ztrsv);
    return trsv(CblasColMajor, half, to_cblas(op), diagonal, narrow(b.m), a.data, narrow(a.ld), b.data, 1);
  }
  const auto routine = routine_for<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm);
  routine(CblasColMajor, CblasLeft, half, to_cblas(op), diagonal, narrow(b.m), narrow(b.n), scalar(T(1)), a.data,
          narrow(a.ld), b.data, narrow(b.ld));
}

#define INSTANTIATE(T)                                    \
  template bool nears_overflow<T>(Input<T>);              \
  template void gemm<T>(Op, Input<T>, Input<T>, View<T>); \
  template void trsm<T>(Triangle, Op, Input<T>, View<T>);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host::blas
