#pragma once

#include "kernels/batched/member_copy.hpp"
#include "kernels/kernels.hpp"

// The launchers for batches. They need no workspace, take empty members too, and write every member's info. Elements
// need be aligned only to their real type.
namespace getrf::kernels {

/// Up to this order a member lies in the registers of a thread.
inline constexpr int largest_tiny_member = 2;

/// Up to this order a member lies in the registers of a warp, or of a part of one.
inline constexpr int largest_small_member = 32;

/// The right-hand sides that the lanes of a small member solve one after the other, if the card is full.
inline constexpr int small_member_columns = 32;

/// Up to this order the lanes also factor; a longer row leaves them too few registers.
template <class T>
inline constexpr int largest_member_in_lanes = sizeof(T) > 8 ? 16 : largest_small_member;

/// What shapes the launches for larger members. The values are in the library's tuning table.
struct BatchTuning {
  int shared_factor_rows;    ///< up to which a member is factored in shared memory, unless there are few
  int shared_factor_warps;   ///< on a multiprocessor, for such members
  int one_block_panels;      ///< up to so many, one block factors a whole member in device memory,
  int last_panels;           ///< and of a larger one the last so many
  int deep_update_panels;    ///< with more, an update applies most_update_panels, and otherwise half as many
  int update_threads;        ///< of a block that updates or solves some columns, if there are blocks to spare
  int update_columns;        ///< of a block that updates, likewise,
  int last_update_columns;   ///< or this many if two blocks then take all, which spares a third that has few
  int solve_bytes;           ///< of shared memory for a block's right-hand sides,
  int solve_fewest_columns;  ///< unless that holds fewer than these
  int solve_most_columns;
};

// getrf, or the first half of gesv. With `solves` they do the whole of gesv.

template <class T>
cudaError_t factor_tiny_members(const Queue& queue, const Batch& batch, bool solves);

/// For empty members, and up to largest_member_in_lanes.
template <class T>
cudaError_t factor_small_members(const Queue& queue, const Batch& batch, bool solves);

/// Whether they fit, and are factored faster there.
template <class T>
bool factors_in_shared_memory(const Queue& queue, const Batch& batch, const BatchTuning& tuning, bool solves);
template <class T>
cudaError_t factor_in_shared_memory(const Queue& queue, const Batch& batch, const BatchTuning& tuning, bool solves);

/// At any size.
template <class T>
cudaError_t factor_members(const Queue& queue, const Batch& batch, const BatchTuning& tuning);

/// The same for members that vary, in a time that does not depend on their bounds.
template <class T>
cudaError_t factor_varying_members(const Queue& queue, const Batch& batch);

inline constexpr int most_update_panels = 8;

template <class T>
bool has_room_for_deep_updates(const Queue& queue);

struct Update {
  int k;  ///< the first column of the panels
  int panels;
  int begin;  ///< of the columns, which lie on one side of the panels. On the left they get only the row exchanges
  int end;
};

/// A step of factor_members.
template <class T>
cudaError_t update_members(const Queue& queue, const Batch& batch, const BatchTuning& tuning, Update update);

// getrs, getri, or the second half of gesv.

template <class T>
cudaError_t solve_tiny_members(const Queue& queue, const Batch& batch);

template <class T>
cudaError_t solve_small_members(const Queue& queue, const Batch& batch);

/// A warp for each right-hand side, at any size. Not for getri.
template <class T>
cudaError_t solve_by_warps(const Queue& queue, const Batch& batch);

template <class T>
bool solves_in_shared_memory(const Queue& queue, const Batch& batch);
template <class T>
cudaError_t solve_in_shared_memory(const Queue& queue, const Batch& batch, const BatchTuning& tuning);

/// At any size.
template <class T>
cudaError_t solve_members(const Queue& queue, const Batch& batch, const BatchTuning& tuning);

template <class T>
cudaError_t copy_member(const Queue& queue, const Batch& batch, const MemberCopy& copy);

}  // namespace getrf::kernels
