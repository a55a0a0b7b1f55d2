// How a LAPACK routine runs over libgetrf, which reports its failures in a way that LAPACK has no room for.
#pragma once

#include <getrf/getrf.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <exception>
#include <limits>

#include "api/for_lapack.hpp"
#include "lapack/program.hpp"
#include "runtime/handle.hpp"

using Int = getrf_int_t;

#ifdef GETRF_ILP64
#define SHARED_VERSION(function) getrf::lapack::shared_version<function>(#function "_64")
#else
#define SHARED_VERSION(function) getrf::lapack::shared_version<function>(#function)
#endif

namespace getrf::lapack {

struct Routine {
  const char* name;
  const char* name_in_log;
  Int output_position;  ///< xerbla must blame an argument, also for a failure that is no argument's fault
  const void* caller;
  bool blames_arguments = true;  ///< false where LAPACK returns a negative info without calling xerbla
};

/// From a little-endian address, both integer widths read the same position.
inline void call_xerbla(const Routine& routine, int64_t position) {
  const Xerbla xerbla = find_xerbla(routine.caller);
  if (xerbla != nullptr) xerbla(routine.name, reinterpret_cast<const Int*>(&position), std::strlen(routine.name));
}

/// xerbla has no room for a cause, so a line on stderr gives it.
inline void explain(const Routine& routine, const char* cause) {
  static_cast<void>(std::fprintf(stderr, "getrf: %s failed: %s\n", routine.name, cause));
}

inline void refuse_other_integers(const Routine& routine, void* info) {
  explain(routine, sizeof(Int) == 8
                       ? "this program's BLAS has 32-bit integers; use libgetrf_lapack, not libgetrf_lapack64"
                       : "this program's BLAS has 64-bit integers; use libgetrf_lapack64, not libgetrf_lapack");
  const int32_t result = -1;  // other than 0 at both widths
  std::memcpy(info, &result, sizeof result);
  call_xerbla(routine, 1);
}

inline bool is_failure(Int result) { return result <= GETRF_ERROR_SETTING; }

struct Outcome {
  Int result;
  const char* cause;  ///< of a failure
};

/// Whether the failure comes before any work, from something that the user can mend.
inline bool is_wrong_setup(const Outcome& outcome) {
  const Int result = outcome.result;
  // A trace is opened before the work, but written after it.
  if (result == GETRF_ERROR_FILE) return std::strstr(outcome.cause, "GETRF_TRACE: cannot open") == outcome.cause;
  return result == GETRF_ERROR_SETTING || result == GETRF_ERROR_NO_DEVICE || result == GETRF_ERROR_DRIVER ||
         result == GETRF_ERROR_ARCHITECTURE;
}

/// Whether the failure has left the operands as they were, and the CPU need not meet it too.
inline bool cpu_can_finish(const Outcome& outcome) {
  return is_wrong_setup(outcome) || outcome.result == GETRF_ERROR_HOST_MEMORY ||
         outcome.result == GETRF_ERROR_DEVICE_MEMORY || outcome.result == GETRF_ERROR_DEVICE;
}

inline void warn_once(const char* cause) {
  static constinit std::atomic<bool> warned = false;
  if (warned.exchange(true)) return;
  static_cast<void>(std::fprintf(stderr, "getrf: warning: %s; LAPACK's LU runs on the CPU\n", cause));
}

/// While it lives, this thread's calls stay on the CPU, whatever the settings are. It needs no memory and no thread.
class OnCpu {
 public:
  OnCpu() {
    try {
      before_ = &runtime::active_handle();
      cpu_.settings.log = before_->settings.log;
      if (before_->settings.reproducible)
        warn_once("GETRF_REPRODUCIBLE=1 cannot hold, since the GPU has failed or has too little memory");
    } catch (const std::exception&) {
      // The thread has no handle, and the environment cannot be read.
    }
    cpu_.settings.backend = GETRF_BACKEND_HOST;
    cpu_.settings.offload_min = std::numeric_limits<int64_t>::max();
    getrf_use(&cpu_);
  }
  OnCpu(const OnCpu&) = delete;
  OnCpu& operator=(const OnCpu&) = delete;
  ~OnCpu() { getrf_use(const_cast<getrf_handle*>(before_)); }

 private:
  const getrf_handle* before_ = nullptr;
  getrf_handle cpu_;
};

/// `own` is the routine of the libgetrf that is linked in here, and `shared` that of the process's, or null.
template <class Function, class... Arguments>
Outcome compute(Function* own, Function* shared, Arguments... arguments) {
  const auto call_own = [&] { return Outcome{own(arguments...), getrf_last_error()}; };
  Outcome first{GETRF_ERROR_INTERNAL, "the process has no LAPACK, and libgetrf could not be loaded"};
  if (shared != nullptr) {
    first = {shared(arguments...), SHARED_VERSION(getrf_last_error)()};
  } else if (has_blas()) {
    first = call_own();
  }
  if (!cpu_can_finish(first) || !has_blas()) return first;
  if (is_wrong_setup(first)) warn_once(first.cause);
  const OnCpu on_cpu;
  return call_own();
}

inline void log_as(const char* name) {
  getrf_private_log_as(name);
  if (auto* const shared = SHARED_VERSION(getrf_private_log_as)) shared(name);
}

/// `call` runs libgetrf's routine, which numbers its arguments as LAPACK does. `spoil` follows every failure.
template <class Call, class Spoil>
void run(const Routine& routine, Int* info, Call call, Spoil spoil) {
  if (!integers_match(routine.caller)) {
    spoil(false);
    return refuse_other_integers(routine, info);
  }
  // LAPACK's routines are no cancellation points, and our own C++ runtime cannot take part in the unwinding.
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  log_as(routine.name_in_log);
  auto [result, cause] = call();
  log_as(nullptr);
  pthread_setcancelstate(cancellation, &cancellation);
  clear_loader_error();
  if (is_failure(result)) {
    spoil(true);
    explain(routine, cause);
    result = -routine.output_position;
  }
  if (info != nullptr) *info = result;
  if (result < 0 && routine.blames_arguments) call_xerbla(routine, -result);
}

/// Of an integer of the other width, only the low half is sure to be there.
inline Int read_size(const Int* size, bool match) {
  if (match) return *size;
  int32_t low = 0;
  std::memcpy(&low, size, sizeof low);
  return low;
}

/// Some xerbla return, and many callers test only info > 0. They then compute NaNs rather than plausible numbers.
/// A call can fail before its arguments have been checked, so they may describe no matrix.
template <class T>
void spoil_output(bool match, const Int* rows, const Int* columns, T* a, const Int* leading, Int* ipiv = nullptr) {
  const Int m = read_size(rows, match);
  const Int n = read_size(columns, match);
  const int64_t lda = read_size(leading, match);
  if (a == nullptr || m <= 0 || lda < m) return;
  for (int64_t j = 0; j < n; ++j) std::fill_n(a + j * lda, m, T(std::numeric_limits<float>::quiet_NaN()));
  if (ipiv == nullptr || !match) return;
  for (Int i = 0; i < std::min(m, n); ++i) ipiv[i] = i + 1;
}

}  // namespace getrf::lapack
