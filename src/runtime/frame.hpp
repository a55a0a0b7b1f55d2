#pragma once

#include <functional>
#include <span>

#include "lu/workspace.hpp"
#include "runtime/cache.hpp"
#include "runtime/errors.hpp"
#include "runtime/handle.hpp"
#include "runtime/log.hpp"

namespace getrf::runtime {

/// Algorithms in a row, which return LAPACK's info. It runs on a counting workspace first, and then on memory.
using Work = std::function<int64_t(lu::DeviceGroup&, lu::Workspace&)>;

/// One call, once its arguments are checked: reserves everything, runs the work, and reports. It alone owns memory, and
/// knows whether an operand has been written.
class Frame {
 public:
  explicit Frame(const getrf_handle& handle) : handle_(handle) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame();

  [[nodiscard]] const Settings& settings() const { return handle_.settings; }

  /// The streams of a blocking call, which must have been placed.
  lu::DeviceGroup& group();

  /// The bytes that `work` cannot do without, on the device where it takes most.
  int64_t device_bytes(const Work& work);

  /// The bytes that a call on a host matrix of `host_bytes` may take on each device. It asks the devices only if the
  /// cache lacks the `wanted` ones.
  int64_t budget(int64_t wanted, int64_t host_bytes);

  /// Whether the memory for `work` could be had, for a caller that has another way.
  bool try_reserve(const Work& work, Route route = Route::offload);

  /// Runs `work` after the handle's stream, and waits for it. Route::none is for a mere copy, which leaves no trace.
  int64_t run(Route route, const Work& work);

  /// Runs `work` on the calling thread, which overwrites host operands and returns info.
  template <class CpuWork>
  int64_t run_on_cpu(CpuWork work) {
    start_on_cpu();
    return work();
  }

  /// Runs the devices' algorithms on the CPU, for host operands that are too small for a device or too large. The call
  /// is no longer placed afterwards.
  int64_t run_on_host_backend(const Work& work);

  /// Whether the call's workspace is larger than the cache keeps between calls.
  [[nodiscard]] bool outgrows_cache() const;
  /// Exchanges the call's streams and workspace, which may be none, for a caller that keeps its own.
  void swap_workspace(CacheEntries& kept) { taken_.swap(kept); }

  /// Enqueues `work` on the handle's stream, with a group of the handle's and in the caller's device memory. That
  /// has `spare` bytes more than async_bytes.
  void enqueue(lu::DeviceGroup& group, std::span<std::byte> memory, int64_t spare, const Work& work);

  /// Enqueues a batch on the handle's stream.
  void enqueue(const Batch& batch);

  /// Keeps the failure's text for getrf_last_error, and returns the code that is true of the operands.
  [[nodiscard]] getrf_int_t report(const std::exception& failure) const;

  [[nodiscard]] bool host_operand_written() const { return host_operand_written_; }

  /// For pinned memory that a failed transport may still be using.
  void abandon_pinned_memory() { entry().pinned.abandon(); }

  Placement placement;  ///< without a back end until the call is placed

 protected:
  [[nodiscard]] const getrf_handle& handle() const { return handle_; }

  bool has_device_output = false;
  bool streams_reach_operands = false;  ///< a host operand is pinned or managed, so earlier work may still be using it

 private:
  CacheEntry& entry();
  /// With memory to spare, if the work wants some and the devices have it.
  lu::Workspace reserve(Route route, const Work& work);
  lu::Workspace allocate(Route route, const lu::Workspace& sizes);
  void wait_for_host_operands();
  void start_on_cpu();
  /// Gives the streams and memory back to the cache.
  void leave_devices();

  const getrf_handle& handle_;
  CacheEntries taken_;
  bool started_ = false;
  bool running_ = false;  ///< stays set after a failure, whose streams and memory the next call does not get
  bool host_operand_written_ = false;
};

/// The handle's own group for asynchronous work on a device. It is made now if need be, with all that it will need.
lu::DeviceGroup& async_group(getrf_handle& handle, const Placement& placement);

/// The size of the caller's memory for Frame::enqueue.
int64_t async_bytes(lu::DeviceGroup& group, const Work& work);

}  // namespace getrf::runtime
