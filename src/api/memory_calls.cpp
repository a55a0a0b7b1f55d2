// The allocations of <getrf/memory.h>.
#include <getrf/memory.h>

#include <map>

#include "api/arguments.hpp"
#include "runtime/cache.hpp"
#include "runtime/process.hpp"

namespace getrf::api {
namespace {

/// Where memory came from. It goes back there, whichever handle is in use by then.
struct Source {
  Backend* backend = nullptr;
  Device* device = nullptr;  ///< null for pinned memory

  [[nodiscard]] Memory memory() const { return device != nullptr ? Memory::device : Memory::host; }
  [[nodiscard]] void* allocate(int64_t bytes) const {
    return device != nullptr ? device->allocate(bytes) : backend->allocate_pinned(bytes);
  }
  void deallocate(void* pointer) const {
    if (is_lost(*backend)) return;
    device != nullptr ? device->deallocate(pointer) : backend->deallocate_pinned(pointer);
  }
};

/// The caller holds the lock.
std::map<void*, Source>& allocations() {
  static auto& table = *new std::map<void*, Source>;
  return table;
}

void* allocate_making_room(const Source& source, int64_t bytes) {
  try {
    return source.allocate(bytes);
  } catch (const Error&) {
    release_idle_teams();
    return source.allocate(bytes);
  }
}

void* allocate(const Source& source, size_t bytes) {
  void* const pointer = allocate_making_room(source, static_cast<int64_t>(bytes));
  try {
    const auto lock = lock_shared_state();
    allocations().insert_or_assign(pointer, source);
  } catch (...) {
    source.deallocate(pointer);
    throw;
  }
  return pointer;
}

void deallocate(void* pointer, Memory memory, std::string_view fault) {
  if (pointer == nullptr) return;
  auto lock = lock_shared_state();
  const auto entry = allocations().find(pointer);
  require(entry != allocations().end() && entry->second.memory() == memory, 1, "pointer", fault);
  const Source source = allocations().extract(entry).mapped();
  lock.unlock();
  source.deallocate(pointer);
}

void check_request(Arguments& arguments, size_t bytes, void** pointer) {
  arguments.check(bytes <= most_bytes, "bytes", "is larger than any memory");
  arguments.check(pointer != nullptr, "pointer", "is null");
}

}  // namespace
}  // namespace getrf::api

using namespace getrf::api;
using namespace getrf::runtime;

getrf_int_t getrf_malloc_device(getrf_int_t device, size_t bytes, void** pointer) {
  if (pointer != nullptr) *pointer = nullptr;
  return guard([&] {
    const Settings& settings = active_handle().settings;
    const Devices devices(settings, Memory::device);
    Arguments arguments(settings);
    arguments.check(device >= 0 && device < devices.limit(), "device", "is no logical device");
    check_request(arguments, bytes, pointer);
    if (bytes == 0) return;
    getrf::Backend& backend = devices.backend();
    *pointer = allocate({&backend, &backend.device(devices.physical(static_cast<int>(device)))}, bytes);
  });
}

getrf_int_t getrf_free_device(void* pointer) {
  return guard([&] { deallocate(pointer, Memory::device, "is no live result of getrf_malloc_device"); });
}

getrf_int_t getrf_malloc_pinned(size_t bytes, void** pointer) {
  if (pointer != nullptr) *pointer = nullptr;
  return guard([&] {
    const Settings& settings = active_handle().settings;
    Arguments arguments(settings);
    check_request(arguments, bytes, pointer);
    if (bytes > 0) *pointer = allocate({place_host_call(settings).backend, nullptr}, bytes);
  });
}

getrf_int_t getrf_free_pinned(void* pointer) {
  return guard([&] { deallocate(pointer, Memory::host, "is no live result of getrf_malloc_pinned"); });
}
