// Work on stacks in host memory. Small matrices are batches on the CPU; the library places each large one.
#pragma once

#include "handles.hpp"
#include "stack.hpp"

namespace getrf::python::host {

/// How many right-hand sides to solve in one call. A long solve on the CPU goes in steps, so that it can be
/// interrupted.
Int columns_at_a_time(Int n, Int nrhs);

void factor(const Packed& a, Int* ipiv, Int* info, const Progress& progress);

/// X overwrites B. There is one matrix of factors for each member of B, or one for all.
void substitute(char trans, const Packed& factors, const Int* ipiv, const Packed& b, const Progress& progress);

// The calls below leave their inputs alone, and copy only a few members at a time.

struct ZeroPivot {
  int64_t member;
  Int info;
};

/// Solves A X = B, or A X = I if `b` is null, with one matrix A for each member of X or one for all. Goes on past
/// singular members, whose X is NaN, and gives the first.
std::optional<ZeroPivot> solve(const Strided& a, const Strided* b, const Strided& x, const Progress& progress);

/// Stores each member's determinant; or, if `logarithms` is not null, its sign and the logarithm of its magnitude.
void determinants(const Strided& a, void* values, void* logarithms, const Progress& progress);

}  // namespace getrf::python::host
