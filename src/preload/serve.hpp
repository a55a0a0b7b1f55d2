// libgetrf's side of getrf-run: whether and how it does the work of a caught call.
#pragma once

#include <complex>

#include "preload/request.hpp"
#include "runtime/handle.hpp"

namespace getrf::preload {

/// What came of a request that is within the limits of getrf_int_t.
struct Result {
  const char* refusal = nullptr;  ///< why nothing was tried, for the log
  getrf_int_t status = 0;         ///< of libgetrf's call
  bool spoiled = false;           ///< it failed after it may have written an operand
};

// `handle` is this request's own. It has the environment's settings, but logs nothing.
Result serve_on_host(getrf_handle& handle, const Request& request);
Result serve_on_device(getrf_handle& handle, const Request& request);

/// Calls `work` with a null pointer to the request's type of element.
template <class Work>
auto with_element_type(const Request& request, Work work) {
  if (request.precision == 0) return work(static_cast<float*>(nullptr));
  if (request.precision == 1) return work(static_cast<double*>(nullptr));
  if (request.precision == 2) return work(static_cast<std::complex<float>*>(nullptr));
  return work(static_cast<std::complex<double>*>(nullptr));
}

}  // namespace getrf::preload
