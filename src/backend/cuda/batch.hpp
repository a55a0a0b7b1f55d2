#pragma once

#include "backend/backend.hpp"
#include "kernels/kernels.hpp"

namespace getrf::cuda {

/// Launches the kernels for a batch's routine, precision and size, in the current context.
cudaError_t run_batch(const kernels::Queue& queue, const Batch& batch);

cudaError_t copy_member(const kernels::Queue& queue, const Batch& batch, const MemberCopy& copy);

}  // namespace getrf::cuda
