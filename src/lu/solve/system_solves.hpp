#pragma once

#include "lu/solve/refine.hpp"

// Solves with a System, for the matrix as it was before it was scaled.
namespace getrf::lu {

/// The columns of op(A) X = B.
template <class T>
struct RightHandSides {
  Op op = Op::none;
  Range columns;
  Operand<T> b;
  Operand<T> x;  ///< may be B
  /// If set, it gets each batch of columns of the solution in place of X. It also runs when counting.
  std::function<void(Range columns, View<T> batch)> use{};
  // The rest is for a system that refines.
  bool has_guess = false;  ///< in X, only where it is not scaled
  BackwardError kind = BackwardError::componentwise;
  double* forward_errors = nullptr;
  double* backward_errors = nullptr;
};

struct Solved {
  int64_t end = 0;  ///< of the columns that were stored. Single precision can fall short of the rest
  int steps = 0;    ///< of refinement, in the batch that took most
};

/// For a system whose info is 0.
template <class T>
Solved solve_system(DeviceGroup& group, Workspace& workspace, const System<T>& system, const RightHandSides<T>& sides,
                    const Options& options);

/// How many columns that takes at a time, if it refines.
int64_t refinement_batch_width(int64_t column_bytes, int64_t nrhs, const Options& options);

/// X = inv(A), from factors in A's precision whose info is 0.
template <class T>
void invert_system(DeviceGroup& group, Workspace& workspace, const System<T>& system, const Operand<T>& x,
                   const Options& options);

/// D -= C inv(A) B, for these columns of B and D.
template <class T>
Solved schur_complement(DeviceGroup& group, Workspace& workspace, const System<T>& system, Range columns,
                        const Operand<T>& b, const Operand<T>& c, const Operand<T>& d, const Options& options);

}  // namespace getrf::lu
