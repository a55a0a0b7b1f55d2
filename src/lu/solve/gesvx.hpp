#pragma once

#include <functional>

#include "lu/solve/refine.hpp"

// Solves with a System, for the matrix as it was before it was scaled.
namespace getrf::lu {

/// Copies these columns of a caller's to or from a matrix on the first device. It also runs when counting.
template <class T>
using Transfer = std::function<void(Range columns, const DistributedMatrix<T>& batch)>;

template <class T>
Transfer<T> loader(DeviceGroup& group, Workspace& workspace, Operand<T> from) {
  return
      [&, from](Range columns, const DistributedMatrix<T>& to) { load(group, workspace, from.columns(columns), to); };
}
template <class T>
Transfer<T> storer(DeviceGroup& group, Workspace& workspace, Operand<T> to) {
  return
      [&, to](Range columns, const DistributedMatrix<T>& from) { store(group, workspace, from, to.columns(columns)); };
}

/// The columns of op(A) X = B.
template <class T>
struct RightHandSides {
  Op op = Op::none;
  Range columns;
  Transfer<T> load_b;
  Transfer<T> store_x;
  // The rest is for a system that refines.
  Transfer<T> load_guess{};  ///< only where it is not scaled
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
