#pragma once

#include <memory>
#include <stdexcept>
#include <vector>

#include "runtime/handle.hpp"
#include "testing/support/precision.hpp"
#include "testing/support/shuffled_backend.hpp"

namespace getrf::testing {

/// What the calls run on. The names of those that need a GPU start with "Cuda".
struct Machine {
  enum class Kind { host, shuffled, cuda };

  const char* name;
  Kind kind;
  LeafKind leaf = LeafKind::best;
  int generation = 0;  ///< of shuffled cards, if not the one in their settings

  [[nodiscard]] bool is_present() const;
};

inline constexpr Machine host_machine{"Host", Machine::Kind::host};
inline constexpr Machine shuffled_machine{"Shuffled", Machine::Kind::shuffled};
/// Its small calls are batches of one.
inline constexpr Machine shuffled_h100_machine{"ShuffledH100", Machine::Kind::shuffled, LeafKind::best, 9};
inline constexpr Machine cuda_machine{"Cuda", Machine::Kind::cuda};
inline constexpr Machine portable_cuda_machine{"CudaPortable", Machine::Kind::cuda, LeafKind::portable};
inline constexpr Machine any_height_cuda_machine{"CudaAnyHeight", Machine::Kind::cuda, LeafKind::any_height};
inline constexpr auto one_of_each_kind = {host_machine, shuffled_machine, cuda_machine};
inline constexpr auto each_kind_and_h100 = {host_machine, shuffled_machine, shuffled_h100_machine, cuda_machine};
inline constexpr auto all_machines = {host_machine, shuffled_machine, cuda_machine, portable_cuda_machine,
                                      any_height_cuda_machine};

/// Memory on the host or on a logical device. Copies share it.
struct Buffer {
  std::shared_ptr<std::byte> memory;
  size_t size = 0;
  bool on_device = false;

  [[nodiscard]] Address at(size_t offset = 0) const { return {memory.get() + offset}; }
  void write(const void* from) const;
  void read(void* to) const;
  [[nodiscard]] std::vector<Int> integers() const;
};

Buffer host_buffer(size_t bytes, bool pinned = false);

/// While it lives, this thread's calls run on the machine, with every size offloaded. At its end a shuffled machine
/// must have seen no violation, and no leak.
class Context {
 public:
  static constexpr int device_count = 8;

  explicit Context(const Machine& machine, uint64_t seed = 1, ShuffledSettings cards = {.widest_leaf = 16},
                   int devices = device_count);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  [[nodiscard]] getrf_handle_t handle() const { return handle_.get(); }
  [[nodiscard]] runtime::Settings& settings() const { return handle_->settings; }
  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] bool is_shuffled() const { return shuffled_ != nullptr; }
  [[nodiscard]] ShuffledBackend& shuffled() const { return *shuffled_; }

  Buffer device_buffer(size_t bytes, int device = 0);
  Buffer device_integers(const std::vector<Int>& values, int device = 0);

  bool allows_violations = false;

 private:
  std::unique_ptr<getrf_handle> handle_ = std::make_unique<getrf_handle>();
  std::unique_ptr<ShuffledBackend> shuffled_;
  Backend* backend_ = &host_backend();
  std::vector<Buffer> reusable_;
};

struct CallFailed : std::runtime_error {
  explicit CallFailed(Int result);
  Int result;
};

/// Throws CallFailed, which fails the test, unless a call returned 0.
void must_succeed(Int result);

}  // namespace getrf::testing
