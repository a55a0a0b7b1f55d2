// MAGMA's start and end, devices, queues and memory.
#include <getrf/getrf.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <sstream>

#include "queue.hpp"
#include "status.hpp"

using namespace getrf::magma;

namespace {

thread_local magma_device_t chosen_device = 0;

/// Libraries pair magma_init with magma_finalize for each of their objects.
constinit std::atomic<int64_t> open_inits = 0;

// MAGMA's current device is CUDA's, which its programs also set and use directly.
#ifdef GETRF_WITH_CUDA
void set_cuda_device(int physical) {
  if (on_cuda()) check_cuda("magma_setdevice", cudaSetDevice(physical));
}

magma_device_t current_device() {
  int physical = 0;
  if (!on_cuda() || !check_cuda("magma_getdevice", cudaGetDevice(&physical))) return chosen_device;
  if (getrf_get_physical_device(chosen_device) == physical) return chosen_device;
  for (magma_device_t device = 0; device < getrf_get_device_count(); ++device) {
    if (getrf_get_physical_device(device) == physical) return device;
  }
  return chosen_device;
}

bool free_with_cuda(void* pointer, bool pinned) {
  if ((pinned ? cudaFreeHost(pointer) : cudaFree(pointer)) == cudaSuccess) return true;
  static_cast<void>(cudaGetLastError());  // or the program's next check would find it
  return false;
}

void synchronize_device() {
  if (on_cuda()) check_cuda("magma_device_sync", cudaDeviceSynchronize());
}

magma_event_t create_event(const char* call, bool timed) {
  cudaEvent_t event = nullptr;
  const unsigned flags = timed ? cudaEventDefault : cudaEventDisableTiming;
  return on_cuda() && check_cuda(call, cudaEventCreateWithFlags(&event, flags)) ? event : nullptr;
}

void destroy_event(magma_event_t event) {
  if (event != nullptr) check_cuda("magma_event_destroy", cudaEventDestroy(event));
}
#else
magma_event_t create_event(const char* /*call*/, bool /*timed*/) { return nullptr; }
void destroy_event(magma_event_t /*event*/) {}
void synchronize_device() {}
void set_cuda_device(int /*physical*/) {}
magma_device_t current_device() { return chosen_device; }
bool free_with_cuda(void* /*pointer*/, bool /*pinned*/) { return false; }
#endif

/// Programs take a null pointer for a failure, so they get memory even for 0 bytes.
size_t at_least_one(size_t bytes) { return std::max<size_t>(bytes, 1); }

/// MAGMA's allocators are CUDA's, so its programs mix the two.
magma_int_t free_memory(void* pointer, bool pinned) {
  const getrf_int_t result = pinned ? getrf_free_pinned(pointer) : getrf_free_device(pointer);
  if (result != -1) return translate(result);
  return free_with_cuda(pointer, pinned) ? MAGMA_SUCCESS : MAGMA_ERR_INVALID_PTR;
}

}  // namespace

magma_int_t magma_init(void) {
  const getrf_int_t count = getrf_get_device_count();
  if (count < 0) return translate(count);
  ++open_inits;
  return MAGMA_SUCCESS;
}

magma_int_t magma_finalize(void) {
  int64_t open = open_inits;
  while (open > 0 && !open_inits.compare_exchange_weak(open, open - 1)) continue;
  const magma_int_t released = open > 1 ? MAGMA_SUCCESS : translate(getrf_release());
  return take_failure() != MAGMA_SUCCESS ? MAGMA_ERR : released;
}

void magma_print_environment(void) {
  const getrf_int_t backend = getrf_get_backend();
  if (!check(__func__, backend)) return;
  std::printf("%% libgetrf %s in place of MAGMA, %zu-bit integers, %s back end\n", getrf_version(),
              8 * sizeof(magma_int_t), backend == GETRF_BACKEND_CUDA ? "CUDA" : "host");
}

double magma_wtime(void) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double magma_sync_wtime(magma_queue_t queue) {
  magma_queue_sync(queue);
  return magma_wtime();
}

magma_int_t magma_num_gpus(void) {
  const char* const text = std::getenv("MAGMA_NUM_GPUS");
  std::istringstream words(text == nullptr ? "" : text);
  if ((words >> std::ws).eof()) return 1;
  long asked = 0;
  if (!(words >> asked) || asked < 1 || !(words >> std::ws).eof()) {
    // As in MAGMA, the work goes on.
    static constinit std::atomic<bool> warned = false;
    if (!warned.exchange(true))
      static_cast<void>(
          std::fprintf(stderr, "getrf: warning: MAGMA_NUM_GPUS must be a whole number, 1 or more; using one GPU\n"));
    return 1;
  }
  const getrf_int_t count = getrf_get_device_count();
  return check(__func__, count) ? static_cast<magma_int_t>(std::min<long>(asked, count)) : 1;
}

void magma_getdevices(magma_device_t* devices, magma_int_t size, magma_int_t* count) {
  const magma_int_t present = getrf_get_device_count();
  *count = check(__func__, present) ? std::clamp<magma_int_t>(size, 0, present) : 0;
  for (magma_int_t i = 0; i < *count; ++i) devices[i] = i;
}

void magma_getdevice(magma_device_t* device) { *device = current_device(); }

void magma_setdevice(magma_device_t device) {
  const getrf_int_t physical = getrf_get_physical_device(device);
  if (!check(__func__, physical)) return;
  chosen_device = device;
  set_cuda_device(static_cast<int>(physical));
}

void magma_device_sync(void) { synchronize_device(); }

// As in MAGMA, the queue's device becomes the current one.
void magma_queue_create_from_cuda(magma_device_t device, CUstream_st* stream, void* /*cublas*/, void* /*cusparse*/,
                                  magma_queue_t* queue) {
  magma_setdevice(device);
  *queue = new (std::nothrow) magma_queue{device, stream};
  if (*queue == nullptr) fail("magma_queue_create", getrf_strerror(GETRF_ERROR_HOST_MEMORY));
}

void magma_queue_create(magma_device_t device, magma_queue_t* queue) {
  magma_queue_create_from_cuda(device, nullptr, nullptr, nullptr, queue);
}

void magma_queue_destroy(magma_queue_t queue) { delete queue; }

void magma_queue_sync(magma_queue_t queue) { OnQueueDevice(__func__, queue).synchronize(); }

magma_int_t magma_queue_get_device(magma_queue_t queue) { return queue != nullptr ? queue->device : current_device(); }

CUstream_st* magma_queue_get_cuda_stream(magma_queue_t queue) { return queue != nullptr ? queue->stream : nullptr; }

void magma_event_create(magma_event_t* event) { *event = create_event(__func__, true); }

void magma_event_create_untimed(magma_event_t* event) { *event = create_event(__func__, false); }

void magma_event_destroy(magma_event_t event) { destroy_event(event); }

magma_int_t magma_malloc(magma_ptr* pointer, size_t bytes) {
  return allocation_result(getrf_malloc_device(current_device(), at_least_one(bytes), pointer), MAGMA_ERR_DEVICE_ALLOC);
}

magma_int_t magma_malloc_pinned(void** pointer, size_t bytes) {
  return allocation_result(getrf_malloc_pinned(at_least_one(bytes), pointer), MAGMA_ERR_HOST_ALLOC);
}

magma_int_t magma_malloc_cpu(void** pointer, size_t bytes) {
  constexpr size_t cache_line = 64;
  *pointer = nullptr;
  const bool failed = bytes > PTRDIFF_MAX || posix_memalign(pointer, cache_line, at_least_one(bytes)) != 0;
  return failed ? MAGMA_ERR_HOST_ALLOC : MAGMA_SUCCESS;
}

magma_int_t magma_free(magma_ptr pointer) { return free_memory(pointer, false); }

magma_int_t magma_free_pinned(void* pointer) { return free_memory(pointer, true); }

magma_int_t magma_free_cpu(void* pointer) {
  std::free(pointer);
  return MAGMA_SUCCESS;
}
