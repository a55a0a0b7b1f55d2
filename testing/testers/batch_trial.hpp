#pragma once

#include "testing/testers/source.hpp"
#include "testing/testers/table.hpp"

namespace getrf::testers {

/// Times and checks one call on a batch of matrices like this one, and fills in the row.
template <class T>
void run_batch_trial(const Options& options, const Source<T>& source, Row& row);

}  // namespace getrf::testers
