#pragma once

#include <getrf/getrf.h>
#include <magma_v2.h>

#include <algorithm>
#include <memory>
#include <new>
#include <numeric>

namespace getrf::magma {

static_assert(MagmaMaxGPUs == GETRF_MAX_DEVICES && sizeof(magma_int_t) == sizeof(getrf_int_t));

/// Each of MAGMA's arguments, as libgetrf takes it.
template <class Same>
Same ours(Same argument) {
  return argument;
}
inline char ours(magma_trans_t trans) { return *lapack_trans_const(trans); }
inline auto* ours(magma_int_t* integers) { return reinterpret_cast<getrf_int_t*>(integers); }
inline auto* ours(const magma_int_t* integers) { return reinterpret_cast<const getrf_int_t*>(integers); }
inline auto* ours(magmaFloatComplex* a) { return reinterpret_cast<getrf_complex_float*>(a); }
inline auto* ours(magmaDoubleComplex* a) { return reinterpret_cast<getrf_complex_double*>(a); }
inline auto* ours(const magmaFloatComplex* a) { return reinterpret_cast<const getrf_complex_float*>(a); }
inline auto* ours(const magmaDoubleComplex* a) { return reinterpret_cast<const getrf_complex_double*>(a); }
inline auto* ours(magmaFloatComplex* const* parts) { return reinterpret_cast<getrf_complex_float* const*>(parts); }
inline auto* ours(magmaDoubleComplex* const* parts) { return reinterpret_cast<getrf_complex_double* const*>(parts); }
inline auto* ours(magma_int_t* const* arrays) { return reinterpret_cast<getrf_int_t* const*>(arrays); }

/// The pivots that exchange no rows, or null if there is no memory.
inline std::unique_ptr<magma_int_t[]> identity_pivots(magma_int_t n) {
  const magma_int_t count = std::max<magma_int_t>(n, 0);
  std::unique_ptr<magma_int_t[]> ipiv(new (std::nothrow) magma_int_t[count]);
  if (ipiv != nullptr) std::iota(ipiv.get(), ipiv.get() + count, 1);
  return ipiv;
}

/// For a gesv without pivoting: what its solve would refuse only after A has changed, as a bad argument; or 0.
inline magma_int_t check_nopiv_solve(magma_int_t n, magma_int_t nrhs, magma_int_t ldda, bool lacks_b,
                                     magma_int_t lddb) {
  if (n < 0 || nrhs < 0) return n < 0 ? -1 : -2;
  if (lacks_b && n > 0 && nrhs > 0) return -5;
  const magma_int_t least = std::max<magma_int_t>(n, 1);
  return lddb < least && ldda >= least ? -6 : 0;
}

}  // namespace getrf::magma
