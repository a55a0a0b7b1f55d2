#pragma once

#include "kernels/common/staging.hpp"
#include "kernels/kernels.hpp"

namespace getrf::kernels {

/// In one launch. It must not be empty.
cudaError_t stage(const Queue& queue, const Staging& staging);

}  // namespace getrf::kernels
