// The allocations of <getrf/memory.h>.
#include <getrf/memory.h>

#include <map>

#include "api/routine.hpp"

namespace getrf::api {
namespace {

/// Memory goes back to where it came from, whichever handle is in use by then.
struct Source {
  Backend* backend = nullptr;
  Device* device = nullptr;
  Memory memory = Memory::device;

  void deallocate(void* pointer) const {
    if (runtime::is_lost(*backend)) return;
    memory == Memory::device ? device->deallocate(pointer) : device->deallocate_pinned(pointer);
  }
};

/// The caller holds the lock.
std::map<void*, Source>& allocations() {
  static auto& table = *new std::map<void*, Source>;
  return table;
}

void* allocate(const runtime::Placement& placement, Memory memory, size_t size) {
  const Source source{placement.backend, placement.start().front(), memory};
  const auto bytes = static_cast<int64_t>(size);
  void* const pointer = runtime::making_room([&] {
    return memory == Memory::device ? source.device->allocate(bytes) : source.device->allocate_pinned(bytes);
  });
  try {
    const auto lock = runtime::lock_shared_state();
    allocations().insert_or_assign(pointer, source);
  } catch (...) {
    source.deallocate(pointer);
    throw;
  }
  return pointer;
}

void deallocate(void* pointer, Memory memory, std::string_view fault) {
  if (pointer == nullptr) return;
  auto lock = runtime::lock_shared_state();
  const auto entry = allocations().find(pointer);
  require(entry != allocations().end() && entry->second.memory == memory, 1, "pointer", fault);
  const Source source = allocations().extract(entry).mapped();
  lock.unlock();
  source.deallocate(pointer);
}

void check_request(Call& call, size_t bytes, void** pointer) {
  call.check(bytes <= most_bytes, "bytes", "is larger than any memory");
  call.check(pointer != nullptr, "pointer", "is null");
}

}  // namespace
}  // namespace getrf::api

using namespace getrf::api;
using namespace getrf::runtime;

getrf_int_t getrf_malloc_device(getrf_int_t device, size_t bytes, void** pointer) {
  if (pointer != nullptr) *pointer = nullptr;
  return checked(nullptr, [&](Call& call) {
    const Devices devices(call.settings(), Memory::device);
    call.check(device >= 0 && device < devices.limit(), "device", "is no logical device");
    check_request(call, bytes, pointer);
    if (bytes > 0)
      *pointer = allocate({&devices.backend(), {devices.physical(static_cast<int>(device))}}, Memory::device, bytes);
  });
}

getrf_int_t getrf_free_device(void* pointer) {
  return guard([&] { deallocate(pointer, Memory::device, "is no live result of getrf_malloc_device"); });
}

getrf_int_t getrf_malloc_pinned(size_t bytes, void** pointer) {
  if (pointer != nullptr) *pointer = nullptr;
  return checked(nullptr, [&](Call& call) {
    check_request(call, bytes, pointer);
    if (bytes > 0) *pointer = allocate(place_host_call(call.settings()), Memory::host, bytes);
  });
}

getrf_int_t getrf_free_pinned(void* pointer) {
  return guard([&] { deallocate(pointer, Memory::host, "is no live result of getrf_malloc_pinned"); });
}
