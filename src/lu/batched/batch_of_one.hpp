#pragma once

#include "backend/tuning.hpp"
#include "kernels/batched/batch.hpp"
#include "lu/factors.hpp"

// A call on a small device matrix is bound by its launches, and the kernels for batches need only one.
namespace getrf::lu {

/// Describes such a call, all but its info. For getri, B is A. Bad pivots give the info `-ipiv_position`.
template <class T>
Batch batch_of_one(Batch::Routine routine, Op op, View<T> a, Ipiv ipiv, View<T> b, int ipiv_position = 1) {
  const auto operand = [](View<T> matrix) { return Batch::Operand{matrix.data, 0, false, 0, {matrix.ld, {}}}; };
  return {.routine = routine,
          .precision = tuning::precision<T>,
          .pivoting = ipiv.data != nullptr,
          .transposed = op != Op::none,
          .conjugated = op == Op::conjugate_transpose && is_complex<T>,
          .diagonals = {},
          .m = {a.m, {}},
          .n = {a.n, {}},
          .nrhs = {b.n, {}},
          .a = operand(a),
          .ipiv = {ipiv.data, 0, false, ipiv_position, {}},
          .b = operand(b),
          .info = {},
          .count = 1};
}

/// Runs it on the group's only device, waits, and returns info. The batch's info needs only its width.
int64_t run_batch_of_one(DeviceGroup& group, Workspace& workspace, Batch batch, bool ipiv_on_host);

}  // namespace getrf::lu
