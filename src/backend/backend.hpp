#pragma once

#include <functional>
#include <memory>
#include <tuple>

#include "backend/kernels.hpp"
#include "backend/view.hpp"

// What the algorithms ask of a device. The rules are CUDA's, and every failure is thrown as an Error. No call leaves
// the thread's current device changed.
namespace getrf {

namespace kernels {
struct Batch;  // both in kernels/batched
struct MemberCopy;
struct Determinants;  // both in kernels/common
struct Staging;
}  // namespace kernels
struct BlasCall;
using kernels::Batch;
using kernels::Determinants;
using kernels::MemberCopy;
using kernels::Staging;

/// A point in a stream's work. It may be recorded again; a wait refers to the record that was latest when it was made.
class Event {
 public:
  virtual ~Event() = default;
  /// Blocks the host until the point is reached.
  virtual void synchronize() = 0;
  /// Whether synchronize would return at once.
  [[nodiscard]] virtual bool reached() = 0;
  /// For timed events of one device, both reached.
  [[nodiscard]] virtual double seconds_since(const Event& earlier) const = 0;
};

/// Work that runs in order on one device, and in no order with other streams except through events.
class Stream {
 public:
  virtual ~Stream() = default;

  /// The event must belong to this stream's device.
  virtual void record(Event& event) = 0;
  /// The event may belong to any device. One that was never recorded holds nothing up.
  virtual void wait(const Event& event) = 0;
  /// Blocks the host until all work so far is done, and throws if any of it failed.
  virtual void synchronize() = 0;

  /// Each side is this device's memory, host memory, or memory of a device that this one reaches. Pageable host memory
  /// may block the host.
  virtual void copy_bytes(Input<std::byte> from, View<std::byte> to) = 0;
  virtual void set_zero(View<std::byte> memory) = 0;
  /// to[i] = from[i] + addend, stored as integers of `width` bytes (4 or 8). Both are this device's memory.
  virtual void export_integers(const int64_t* from, int64_t count, int64_t addend, void* to, int width) = 0;
  /// Reads a caller's 1-based pivots of a square matrix, and sets *info to 0, or to `bad_pivots` if one is out of
  /// range.
  virtual void import_pivots(const void* ipiv, int width, Pivots pivots, int64_t* info, int64_t bad_pivots) = 0;
  /// Turns all the pivots of a square matrix into the `order` of Move. If *info is not 0, that becomes all -1.
  virtual void order_rows(Pivots pivots, const int64_t* info, int64_t* order) = 0;
  /// Its pivots and infos may be pinned memory.
  virtual void run_batch(const Batch& batch) = 0;
  virtual void copy_member(const Batch& batch, const MemberCopy& copy) = 0;

  /// The multiplications that Kernels::integer_gemm has made in integers since the last call. The stream is idle.
  virtual int64_t take_integer_multiplies() = 0;

  /// Makes now whatever the kernels would allocate on first use.
  virtual void prepare_kernels() {}
  /// Later kernels work in these scratch_bytes() of the device, in place of memory that the stream owns.
  virtual void use_scratch(std::byte* /*memory*/) {}
  [[nodiscard]] virtual int64_t scratch_bytes() const { return 0; }
  /// Whether the stream is a part of a graph's capture.
  [[nodiscard]] virtual bool is_captured() { return false; }

  template <class T>
  void copy(Input<T> from, View<T> to) {
    copy_bytes(from.bytes(), to.bytes());
  }
  template <class T>
  Kernels<T>& kernels() {
    return std::get<Kernels<T>&>(all_kernels());
  }

 protected:
  using AllKernels =
      std::tuple<Kernels<float>&, Kernels<double>&, Kernels<std::complex<float>>&, Kernels<std::complex<double>>&>;
  virtual AllKernels all_kernels() = 0;
};

enum class Priority { normal, high };
enum class Timing { off, on };

struct DeviceProperties {
  [[nodiscard]] constexpr bool is_cpu() const { return generation == 0; }

  int generation = 0;                 ///< the major number of a GPU's compute capability
  bool shares_host_memory = false;    ///< it has no memory of its own
  bool slow_double = false;           ///< double precision runs at a sixteenth of single or less
  bool reads_pageable = false;        ///< kernels can work on ordinary host memory
  bool needs_full_alignment = false;  ///< complex elements must lie at multiples of their whole size
  bool has_int8_gemm = false;         ///< the build has our own kernel for integer products on this card
  int multiprocessors = 0;            ///< that the context may use
  int largest_cluster = 0;            ///< in blocks; 0 without clusters
  int shared_bytes = 0;               ///< the most that one block can have
  int64_t memory_bytes = 0;           ///< of a card with memory of its own, in all
};

/// Memory for the work that follows on a caller's stream, or null if there is too little. It is freed in that stream's
/// order too, and the host waits for neither.
using StreamAllocator = std::function<std::shared_ptr<std::byte>(void* callers_stream, int64_t bytes)>;

class Device {
 public:
  virtual ~Device() = default;
  [[nodiscard]] virtual const DeviceProperties& properties() const = 0;
  [[nodiscard]] virtual int64_t free_memory() const = 0;

  /// Memory aligned to 256 bytes, for bytes > 0.
  [[nodiscard]] virtual void* allocate(int64_t bytes) = 0;
  virtual void deallocate(void* memory) = 0;
  /// The same in host memory that every device copies at full speed.
  [[nodiscard]] virtual void* allocate_pinned(int64_t bytes) = 0;
  virtual void deallocate_pinned(void* memory) = 0;

  [[nodiscard]] virtual std::unique_ptr<Stream> make_stream(Priority priority) = 0;
  [[nodiscard]] virtual std::unique_ptr<Event> make_event(Timing timing) = 0;

  /// Stream::record and Stream::wait for a stream of the caller's; null is the default stream. One of another device
  /// throws ForeignStream.
  virtual void record_on(void* callers_stream, Event& event) = 0;
  virtual void wait_on(void* callers_stream, const Event& event) = 0;
  /// Enqueues a whole batch on such a stream. It takes no workspace, and so needs no stream of the library's.
  virtual void run_batch_on(void* callers_stream, const Batch& batch) = 0;
  virtual void find_determinants_on(void* callers_stream, const Determinants& call) = 0;
  virtual void stage_on(void* callers_stream, const Staging& staging) = 0;
  virtual void run_blas_on(void* callers_stream, const BlasCall& call) = 0;
  /// Whether such a stream is a part of a graph's capture.
  [[nodiscard]] virtual bool is_captured(void* /*callers_stream*/) const { return false; }
  /// One that keeps up to `idle_bytes` between uses while it lives. It is null if the device has none.
  [[nodiscard]] virtual StreamAllocator make_allocator(int64_t /*idle_bytes*/) { return nullptr; }

  /// Whether this device's streams can copy from and to the other's memory; sets that up on first use.
  [[nodiscard]] virtual bool reaches(Device& other) = 0;
};

class CollectivesLibrary;

enum class MemoryKind {
  pageable,
  pinned,
  device,
  managed,
  anywhere  ///< on the host back end, where any memory serves as any device's
};

struct Location {
  MemoryKind kind = MemoryKind::pageable;
  int device = 0;  ///< the physical device, for device memory. Managed memory has no owner
};

/// The physical devices of one kind. A back end and its devices serve any number of threads at once.
class Backend {
 public:
  virtual ~Backend() = default;
  [[nodiscard]] virtual int device_count() const = 0;
  [[nodiscard]] virtual int current_device() const = 0;
  /// A default stream is the current device's.
  [[nodiscard]] virtual int device_of_stream(void* /*callers_stream*/) const { return current_device(); }
  /// As the calling thread sees it: each context that the program makes on a card is another Device. All live forever.
  [[nodiscard]] virtual Device& device(int physical) = 0;
  [[nodiscard]] virtual Location locate(const void* memory) const = 0;

  /// Null if the back end has no such thing. Throws if it cannot be loaded.
  [[nodiscard]] virtual CollectivesLibrary* collectives() { return nullptr; }

  /// Named ranges of the calling thread, for a vendor's profiler.
  virtual void begin_range(const char* /*name*/) {}
  virtual void end_range() {}
};

/// One device, the CPU, whose streams run their work at once.
Backend& host_backend();

/// Starts CUDA. Throws GETRF_ERROR_NO_DEVICE (in a build without CUDA too) or GETRF_ERROR_DRIVER; its device() throws
/// GETRF_ERROR_ARCHITECTURE for a card that the build has no code for.
Backend& cuda_backend();

/// After cuda_backend() has thrown: whether there is no GPU to start, as opposed to one that fails.
bool has_no_gpu();

/// Whether anything in this process has started CUDA. Asking starts nothing.
bool process_uses_cuda();

}  // namespace getrf
