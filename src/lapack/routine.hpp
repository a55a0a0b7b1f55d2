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
#include <new>

#include "api/for_lapack.hpp"
#include "backend/host/aligned_copies.hpp"
#include "lapack/failure.hpp"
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
};

/// From a little-endian address, both integer widths read the same position.
inline void call_xerbla(const Routine& routine, int64_t position) {
  const Xerbla xerbla = find_xerbla(routine.caller);
  if (xerbla != nullptr) xerbla(routine.name, reinterpret_cast<const Int*>(&position), std::strlen(routine.name));
}

/// xerbla has no room for a cause, so a line on stderr gives it.
template <class CallersInt>
void report_failure(const Routine& routine, void* info, Int position, const char* cause) {
  static_cast<void>(std::fprintf(stderr, "getrf: %s failed: %s\n", routine.name, cause));
  const bool raised = raise_in_python(routine.caller, routine.name, cause);
  if (info != nullptr) host::store_unaligned(static_cast<CallersInt*>(info), raised ? 0 : -position);
  if (!raised) call_xerbla(routine, position);
}

inline void refuse_other_integers(const Routine& routine, void* info) {
  const char* const cause = sizeof(Int) == 8
                                ? "this program's BLAS has 32-bit integers; use libgetrf_lapack, not libgetrf_lapack64"
                                : "this program's BLAS has 64-bit integers; use libgetrf_lapack64, not libgetrf_lapack";
  report_failure<int32_t>(routine, info, 1, cause);  // only the low half is sure to be there
}

inline bool is_failure(Int result) { return result <= GETRF_ERROR_SETTING; }

struct Outcome {
  Int result;
  const char* cause;            ///< of a failure
  bool blames_argument = true;  ///< false where LAPACK returns a negative info without calling xerbla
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

template <class Call>
Outcome call_on_aligned_arrays(Call call) {
  try {
    host::AlignedCopies aligned;
    const Outcome outcome = call(aligned);
    aligned.store();
    return outcome;
  } catch (const std::bad_alloc&) {
    return {GETRF_ERROR_HOST_MEMORY, "there is no memory for a copy of an array that is not aligned"};
  }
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
  const auto [result, cause, blames_argument] = call_on_aligned_arrays(call);
  log_as(nullptr);
  pthread_setcancelstate(cancellation, &cancellation);
  clear_loader_error();
  if (is_failure(result)) {
    spoil(true);
    return report_failure<Int>(routine, info, routine.output_position, cause);
  }
  if (info != nullptr) host::store_unaligned(info, result);
  if (result < 0 && blames_argument) call_xerbla(routine, -result);
}

/// Of an integer of the other width, only the low half is sure to be there.
inline Int read_size(const Int* size, bool match) {
  if (match) return *size;
  int32_t low = 0;
  std::memcpy(&low, size, sizeof low);
  return low;
}

/// A call can fail before its arguments have been checked, so they may describe no matrix.
template <class T>
void spoil_output(bool match, const Int* rows, const Int* columns, T* a, const Int* leading, Int* ipiv = nullptr) {
  const Int m = read_size(rows, match);
  const Int n = read_size(columns, match);
  const int64_t lda = read_size(leading, match);
  if (a == nullptr || m <= 0 || lda < m) return;
  fill_with_nan(View<T>{a, m, n, lda});
  if (ipiv == nullptr || !match) return;
  for (Int i = 0; i < std::min(m, n); ++i) host::store_unaligned(ipiv + i, i + 1);
}

/// For arrays of one length.
template <class... R>
void spoil_arrays(bool match, const Int* length, R*... arrays) {
  const Int one = 1;
  (spoil_output(match, length, &one, arrays, length), ...);
}

}  // namespace getrf::lapack
