#pragma once

#include "backend/blas_call.hpp"

namespace getrf::host {

void run_blas(const BlasCall& call);

}  // namespace getrf::host
