#pragma once

#include <getrf/status.h>
#include <getrf/types.h>

#include <exception>
#include <stdexcept>
#include <string_view>
#include <type_traits>

#include "backend/host/floating_point.hpp"
#include "runtime/process.hpp"

namespace getrf::runtime {

/// Becomes the result -position.
class BadArgument : public std::invalid_argument {
 public:
  BadArgument(int position, std::string_view name, std::string_view fault);
  [[nodiscard]] int position() const { return position_; }

 private:
  int position_;
};

inline void require(bool holds, int position, std::string_view name, std::string_view fault) {
  if (!holds) throw BadArgument(position, name, fault);
}

/// Keeps the failure's text for getrf_last_error, and returns its code.
getrf_int_t report(const std::exception& failure);

/// That text, for this thread.
const char* last_error();

/// The C boundary: gives what `body` returns (0 if nothing), or the code for what it throws. The unwinding of a
/// cancelled thread is no std::exception, and passes through as it must.
template <class Body, class Report = decltype(&report)>
getrf_int_t guard(Body body, Report code_for = report) {
  const host::InLibraryEnvironment environment;
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return GETRF_SUCCESS;
    } else {
      return static_cast<getrf_int_t>(body());
    }
  } catch (const std::exception& failure) {
    return code_for(failure);
  }
}

/// Runs `work` and then `finish`, the latter even after a failure. The first failure is the one that is thrown.
void run_and_finish(const auto& work, const auto& finish) {
  try {
    work();
  } catch (...) {
    try {
      finish();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
    throw;
  }
  finish();
}

}  // namespace getrf::runtime
