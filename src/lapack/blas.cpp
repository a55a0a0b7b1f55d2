// What src/backend/host calls of CBLAS and LAPACKE, over the borrowed Fortran routines. It stores by columns.
#include <getrf/types.h>

#include <algorithm>
#include <cstddef>
#include <vector>

#include "lapack/borrowed.hpp"

using getrf::lapack::borrowed;
using Int = getrf_int_t;

namespace {

/// Fortran takes every argument by address, and then the length of each letter by value.
template <class Result = void, class... Arguments>
Result call_fortran(void* routine, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(routine)(arguments...);
}

/// An integer for a BLAS of either width, of which a narrow one reads the low half. It lasts to the end of the call.
const int64_t* wide(const int64_t& value) { return &value; }

template <class Pivot>
Int getrf2(void* routine, Int m, Int n, void* a, Int lda, Pivot* ipiv) {
  Pivot info = 0;
  call_fortran(routine, wide(m), wide(n), a, wide(lda), ipiv, &info);
  return static_cast<Int>(info);
}

Int getrf2_at_any_width(void* routine, Int m, Int n, void* a, Int lda, Int* ipiv) {
  if (borrowed().integer_bits <= 8 * int{sizeof(Int)}) return getrf2(routine, m, n, a, lda, ipiv);
  std::vector<int64_t> pivots(std::min(m, n));
  const Int info = getrf2(routine, m, n, a, lda, pivots.data());
  std::ranges::copy(pivots, ipiv);
  return info;
}

constexpr size_t one = 1;

/// CBLAS numbers its choices from 111 (transposition), 121 (triangle), 131 (diagonal) and 141 (side).
const char* letter(int choice) {
  constexpr std::array letters{"NTC", "UL", "NU", "LR"};
  return letters[choice / 10 - 11] + choice % 10 - 1;
}

/// CBLAS takes real scalars by value and complex ones by address.
const void* address(const float& scalar) { return &scalar; }
const void* address(const double& scalar) { return &scalar; }
const void* address(const void* scalar) { return scalar; }

}  // namespace

#define DEFINE_ROUTINES(x, index, Scalar, Real, asum_name)                                                            \
  extern "C" Real asum_name(Int n, const void* a, Int stride) {                                                       \
    return call_fortran<Real>(borrowed().asum[index], wide(n), a, wide(stride));                                      \
  }                                                                                                                   \
  extern "C" void cblas_##x##gemm(int, int op_a, int op_b, Int m, Int n, Int k, Scalar alpha, const void* a, Int lda, \
                                  const void* b, Int ldb, Scalar beta, void* c, Int ldc) {                            \
    call_fortran(borrowed().gemm[index], letter(op_a), letter(op_b), wide(m), wide(n), wide(k), address(alpha), a,    \
                 wide(lda), b, wide(ldb), address(beta), c, wide(ldc), one, one);                                     \
  }                                                                                                                   \
  extern "C" void cblas_##x##trsm(int, int side, int triangle, int op, int diagonal, Int m, Int n, Scalar alpha,      \
                                  const void* a, Int lda, void* b, Int ldb) {                                         \
    call_fortran(borrowed().trsm[index], letter(side), letter(triangle), letter(op), letter(diagonal), wide(m),       \
                 wide(n), address(alpha), a, wide(lda), b, wide(ldb), one, one, one, one);                            \
  }                                                                                                                   \
  extern "C" void cblas_##x##trsv(int, int triangle, int op, int diagonal, Int n, const void* a, Int lda, void* b,    \
                                  Int stride) {                                                                       \
    call_fortran(borrowed().trsv[index], letter(triangle), letter(op), letter(diagonal), wide(n), a, wide(lda), b,    \
                 wide(stride), one, one, one);                                                                        \
  }                                                                                                                   \
  extern "C" Int LAPACKE_##x##getrf2_work(int, Int m, Int n, void* a, Int lda, Int* ipiv) {                           \
    return getrf2_at_any_width(borrowed().getrf2[index], m, n, a, lda, ipiv);                                         \
  }

DEFINE_ROUTINES(s, 0, float, float, cblas_sasum)
DEFINE_ROUTINES(d, 1, double, double, cblas_dasum)
DEFINE_ROUTINES(c, 2, const void*, float, cblas_scasum)
DEFINE_ROUTINES(z, 3, const void*, double, cblas_dzasum)

extern "C" double dasum_(const Int* n, const double* a, const Int* stride) { return cblas_dasum(*n, a, *stride); }

extern "C" const char* openblas_get_config() {
  return borrowed().openblas_get_config != nullptr ? borrowed().openblas_get_config() : "";
}
