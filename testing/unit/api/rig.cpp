#include "rig.hpp"

#include <stdexcept>
#include <string>

#include "runtime/process.hpp"

namespace getrf::testing {

bool Machine::is_present() const {
  if (kind != Kind::cuda) return true;
  // Any other failure is a GPU that should work, and must fail the tests.
  const Error* const failure = runtime::start_cuda().failure();
  return failure == nullptr || failure->status() != GETRF_ERROR_NO_DEVICE;
}

Rig::Rig(const Machine& machine, uint64_t seed, const ShuffledSettings& shuffled, int devices) {
  runtime::Settings& settings = handle_->settings;
  settings.backend = machine.kind == Machine::Kind::host ? GETRF_BACKEND_HOST : GETRF_BACKEND_CUDA;
  settings.offload_min = 0;
  settings.leaf = machine.leaf;
  if (machine.kind == Machine::Kind::shuffled) {
    shuffled_ = std::make_unique<ShuffledBackend>(devices, seed, shuffled);
    backend_ = settings.backend_override = shuffled_.get();
  } else {
    settings.devices.assign(devices, 0);
  }
  if (machine.kind == Machine::Kind::cuda) backend_ = runtime::start_cuda().value();
  getrf_use(handle());
}

Rig::~Rig() {
  for (const auto& slots : blocks_) {
    for (const Block& block : slots) EXPECT_EQ(getrf_free_device(block.memory), 0) << getrf_last_error();
  }
  getrf_use(nullptr);
  handle_.reset();
  if (!shuffled_) return;
  EXPECT_EQ(getrf_release(), 0);
  if (!allows_violations) {
    EXPECT_EQ(shuffled_->violations(), std::vector<std::string>{});
  }
  for (int device = ShuffledBackend::pinned; device < shuffled_->device_count(); ++device) {
    EXPECT_EQ(shuffled_->live_allocations(device), 0) << "on device " << device;
  }
}

std::byte* Rig::device_memory(int device, size_t bytes, int slot) {
  void* memory = nullptr;
  must_succeed(try_device_memory(device, bytes, slot, memory));
  return static_cast<std::byte*>(memory);
}

Int Rig::try_device_memory(int device, size_t bytes, int slot, void*& memory) {
  Block& block = blocks_.at(device).at(slot);
  // A shuffled machine checks bounds, so there the size is exact. Elsewhere reuse saves time.
  if (shuffled_ ? bytes != block.bytes : bytes > block.bytes) {
    must_succeed(getrf_free_device(std::exchange(block, {}).memory));
    if (const Int result = getrf_malloc_device(device, bytes, &block.memory); result != 0) return result;
    block.bytes = bytes;
  }
  memory = block.memory;
  return 0;
}

void must_succeed(Int result) {
  if (result != 0) throw std::runtime_error("a call returned " + std::to_string(result) + ": " + getrf_last_error());
}

void MachineTest::SetUp() {
  if (!GetParam().is_present()) GTEST_SKIP() << "no GPU";
  rig = std::make_unique<Rig>(GetParam());
}

}  // namespace getrf::testing
