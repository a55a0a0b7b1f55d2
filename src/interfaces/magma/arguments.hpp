#pragma once

#include <getrf/getrf.h>
#include <magma_v2.h>

namespace getrf::magma {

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

}  // namespace getrf::magma
