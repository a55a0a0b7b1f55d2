#pragma once

#include <functional>

#include "lu/device_group.hpp"
#include "lu/options.hpp"

// Work that is only enqueued, between what the caller's stream holds already and what it gets next, in the caller's
// workspace. The team has one worker, and no matrix is empty. A size depends on a matrix's alignment, not its contents.
namespace getrf::lu {

/// Makes all that the calls below would otherwise allocate on first use.
void prepare_for_async(DeviceGroup& team);

/// Forks the worker's streams from the caller's, runs `enqueue`, and joins them again, even after a failure, so that a
/// capture of the caller's stream can end.
void enqueue_within(DeviceGroup& team, void* callers_stream, const std::function<void()>& enqueue);

/// Integers of `width` bytes in device memory.
struct DeviceResults {
  void* ipiv = nullptr;
  void* info = nullptr;
  int width = 0;
};

template <class T>
int64_t factor_workspace(DeviceGroup& team, View<T> a, const Options& options);

template <class T>
void enqueue_factor(DeviceGroup& team, View<T> a, DeviceResults results, std::byte* workspace, const Options& options);

template <class T>
int64_t solve_workspace(DeviceGroup& team, View<T> factors, int64_t nrhs);

/// The other arguments are as for Solver::enqueue.
template <class T>
void enqueue_solve(DeviceGroup& team, Op op, View<T> factors, Integers ipiv, View<T> b, std::byte* workspace,
                   void* info, int64_t complaint);

}  // namespace getrf::lu
