#pragma once

#include <gtest/gtest.h>

#include <array>
#include <initializer_list>
#include <memory>
#include <ostream>

#include "precisions.hpp"
#include "runtime/handle.hpp"
#include "testing/support/shuffled_backend.hpp"

namespace getrf::testing {

/// What the calls run on. The names of those that need a GPU start with "Cuda".
struct Machine {
  enum class Kind { host, shuffled, cuda };

  const char* name;
  Kind kind;
  LeafKind leaf = LeafKind::best;

  [[nodiscard]] bool is_present() const;
  friend std::ostream& operator<<(std::ostream& out, const Machine& machine) { return out << machine.name; }
};

inline constexpr Machine host_machine{"Host", Machine::Kind::host};
inline constexpr Machine shuffled_machine{"Shuffled", Machine::Kind::shuffled};
inline constexpr Machine cuda_machine{"Cuda", Machine::Kind::cuda};
inline constexpr Machine portable_cuda_machine{"CudaPortable", Machine::Kind::cuda, LeafKind::portable};
inline constexpr Machine any_height_cuda_machine{"CudaAnyHeight", Machine::Kind::cuda, LeafKind::any_height};
inline constexpr auto all_machines = {host_machine, shuffled_machine, cuda_machine, portable_cuda_machine,
                                      any_height_cuda_machine};

/// While it lives, this thread's calls run on the machine, with eight logical devices and every size offloaded. At its
/// end a shuffled machine must have seen no violation, and no leak.
class Rig {
 public:
  static constexpr int device_count = 8;

  explicit Rig(const Machine& machine, uint64_t seed = 1, const ShuffledSettings& shuffled = {.widest_leaf = 16},
               int devices = device_count);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  [[nodiscard]] getrf_handle_t handle() { return handle_.get(); }
  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] ShuffledBackend& shuffled() const { return *shuffled_; }

  [[nodiscard]] bool is_shuffled() const { return shuffled_ != nullptr; }

  bool allows_violations = false;

  /// Memory on a logical device that lasts until the next request for the same device and slot.
  std::byte* device_memory(int device, size_t bytes, int slot = 0);
  /// The same, but returns the code of a failure.
  Int try_device_memory(int device, size_t bytes, int slot, void*& memory);

 private:
  struct Block {
    void* memory = nullptr;
    size_t bytes = 0;
  };

  std::unique_ptr<getrf_handle> handle_ = std::make_unique<getrf_handle>();
  std::unique_ptr<ShuffledBackend> shuffled_;
  Backend* backend_ = &host_backend();
  std::array<std::array<Block, 3>, GETRF_MAX_DEVICES> blocks_;
};

/// Throws, which fails the test, unless a call returned 0.
void must_succeed(Int result);

/// For tests over machines. Skips those that are not there.
class MachineTest : public ::testing::TestWithParam<Machine> {
 protected:
  void SetUp() override;
  std::unique_ptr<Rig> rig;
};

#define INSTANTIATE_FOR_MACHINES(suite, ...) \
  INSTANTIATE_TEST_SUITE_P(On, suite, ::testing::Values(__VA_ARGS__), ::testing::PrintToStringParamName())

}  // namespace getrf::testing
