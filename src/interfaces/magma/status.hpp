#pragma once

#include <magma_v2.h>

namespace getrf::magma {

/// MAGMA's code for the result of a libgetrf call.
magma_int_t translate(magma_int_t result);

/// Reports the failure of a call that returns nothing, and keeps it for take_failure.
void fail(const char* call, const char* cause);

/// Fails if a libgetrf call has. Returns whether it has not.
bool check(const char* call, magma_int_t result);

/// MAGMA_ERR if this thread has a kept failure, which is then forgotten; else MAGMA_SUCCESS.
magma_int_t take_failure();

}  // namespace getrf::magma
