// What libgetrf exports for the Python package alone, which is built together with it. This is no part of the API.
#pragma once

#include <getrf/factors.h>

#include <functional>
#include <optional>

#include "backend/host/stack.hpp"
#include "kernels/common/determinant.hpp"

namespace getrf::api {

/// One call on a stack. On a device it is only enqueued unless it `checks`, and X must be packed.
struct StackCall {
  enum class Task { factor, solve, invert, determinants, copy };

  Task task = Task::factor;
  int precision = 0;  ///< as tuning::precision
  Stack a;
  bool is_factored = false;  ///< A and `ipiv` hold factors already, and are only read
  char trans = 'N';          ///< of a solve with those

  /// With this, the factors are kept too: in `lu`, or else in A. Either must be packed.
  getrf_int_t* ipiv = nullptr;
  bool pivots_from_zero = false;  ///< only to factor, solve or invert
  std::optional<Stack> lu{};
  getrf_int_t* info = nullptr;  ///< if set, gets that of each factorization

  /// Gets the solutions, inverses or copies. A has one member, or one for each of these. That of a singular member has
  /// infinities or NaNs, unless the call `checks`. That of one with a bad pivot has NaNs.
  Stack x{};
  std::optional<Stack> b{};  ///< without it, X holds the right-hand sides

  kernels::Determinants::Form form{};
  void* values = nullptr;
  void* scales = nullptr;

  /// Gets the fraction that is done, and may throw to end the call. On a device it makes a long factorization wait.
  std::function<void(double)> progress{};

  /// Set for device memory only. It gives memory that lasts for the call's work, or null if there is too little.
  std::function<void*(size_t bytes)> allocate{};
  bool allocator_waits = false;  ///< as in getrf_handle
  void* stream = nullptr;
  bool checks = false;  ///< it waits for the device to find a singular member, except in a graph's capture

  /// If set, it gets the MatrixGradient of X, which must be packed, and of these `solutions`, which lie like X.
  void* gradient = nullptr;
  const void* solutions = nullptr;

  /// If set, A holds square bands in LAPACK's storage. They are factored, or their factors solved with, in place: with
  /// `ipiv`, packed stacks, and neither `lu` nor `b`.
  std::optional<int64_t> kl{};
};

}  // namespace getrf::api

extern "C" {

/// Returns a status. On the host, or if the call `checks`, it may also be the info of the first singular member, whose
/// number goes to *member.
getrf_int_t getrf_private_run_stack(const getrf::api::StackCall* call, int64_t* member)
    GETRF_SYMBOL(getrf_private_run_stack);

/// Whether the settings may send the call to a GPU. Asking starts nothing.
bool getrf_private_may_use_gpu(const getrf::api::StackCall* call) GETRF_SYMBOL(getrf_private_may_use_gpu);

/// How many of its right-hand sides a solve on host memory takes at a time, if it is to be interrupted.
getrf_int_t getrf_private_columns_per_step(const getrf::api::StackCall* call)
    GETRF_SYMBOL(getrf_private_columns_per_step);

/// Copies the scaled matrix of an object that refines to the host, by rows and with no padding.
getrf_int_t getrf_private_factors_matrix(getrf_factors_t factors, void* rows)
    GETRF_SYMBOL(getrf_private_factors_matrix);
}
