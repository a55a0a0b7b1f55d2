#pragma once

#include <utility>

#include "backend/host/floating_point.hpp"
#include "runtime/handle.hpp"

namespace getrf::runtime {

/// Makes the thread's calls follow a handle while it lives, or the environment for a null one.
class HandleScope {
 public:
  explicit HandleScope(const getrf_handle* handle) : before_(std::exchange(thread_handle, handle)) {}
  HandleScope(const HandleScope&) = delete;
  HandleScope& operator=(const HandleScope&) = delete;
  ~HandleScope() { thread_handle = before_; }

 private:
  const getrf_handle* before_;
};

/// For a progress callback. It may call LAPACK, and under the interposer that call would report to it again.
struct CallbackScope {
  host::InCallersEnvironment environment;
  HandleScope no_handle{nullptr};
};

}  // namespace getrf::runtime
