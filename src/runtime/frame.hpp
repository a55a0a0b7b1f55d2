#pragma once

#include <optional>
#include <span>

#include "runtime/cache.hpp"
#include "runtime/errors.hpp"
#include "runtime/handle.hpp"
#include "runtime/log.hpp"
#include "runtime/plan.hpp"
#include "runtime/workspace_sizes.hpp"

namespace getrf::runtime {

/// Carries out a call's plan once its arguments are checked: reserves everything, runs or enqueues the work, and
/// reports. It alone owns memory, and knows whether an operand has been written.
class Frame : public Plan {
 public:
  explicit Frame(const getrf_handle& handle) : Plan(handle.settings), handle_(handle) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame();

  /// The streams of a blocking call, which must have been placed.
  lu::DeviceGroup& group();

  /// Runs `work` after the handle's stream, and waits for it. Route::offload keeps within room(), with native products
  /// if only those fit. Route::none is for a mere copy, which leaves no trace.
  int64_t run(Route route, const Work& work);

  /// The same for a caller that has another way. Gives nothing, and has done nothing, if the call is not placed or the
  /// memory cannot be had.
  std::optional<int64_t> try_run(Route route, const Work& work);

  /// The bytes that a call on a host matrix may take on each device. It asks the devices only if the cache lacks the
  /// `wanted` ones.
  int64_t room(int64_t wanted = tuning::never);

  /// Runs `work` on the calling thread, which overwrites host operands and returns info.
  template <class CpuWork>
  int64_t run_on_cpu(CpuWork work) {
    wait_for_host_operands();
    host_operand_written_ = true;
    return work();
  }

  /// Runs the devices' algorithms on the CPU, for host operands that are too small for a device or too large. The call
  /// is no longer placed afterwards.
  int64_t run_on_host_backend(const Work& work);

  /// Whether the call's workspace is larger than the cache keeps between calls.
  [[nodiscard]] bool outgrows_cache() const;
  /// Exchanges the call's streams and workspace, which may be none, for a caller that keeps its own.
  void swap_workspace(CacheEntries& kept) { taken_.swap(kept); }

  /// Enqueues `work` on the handle's stream, in the caller's device memory. `sizes` were counted for that.
  void enqueue(lu::DeviceGroup& group, const lu::Workspace& sizes, std::byte* memory, const Work& work);

  /// Enqueues a batch on the handle's stream. Its workspace, if any, comes from the handle's allocator or the device's.
  void enqueue(Batch batch, bool is_one_matrix);
  void enqueue_bands(Batch batch);
  void enqueue(const Staging& staging);
  void enqueue(const Determinants& determinants);

  /// Whether the handle's stream is a part of a graph's capture, which nothing can wait for.
  [[nodiscard]] bool is_captured();

  /// Waits for the handle's stream, which writes these infos on the device. Gives the first that is not 0, and its
  /// member; or else 0.
  getrf_int_t await_infos(const getrf_int_t* infos, int64_t count, int64_t& member);

  /// Keeps the failure's text for getrf_last_error, and returns the code that is true of the operands.
  [[nodiscard]] getrf_int_t report(const std::exception& failure) const;

  /// For pinned memory that a failed transport may still be using.
  void abandon_pinned_memory() { entry().pinned.abandon(); }

 protected:
  [[nodiscard]] const getrf_handle& handle() const { return handle_; }

  bool has_device_output = false;
  bool streams_reach_operands = false;  ///< a host operand is pinned or managed, so earlier work may still be using it

 private:
  CacheEntry& entry();
  lu::Workspace reserve(Route route, const Work& work);
  lu::Workspace allocate(Route route, const lu::Workspace& sizes);
  int64_t run_reserved(Route route, const Work& work, lu::Workspace workspace);
  Device& device_of_batch();
  /// The work on one member of a batch. Every member takes the same workspace.
  using MemberWork = std::function<void(lu::DeviceGroup&, lu::Workspace&, int64_t index)>;
  bool enqueue_members(int64_t count, const MemberWork& member);
  /// Runs `enqueue` with the groups' streams ordered after the handle's, and then orders that one after them.
  void fork_and_join(std::span<lu::DeviceGroup* const> groups, const std::function<void()>& enqueue);
  void wait_for_host_operands();
  /// Gives the streams and memory back to the cache.
  void leave_devices();

  const getrf_handle& handle_;
  CacheEntries taken_;
  bool started_ = false;
  bool running_ = false;  ///< stays set after a failure, whose streams and memory the next call does not get
  bool host_operand_written_ = false;
};

}  // namespace getrf::runtime
