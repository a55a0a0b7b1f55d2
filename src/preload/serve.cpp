// Decides what the settings alone decide, and reports on every request.
#include "preload/serve.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <string>
#include <utility>

#include "runtime/errors.hpp"
#include "runtime/log.hpp"

namespace getrf::preload {
namespace {

/// The start of the request's line in the log. LAPACK's routines have several symbols each.
std::string describe(const Request& request) {
  constexpr std::array routines{"getrf", "getrs", "gesv", "getri", "gecon"};
  std::string text = request.symbol;
  if (request.library == Library::lapack) {
    text = "sdcz"[request.precision] + std::string(routines[static_cast<size_t>(request.routine)]) + " symbol=" + text;
  }
  if (request.routine == Routine::getrf) text += " m=" + std::to_string(request.m);
  text += " n=" + std::to_string(request.n);
  if (request.routine == Routine::getrs || request.routine == Routine::gesv) {
    text += " nrhs=" + std::to_string(request.nrhs);
  }
  if (request.library == Library::cublas) text += " count=" + std::to_string(request.count);
  return text;
}

/// The caller has no way to see a code, so a cause that the user can mend is printed, once.
void warn_of(getrf_int_t status) {
  static constinit std::atomic<bool> warned = false;
  if (status > GETRF_ERROR_SETTING || status < GETRF_ERROR_ARCHITECTURE || warned.exchange(true)) return;
  static_cast<void>(
      std::fprintf(stderr, "getrf: warning: %s; the program's own routines do the work\n", runtime::last_error()));
}

Result attempt(const runtime::Settings& settings, const Request& request) {
  const auto [least, most] = std::minmax({request.m, request.n, request.nrhs, request.lda, request.ldb, request.count});
  if (least < 0 || !std::in_range<getrf_int_t>(most)) return {"a size is negative or above 2^31 - 1"};
  const bool is_large = settings.offload_min
                            ? std::min(request.m, request.n) >= std::max<int64_t>(1, *settings.offload_min)
                            : is_worth_serving(request);
  if (!is_large) return {"the problem is small"};

  getrf_handle handle{settings};
  handle.settings.log = false;
  handle.settings.trace.clear();  // a failure to write it would lose a result
  return (request.library == Library::lapack ? serve_on_host : serve_on_device)(handle, request);
}

Outcome serve(const Request& request) {
  bool log = false;
  Result result;
  const auto start = runtime::Clock::now();
  runtime::last_path() = {};
  const getrf_int_t thrown = runtime::guard([&] {
    const runtime::Settings& settings = runtime::environment_handle().settings;
    log = settings.log;
    result = attempt(settings, request);
  });
  if (thrown != 0) result.status = thrown;
  if (result.spoiled) {
    static_cast<void>(std::fprintf(stderr, "getrf: %s failed: %s\n", request.symbol, runtime::last_error()));
  } else if (result.status < 0) {
    warn_of(result.status);
    result.refusal = runtime::last_error();
  }
  runtime::guard([&] {
    if (!log) return;
    const std::string text = describe(request);
    if (result.refusal == nullptr) return runtime::log_call(text, {}, result.status, runtime::Clock::now() - start);
    static_cast<void>(std::fprintf(stderr, "getrf: %s path=original: %s\n", text.c_str(), result.refusal));
  });
  if (result.refusal != nullptr) return Outcome::declined;
  return result.spoiled ? Outcome::failed : Outcome::done;
}

}  // namespace
}  // namespace getrf::preload

getrf::preload::Outcome getrf_private_serve(const getrf::preload::Request* request) {
  // The routines that this stands in for are no cancellation points.
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  const getrf::preload::Outcome outcome = getrf::preload::serve(*request);
  pthread_setcancelstate(cancellation, &cancellation);
  return outcome;
}
