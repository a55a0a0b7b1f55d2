#pragma once

#include "backend/collectives.hpp"

namespace getrf::cuda {

/// Loads NCCL on first use, and throws if there is none.
CollectivesLibrary& nccl_library();

}  // namespace getrf::cuda
