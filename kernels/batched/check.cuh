// Whether a member is to be solved: its pivots are in range, and for gesv and getri its U is not singular.
#pragma once

#include "kernels/batched/members.cuh"
#include "kernels/panel/pivot_search.cuh"

namespace getrf::kernels {

template <class T>
__device__ bool has_bad_pivot(const Batch& batch, const MemberOf<T>& p, int i) {
  const int64_t pivot = p.ipiv[i];
  return pivot < 1 || !batch.allows_pivot(i, pivot - 1, p.n);
}

template <class T>
__device__ bool stops_inverse(const Batch& batch, const MemberOf<T>& p, int i) {
  return batch.routine == Batch::Routine::getri && magnitude(T(p.a[i + i * p.lda])) == 0;
}

/// Every warp finds the same; the one that `reports` writes info, which gesv has already.
template <class T>
__device__ bool check_in_warp(const Batch& batch, int64_t index, const MemberOf<T>& p, bool reports) {
  if (batch.routine == Batch::Routine::gesv) return batch.info[index] == 0;
  bool bad_pivots = false;
  unsigned earliest_zero = 0;
  for (int i = this_lane(); i < p.n && p.nrhs > 0; i += warp_size) {
    bad_pivots |= has_bad_pivot<T>(batch, p, i);
    if (stops_inverse<T>(batch, p, i)) earliest_zero = max(earliest_zero, ~static_cast<unsigned>(i));
  }
  bad_pivots = __any_sync(all_lanes, bad_pivots);
  const int zero = static_cast<int>(~warp_max(earliest_zero) + 1);
  const int info = p.error != 0 ? p.error : bad_pivots ? -batch.ipiv.argument : zero;
  if (reports && this_lane() == 0) batch.report(index, info);
  if (reports && batch.gives_nan(info)) p.fill_with_nan(0, p.nrhs, this_lane(), warp_size);
  return batch.goes_on(info);
}

/// The same by a block, whose threads share the rows unless they find a fault.
template <class T>
__device__ bool check_in_block(const Batch& batch, int64_t index, const MemberOf<T>& p, bool reports) {
  if (batch.routine == Batch::Routine::gesv) return batch.info[index] == 0;
  bool faulty = p.error != 0;
  for (int i = threadIdx.x; i < p.n && p.nrhs > 0; i += blockDim.x) {
    faulty |= has_bad_pivot<T>(batch, p, i) | stops_inverse<T>(batch, p, i);
  }
  if (__syncthreads_or(faulty)) return check_in_warp<T>(batch, index, p, reports && threadIdx.x < warp_size);
  if (reports && threadIdx.x == 0) batch.report(index, 0);
  return true;
}

}  // namespace getrf::kernels
