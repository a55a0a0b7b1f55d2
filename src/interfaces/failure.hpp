// What follows a failure in a routine that stands in for LAPACK's, ScaLAPACK's, cuSOLVER's or cuBLAS's. Their callers
// cannot be told about a GPU or a setting. This needs only the C library.
#pragma once

#include <dlfcn.h>
#include <getrf/status.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <limits>

#include "backend/host/unaligned.hpp"
#include "backend/view.hpp"

namespace getrf::failure {

/// Any other negative result blames an argument, or from -601 on an entry of a ScaLAPACK descriptor.
constexpr bool is_failure(int64_t result) { return result <= GETRF_ERROR_SETTING && result > -600; }

/// Whether the result is a failure that has left the operands as they were, so that other code may do the work.
inline bool may_start_again(int64_t result, const char* cause) {
  // A trace is opened before the work, but written after it.
  if (result == GETRF_ERROR_FILE) return std::strstr(cause, "GETRF_TRACE: cannot open") != nullptr;
  return is_failure(result) && result != GETRF_ERROR_INCOMPLETE && result != GETRF_ERROR_MPI;
}

/// Comes before `worker` starts again. The first cause that the user can mend, or that costs reproducibility, is
/// printed.
inline void warn_once(int64_t result, const char* cause, const char* worker, bool reproducible = false) {
  static constinit std::atomic<bool> warned = false;
  const bool may_pass =
      result == GETRF_ERROR_HOST_MEMORY || result == GETRF_ERROR_DEVICE_MEMORY || result == GETRF_ERROR_DEVICE;
  if ((may_pass && !reproducible) || warned.exchange(true)) return;
  static_cast<void>(std::fprintf(stderr, "getrf: warning: %s; %s does the work%s\n", cause, worker,
                                 reproducible ? ", so GETRF_REPRODUCIBLE=1 cannot hold" : ""));
}

// Any other failure is final. Its cause is printed, the results become NaN, and info and xerbla blame one of them.

inline void print(const char* routine, const char* cause) {
  static_cast<void>(std::fprintf(stderr, "getrf: %s failed: %s\n", routine, cause));
}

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

}  // namespace getrf::failure
