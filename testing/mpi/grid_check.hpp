#pragma once

#include "testing/mpi/grid_matrix.hpp"
#include "testing/testers/verdict.hpp"

namespace getrf::testers {

/// As check_factors, with no process holding more than its share: Check::factorization takes three more such shares,
/// and Check::solve, which solves with pXgetrs, a few vectors. Every process gets the verdict.
template <class T>
Verdict check_grid_factors(const Source<T>& a, GridMatrix<T>& factors, Int info, Check check, double tolerance);

/// The same for an X that should solve op(A) X = B.
template <class T>
Verdict check_grid_solution(const Source<T>& a, char trans, const Source<T>& b, GridMatrix<T>& x, double tolerance);

}  // namespace getrf::testers
