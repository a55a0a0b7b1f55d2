// What the drop-in takes from the program that calls it.
#pragma once

#include <getrf/types.h>

#include <atomic>
#include <cstddef>

#include "backend/host/blas_width.h"

extern "C" void xerbla_(const char* routine, const getrf_int_t* position, size_t routine_length);

namespace getrf::lapack {

using Xerbla = decltype(&xerbla_);

#ifdef GETRF_LAPACK_SHARED

// `caller` is a return address. Each module of a process may have a LAPACK of its own.

/// Whether the caller's BLAS has our integers. If so, this also finds the libraries that the call will use.
bool integers_match(const void* caller);

/// Whether the drop-in's own copy of libgetrf has a BLAS to run on.
bool has_blas();

/// The xerbla that the caller's own LAPACK would call, or null.
Xerbla find_xerbla(const void* caller);

/// A function of the shared libgetrf, or null if the process has not loaded that.
void* find_in_libgetrf(const char* name);

/// Or the program's dlerror would tell of the libraries and symbols that we and CUDA have looked for.
void clear_loader_error();

#else  // The linker has decided all this.

inline bool integers_match(const void* /*caller*/) {
  static const bool match = blas_integer_bits() == 8 * sizeof(getrf_int_t);
  return match;
}
inline bool has_blas() { return true; }
inline Xerbla find_xerbla(const void* /*caller*/) { return xerbla_; }
inline void* find_in_libgetrf(const char* /*name*/) { return nullptr; }
inline void clear_loader_error() {}

#endif

/// The namesake of `own` in the shared libgetrf, which knows the program's handles; or null.
template <auto own>
decltype(own) shared_version(const char* name) {
  static constinit std::atomic<void*> found = nullptr;
  if (found == nullptr) {
    if (void* const function = find_in_libgetrf(name)) found = function;
  }
  return reinterpret_cast<decltype(own)>(found.load());
}

}  // namespace getrf::lapack
