// What the replacements for LAPACK's and ScaLAPACK's routines do after a failure, so that nothing passes for a result.
#pragma once

#include <dlfcn.h>

#include <cstring>
#include <limits>

#include "backend/host/aligned_copies.hpp"
#include "backend/view.hpp"

namespace getrf::lapack {

/// Some xerbla return, and many callers test only info > 0. They then compute NaNs rather than plausible numbers.
template <class T>
void fill_with_nan(View<T> a) {
  T nan = std::numeric_limits<Real<T>>::quiet_NaN();
  if constexpr (is_complex<T>) nan.imag(nan.real());
  for (int64_t j = 0; j < a.n; ++j) {
    for (int64_t i = 0; i < a.m; ++i) host::store_unaligned(a.data + i + j * a.ld, nan);
  }
}

/// NumPy takes any info but 0 for a singular matrix, whose determinant is 0. SciPy's lu drops its exception for a
/// negative one, and returns the input as U. So if the return address `caller` lies in either, this sets a Python
/// exception, as NumPy's own xerbla would, and returns true. info must then be 0.
inline bool raise_in_python(const void* caller, const char* routine, const char* cause) {
  Dl_info module{};
  const auto is_in = [&](const char* file) { return std::strstr(module.dli_fname, file) != nullptr; };
  if (dladdr(caller, &module) == 0 || !(is_in("/_umath_linalg.") || is_in("/_decomp_lu_cython."))) return false;
  auto* const lock = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "PyGILState_Ensure"));
  auto* const unlock = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "PyGILState_Release"));
  auto* const raise = reinterpret_cast<void* (*)(void*, const char*, ...)>(dlsym(RTLD_DEFAULT, "PyErr_Format"));
  auto* const type = static_cast<void**>(dlsym(RTLD_DEFAULT, "PyExc_RuntimeError"));
  if (lock != nullptr && unlock != nullptr && raise != nullptr && type != nullptr) {
    const int state = lock();
    raise(*type, "getrf: %s failed: %s", routine, cause);
    unlock(state);
  }
  return true;
}

}  // namespace getrf::lapack
