#include "testing/support/context.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <string>

#include "runtime/process.hpp"

namespace getrf::testing {
namespace {

std::shared_ptr<std::byte> owned(void* memory, Int (*deallocate)(void*)) {
  return {static_cast<std::byte*>(memory), [=](void* ours) { EXPECT_EQ(deallocate(ours), 0) << getrf_last_error(); }};
}

}  // namespace

bool Machine::is_present() const {
  if (kind != Kind::cuda) return true;
  // Any other failure is a GPU that should work, and must fail the tests.
  const Error* const failure = runtime::start_cuda().failure();
  return failure == nullptr || failure->status() != GETRF_ERROR_NO_DEVICE;
}

void Buffer::write(const void* from) const {
  if (on_device) return must_succeed(getrf_set_matrix(Int(size), 1, 1, from, Int(size), memory.get(), Int(size)));
  std::memcpy(memory.get(), from, size);
}

void Buffer::read(void* to) const {
  if (on_device) return must_succeed(getrf_get_matrix(Int(size), 1, 1, memory.get(), Int(size), to, Int(size)));
  std::memcpy(to, memory.get(), size);
}

std::vector<Int> Buffer::integers() const {
  std::vector<Int> values(size / sizeof(Int));
  read(values.data());
  return values;
}

Buffer host_buffer(size_t bytes, bool pinned) {
  if (!pinned) return {{new std::byte[bytes], std::default_delete<std::byte[]>()}, bytes};
  void* memory = nullptr;
  must_succeed(getrf_malloc_pinned(bytes, &memory));
  return {owned(memory, getrf_free_pinned), bytes};
}

Context::Context(const Machine& machine, uint64_t seed, ShuffledSettings cards, int devices) {
  settings().backend = machine.kind == Machine::Kind::host ? GETRF_BACKEND_HOST : GETRF_BACKEND_CUDA;
  settings().offload_min = 0;
  settings().switches.leaf = machine.leaf;
  if (machine.kind == Machine::Kind::shuffled) {
    if (machine.generation > 0) cards.properties.generation = machine.generation;
    shuffled_ = std::make_unique<ShuffledBackend>(devices, seed, cards);
    backend_ = settings().backend_override = shuffled_.get();
  } else {
    settings().devices.assign(devices, 0);
  }
  if (machine.kind == Machine::Kind::cuda) backend_ = runtime::start_cuda().value();
  if (machine.kind == Machine::Kind::cuda && std::getenv("GETRF_TEST_ALL_CARDS") != nullptr) {
    for (int i = 0; i < devices; ++i) settings().devices[i] = i % backend_->device_count();
  }
  getrf_use(handle());
}

Context::~Context() {
  reusable_.clear();
  getrf_use(nullptr);
  handle_.reset();
  if (!shuffled_) return;
  EXPECT_EQ(getrf_release(), 0);
  EXPECT_TRUE(allows_violations || shuffled_->violations().empty()) << shuffled_->violations().front();
  for (int device = ShuffledBackend::pinned; device < shuffled_->device_count(); ++device) {
    EXPECT_EQ(shuffled_->live_allocations(device), 0) << "on device " << device;
  }
}

// A shuffled machine checks bounds, so there each buffer is new. Elsewhere reuse saves time.
Buffer Context::device_buffer(size_t bytes, int device) {
  for (const Buffer& old : reusable_) {
    const bool there = backend_->locate(old.memory.get()).device == getrf_get_physical_device(device);
    if (there && old.memory.use_count() == 1 && old.size >= bytes) return {old.memory, bytes, true};
  }
  void* memory = nullptr;
  must_succeed(getrf_malloc_device(device, bytes, &memory));
  Buffer buffer{owned(memory, getrf_free_device), bytes, true};
  if (!shuffled_) reusable_.push_back(buffer);
  return buffer;
}

Buffer Context::device_integers(const std::vector<Int>& values, int device) {
  Buffer buffer = device_buffer(values.size() * sizeof(Int), device);
  buffer.write(values.data());
  return buffer;
}

CallFailed::CallFailed(Int result)
    : std::runtime_error("a call returned " + std::to_string(result) + ": " + getrf_last_error()), result(result) {}

void must_succeed(Int result) {
  if (result != 0) throw CallFailed(result);
}

}  // namespace getrf::testing
