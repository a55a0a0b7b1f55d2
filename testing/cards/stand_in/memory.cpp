// Allocations, copies and fills. All memory is the host's, and starts as zeros.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "machine.hpp"

namespace getrf::cards {
namespace {

using Kind = Allocation::Kind;

size_t total_bytes(int card) { return static_cast<size_t>(model_of(card).memory_gib) << 30; }

size_t free_bytes(int card) {
  size_t bytes = total_bytes(card);
  for (const auto& [start, allocation] : machine().allocations) {
    if (allocation.kind == Kind::device && allocation.context->card == card) bytes -= allocation.bytes;
  }
  return bytes;
}

void add_allocation(Kind kind, void* start, size_t bytes, CUcontext context) {
  machine().allocations[start] = {kind, static_cast<std::byte*>(start), bytes, context, ++machine().last_id};
}

void* allocate(Kind kind, size_t bytes, CUcontext context) {
  if (bytes == 0) return nullptr;
  if (kind == Kind::device && bytes > free_bytes(context->card)) throw Refusal{cudaErrorMemoryAllocation};
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw Refusal{cudaErrorMemoryAllocation};
  add_allocation(kind, start, bytes, context);
  return start;
}

cudaError_t allocating_call(const char* name, Kind kind, void** start, size_t bytes) {
  return runtime_call(name, [&] {
    require_no_capture();
    *start = allocate(kind, bytes, current_context());
  });
}

void free_one_of(std::initializer_list<Kind> kinds, void* start) {
  if (start == nullptr) return;
  const Allocation* const allocation = find_allocation(start);
  require(allocation != nullptr && allocation->start == start && std::ranges::count(kinds, allocation->kind) == 1,
          cudaErrorInvalidValue, "the pointer is no live allocation of this kind");
  release(*allocation);
}

cudaError_t freeing_call(const char* name, std::initializer_list<Kind> kinds, void* start) {
  const auto body = [&] {
    require_no_capture();
    free_one_of(kinds, start);
  };
  return runtime_call(name, body, Fails::afterwards);
}

/// Returns the allocation, or null for pageable memory.
const Allocation* require_within_one(const void* address, size_t bytes) {
  const Allocation* const allocation = find_allocation(address);
  require(
      allocation == nullptr || static_cast<const std::byte*>(address) + bytes <= allocation->start + allocation->bytes,
      cudaErrorInvalidValue, "the range leaves its allocation");
  return allocation;
}

size_t extent(size_t pitch, size_t width, size_t height) { return height == 0 ? 0 : (height - 1) * pitch + width; }

void require_pitch(size_t pitch, size_t width) {
  require(pitch >= width && pitch <= std::numeric_limits<int32_t>::max(), cudaErrorInvalidPitchValue,
          "the pitch is below the width, or too large");
}

void copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
          cudaStream_t stream) {
  const Allocation* const target = require_within_one(to, extent(to_pitch, width, height));
  const Allocation* const source = require_within_one(from, extent(from_pitch, width, height));
  for (const Allocation* side : {source, target}) {
    if (side == nullptr || side->kind != Kind::device || side->context == stream->context) continue;
    ++(reaches(stream->context, *side) ? record().peer_copies : record().staged_copies);
  }
  enqueue(stream);
  if (target == nullptr && stream->capture == nullptr) wait_on_host(stream->after);
  for (size_t j = 0; j < height && width * height <= most_bytes_moved; ++j) {
    std::memmove(static_cast<std::byte*>(to) + j * to_pitch, static_cast<const std::byte*>(from) + j * from_pitch,
                 width);
  }
}

void fill(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  require_on_card(stream->context, to, extent(pitch, width, height));
  enqueue(stream);
  for (size_t j = 0; j < height && width * height <= most_bytes_moved; ++j) {
    std::memset(static_cast<std::byte*>(to) + j * pitch, value, width);
  }
}

}  // namespace

const Allocation* find_allocation(const void* address) {
  const auto& allocations = machine().allocations;
  const auto next = allocations.upper_bound(address);
  if (next == allocations.begin()) return nullptr;
  const Allocation& allocation = std::prev(next)->second;
  return address < allocation.start + allocation.bytes ? &allocation : nullptr;
}

bool reaches(CUcontext context, const Allocation& allocation) {
  return allocation.kind != Kind::device || allocation.context == context ||
         context->peers.contains(allocation.context);
}

void require_on_card(CUcontext context, const void* address, size_t bytes) {
  const Allocation* const allocation = require_within_one(address, bytes);
  require(allocation != nullptr, cudaErrorIllegalAddress, "an operand is pageable or freed memory");
  require(reaches(context, *allocation), cudaErrorIllegalAddress, "an operand is memory of another context");
}

void release(const Allocation& allocation) {
  std::byte* const start = allocation.start;
  if (allocation.kind != Kind::registered) munmap(start, allocation.bytes);
  machine().allocations.erase(start);
}

}  // namespace getrf::cards

using namespace getrf::cards;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return runtime_call(__func__, [&] {
    *free = free_bytes(current_context()->card);
    *total = total_bytes(current_context()->card);
  });
}

cudaError_t cudaMalloc(void** start, size_t bytes) { return allocating_call(__func__, Kind::device, start, bytes); }

cudaError_t cudaMallocManaged(void** start, size_t bytes, unsigned /*flags*/) {
  return allocating_call(__func__, Kind::managed, start, bytes);
}

cudaError_t cudaHostAlloc(void** start, size_t bytes, unsigned /*flags*/) {
  return allocating_call(__func__, Kind::pinned, start, bytes);
}

cudaError_t cudaHostRegister(void* start, size_t bytes, unsigned /*flags*/) {
  return runtime_call(__func__, [&] {
    require_no_capture();
    require(find_allocation(start) == nullptr, cudaErrorHostMemoryAlreadyRegistered, "the memory is pinned already");
    add_allocation(Kind::registered, start, bytes, current_context());
  });
}

cudaError_t cudaFree(void* start) { return freeing_call(__func__, {Kind::device, Kind::managed}, start); }
cudaError_t cudaFreeHost(void* start) { return freeing_call(__func__, {Kind::pinned}, start); }
cudaError_t cudaHostUnregister(void* start) { return freeing_call(__func__, {Kind::registered}, start); }

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return runtime_call(__func__, [&] {
    require_no_capture();
    *pool = &machine().pools.emplace_back(CUmemPoolHandle_st{{current_context()}, properties->location.id});
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr /*attribute*/, void* /*value*/) {
  return runtime_call(__func__, [&] { live(pool); });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  const auto destroy = [&] { live(pool)->destroyed = true; };
  return runtime_call(__func__, destroy, Fails::afterwards);
}

cudaError_t cudaMallocFromPoolAsync(void** start, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    const CUcontext context = resolve(stream)->context;
    *start = allocate(Kind::device, bytes, live(pool)->card == context->card ? context : primary_context(pool->card));
  });
}

cudaError_t cudaFreeAsync(void* start, cudaStream_t stream) {
  const auto body = [&] {
    resolve(stream);
    free_one_of({Kind::device}, start);
  };
  return runtime_call(__func__, body, Fails::afterwards);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  return runtime_call(__func__, [&] { copy(to, bytes, from, bytes, bytes, 1, resolve(stream)); });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    require_pitch(to_pitch, width);
    require_pitch(from_pitch, width);
    copy(to, to_pitch, from, from_pitch, width, height, resolve(stream));
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return runtime_call(__func__, [&] { fill(to, bytes, value, bytes, 1, resolve(stream)); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    require_pitch(pitch, width);
    fill(to, pitch, value, width, height, resolve(stream));
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
