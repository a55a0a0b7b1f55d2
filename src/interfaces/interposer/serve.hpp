// libgetrf's side of the interposer, for each kind of memory.
#pragma once

#include "interfaces/interposer/request.hpp"
#include "runtime/handle.hpp"

namespace getrf::interposer {

// `handle` is this request's own, with a copy of the thread's settings.

/// Why the original should do the work, for the log; or null.
const char* reason_to_decline_on_host(getrf_handle& handle, const Request& request);
const char* reason_to_decline_on_device(getrf_handle& handle, const Request& request);

/// These give the result of libgetrf's call. The outcome counts unless that is a failure.
Result run_on_host(getrf_handle& handle, const Request& request);
Result run_on_device(getrf_handle& handle, const Request& request);

}  // namespace getrf::interposer
