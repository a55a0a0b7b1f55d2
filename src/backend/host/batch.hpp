#pragma once

#include "backend/backend.hpp"

namespace getrf::host {

/// Runs a batch at once. Small members are shared among threads; large ones take turns with the BLAS's threads.
void run_batch(const Batch& batch);

void find_determinants(const Determinants& call);

void copy_member(const Batch& batch, const MemberCopy& copy);

}  // namespace getrf::host
