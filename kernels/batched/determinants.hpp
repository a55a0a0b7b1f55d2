#pragma once

#include "kernels/common/determinant.hpp"
#include "kernels/kernels.hpp"

namespace getrf::kernels {

/// In one launch, for a count above 0.
cudaError_t find_determinants(const Queue& queue, const Determinants& call);

}  // namespace getrf::kernels
