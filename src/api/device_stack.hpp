#pragma once

#include "api/call.hpp"
#include "api/stack_calls.hpp"

namespace getrf::api {

/// Enqueues the call on its stream. If it `checks`, it waits, and gives the first singular member and its info.
template <class T>
Int run_device_stack(const StackCall& call, const Problem& problem, int64_t& singular);

}  // namespace getrf::api
