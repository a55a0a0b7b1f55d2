#pragma once

#include "api/stack_calls.hpp"

namespace getrf::api {

/// For a call that has `kl`. Its result is that of getrf_private_run_stack.
template <class T>
getrf_int_t run_band_stack(const StackCall& call, int64_t& singular);

}  // namespace getrf::api
