// A batch of few large members, which go one by one through the algorithms of the single calls. Its work outlasts the
// call, and its handle may be null or short-lived, so neither the cache nor the handle can give it streams and memory.
#pragma once

#include "runtime/devices.hpp"

namespace getrf::runtime {

/// Enqueues the batch on the caller's stream. If the workspace cannot be had, it returns false and has done nothing.
/// It calls `starting` once it has all that it needs.
bool enqueue_large_members(const Placement& placement, void* callers_stream, const Batch& batch, lu::Options options,
                           const std::function<void()>& starting);

/// Frees the streams and the memory that are kept for such batches.
void release_large_members();

}  // namespace getrf::runtime
