#pragma once

#include "kernels/batched/batch.hpp"
#include "kernels/kernels.hpp"

// The launchers for batches. They need no workspace, take empty members too, and write every member's info. Elements
// need be aligned only to their real type.
namespace getrf::kernels {

/// Up to this order a member lies in the registers of a warp, or of a part of one.
inline constexpr int largest_small_member = 32;

/// The right-hand sides that the lanes of a small member solve one after the other.
inline constexpr int small_member_columns = 32;

/// Up to this order the lanes also solve fast; a longer row leaves them too few registers.
template <class T>
inline constexpr int largest_fused_member = sizeof(T) > 8 ? 16 : largest_small_member;

/// Whether factor_small_members does the whole of this gesv.
template <class T>
GETRF_HOST_DEVICE bool is_fused(const Batch& batch) {
  return batch.n.value <= largest_fused_member<T> && batch.nrhs.value <= small_member_columns;
}

/// What shapes the launches for larger members. The values are in the library's tuning table.
struct BatchTuning {
  int one_block_order;         ///< up to which one block factors a member
  int one_block_order_of_few;  ///< the same with fewer members than multiprocessors
  int update_threads;          ///< of a block that updates or solves some columns, if there are blocks to spare
  int warp_columns;            ///< up to this many right-hand sides get a warp each,
  int warp_order_of_few;       ///< but with few members only up to this order
};

/// getrf of small or empty members, or gesv as far as is_fused says.
template <class T>
cudaError_t factor_small_members(const Queue& queue, const Batch& batch);

/// getrs, getri, or the second half of gesv, for small members.
template <class T>
cudaError_t solve_small_members(const Queue& queue, const Batch& batch);

/// getrf, or the first half of gesv, at any size.
template <class T>
cudaError_t factor_members(const Queue& queue, const Batch& batch, const BatchTuning& tuning);

/// getrs, getri, or the second half of gesv, at any size.
template <class T>
cudaError_t solve_members(const Queue& queue, const Batch& batch, const BatchTuning& tuning);

}  // namespace getrf::kernels
