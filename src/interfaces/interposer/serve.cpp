// Takes a request from the shim: decides who does the work, also after a failure, and writes the log's line.
#include "interfaces/interposer/serve.hpp"

#include <pthread.h>

#include <string>

#include "interfaces/failure.hpp"
#include "runtime/errors.hpp"
#include "runtime/log.hpp"

extern "C" [[gnu::weak]] void getrf_lapack_notice_libgetrf();

namespace getrf::interposer {
namespace {

/// A shim that was loaded earlier must now follow this library's handles.
[[gnu::constructor]] void announce() {
  if (getrf_lapack_notice_libgetrf != nullptr) getrf_lapack_notice_libgetrf();
}

void log_request(const Request& request, const char* reason, int64_t info, runtime::Clock::duration time) {
  std::string text = request.symbol;
  for (const auto& [role, label] : {std::pair(Role::m, " m="),
                                    {Role::n, " n="},
                                    {Role::kl, " kl="},
                                    {Role::ku, " ku="},
                                    {Role::nrhs, " nrhs="},
                                    {Role::count, " count="}}) {
    if (request.routine.position(role) >= 0) text += label + std::to_string(request.size(role));
  }
  if (reason == nullptr) return runtime::log_call(text, {}, info, time);
  static_cast<void>(std::fprintf(stderr, "getrf: %s path=original: %s\n", text.c_str(), reason));
}

/// The original would follow such a pivot out of the matrix. It reports any other bad argument in its own way.
bool has_bad_pivots(const Request& request, int64_t info) {
  return request.routine.library == Library::lapack && -info == request.routine.position(Role::pivots) + 1;
}

Result attempt(const Request& request, bool on_cpu, bool& log) {
  const bool on_host = request.routine.library == Library::lapack;
  const char* reason = nullptr;
  bool reproducible = false;
  Result result;
  runtime::Clock::time_point start;
  runtime::last_path() = {};
  const getrf_int_t thrown = runtime::guard([&] {
    getrf_handle handle;
    if (on_cpu) {
      handle.settings.backend = GETRF_BACKEND_HOST;
      handle.settings.offload_min = tuning::never;
    } else {
      const getrf_handle& active = runtime::active_handle();
      log = active.settings.log;
      reproducible = !active.settings.allows_fallback();
      handle = {active.settings, active.stream};
      handle.settings.log = false;
    }
    if (log) start = runtime::Clock::now();
    if (request.has_original)
      reason = (on_host ? reason_to_decline_on_host : reason_to_decline_on_device)(handle, request);
    if (reason == nullptr) result = (on_host ? run_on_host : run_on_device)(handle, request);
  });
  const int64_t info = thrown != 0 ? thrown : result.info;
  const char* const cause = runtime::last_error();
  if (failure::is_failure(info)) result = {Outcome::failed, info, cause};

  const bool starts_again = failure::may_start_again(info, cause) && (request.has_original || (on_host && !on_cpu));
  if (starts_again) {
    failure::warn_once(info, cause, request.has_original ? "the program's own routine" : "the CPU", reproducible);
    result = {};
  }
  const bool is_refused = info < 0 && !failure::is_failure(info) && !has_bad_pivots(request, info);
  if (request.has_original && (starts_again || is_refused)) reason = cause;
  if (log) runtime::guard([&] { log_request(request, reason, info, runtime::Clock::now() - start); });
  return reason != nullptr ? Result{} : result;
}

Result serve(const Request& request) {
  // The routines that this stands in for are no cancellation points.
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  bool log = false;
  Result result = attempt(request, false, log);
  if (result.outcome == Outcome::declined && !request.has_original) result = attempt(request, true, log);
  pthread_setcancelstate(cancellation, &cancellation);
  return result;
}

}  // namespace

constinit const Server server{[] { return runtime::thread_handle != nullptr; }, serve};

}  // namespace getrf::interposer
