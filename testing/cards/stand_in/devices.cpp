// Cards, contexts, peer access and errors.
#include <cstdio>
#include <utility>

#include "machine.hpp"

using namespace getrf::cards;

namespace {

CUresult driver_call(const char* name, const std::function<void()>& body) {
  return static_cast<CUresult>(run_call(name, body, Fails::alone));
}

/// The driver starts no context by itself.
CUcontext existing_context() {
  if (this_thread().context == nullptr) throw Refusal{cudaErrorDeviceUninitialized};
  if (this_thread().context->destroyed) throw Refusal{cudaErrorContextIsDestroyed};
  return this_thread().context;
}

int attribute_of(const Model& model, cudaDeviceAttr attribute) {
  if (attribute == cudaDevAttrMultiProcessorCount) return model.multiprocessors;
  if (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin) return model.shared_kib << 10;
  if (attribute == cudaDevAttrSingleToDoublePrecisionPerfRatio) return model.double_slowdown;
  require(attribute == cudaDevAttrMemoryPoolsSupported, cudaErrorInvalidValue, "the stand-in lacks this attribute");
  return 1;
}

void describe_pointer(const Allocation& allocation, CUpointer_attribute attribute, void* value) {
  using enum Allocation::Kind;
  const bool on_host = allocation.kind == pinned || allocation.kind == registered;
  if (attribute == CU_POINTER_ATTRIBUTE_CONTEXT) {
    *static_cast<CUcontext*>(value) = allocation.context;
  } else if (attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID) {
    *static_cast<unsigned long long*>(value) = allocation.id;
  } else if (attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
    *static_cast<unsigned*>(value) = on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  } else if (attribute == CU_POINTER_ATTRIBUTE_IS_MANAGED) {
    *static_cast<unsigned*>(value) = allocation.kind == managed ? 1 : 0;
  } else {
    require(attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, cudaErrorInvalidValue,
            "the stand-in lacks this attribute");
    *static_cast<int*>(value) = allocation.context->card;
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaGetLastError() { return std::exchange(this_thread().last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t error) {
  thread_local std::array<char, 32> text;
  std::snprintf(text.data(), text.size(), "CUDA error %d", static_cast<int>(error));
  return text.data();
}

cudaError_t cudaDriverGetVersion(int* version) {
  return runtime_call(__func__, [&] { *version = CUDA_VERSION; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call(__func__, [&] { *count = models.size(); });
}

cudaError_t cudaGetDevice(int* card) {
  const ThreadState& thread = this_thread();
  return runtime_call(__func__, [&] { *card = thread.context != nullptr ? thread.context->card : thread.card; });
}

cudaError_t cudaSetDevice(int card) {
  return runtime_call(__func__, [&] {
    this_thread().context = primary_context(card);
    this_thread().card = card;
  });
}

cudaError_t cudaInitDevice(int card, unsigned /*device_flags*/, unsigned /*flags*/) {
  return runtime_call(__func__, [&] { primary_context(card); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int card) {
  return runtime_call(__func__, [&] {
    const Model& model = model_of(card);
    *properties = {};
    std::snprintf(properties->name, sizeof properties->name, "%s", model.name);
    properties->major = model.capability / 10;
    properties->minor = model.capability % 10;
    properties->totalGlobalMem = static_cast<size_t>(model.memory_gib) << 30;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int card) {
  return runtime_call(__func__, [&] { *value = attribute_of(model_of(card), attribute); });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int card, int peer) {
  return runtime_call(__func__, [&] { *can = &model_of(card) != &model_of(peer) && conditions().peers_can_connect; });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return runtime_call(__func__, [&] {
    const CUcontext context = current_context();
    require(flags == 0, cudaErrorInvalidValue, "the flags must be 0");
    require(peer != context->card && conditions().peers_can_connect, cudaErrorInvalidDevice, "the card is no peer");
    if (context != machine().primary[context->card]) throw Refusal{cudaErrorIncompatibleDriverContext};
    if (conditions().peer_error != 0) throw Refusal{static_cast<cudaError_t>(conditions().peer_error)};
    if (!context->peers.insert(primary_context(peer)).second) throw Refusal{cudaErrorPeerAccessAlreadyEnabled};
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  const auto disable = [&] {
    require(current_context()->peers.erase(primary_context(peer)) == 1, cudaErrorPeerAccessNotEnabled,
            "peer access is not enabled");
  };
  return runtime_call(__func__, disable, Fails::afterwards);
}

CUresult cuDeviceGetCount(int* count) {
  return driver_call(__func__, [&] { *count = models.size(); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice card) {
  return driver_call(__func__, [&] { *context = primary_context(card); });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice card) {
  return driver_call(__func__, [&] { live(machine().primary.at(card)); });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return driver_call(__func__, [&] { *context = this_thread().context; });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return driver_call(__func__, [&] { this_thread().context = context != nullptr ? live(context) : nullptr; });
}

CUresult cuCtxGetDevice(CUdevice* card) {
  return driver_call(__func__, [&] { *card = existing_context()->card; });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return driver_call(__func__, [&] { *id = (context != nullptr ? live(context) : existing_context())->id; });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  const bool is_default = stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  return driver_call(__func__, [&] { *context = is_default ? existing_context() : live(stream)->context; });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return driver_call(__func__, [&] {
    const Allocation* const allocation = find_allocation(reinterpret_cast<void*>(address));
    if (allocation == nullptr) throw Refusal{cudaErrorInvalidValue};
    describe_pointer(*allocation, attribute, value);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr address) {
  return driver_call(__func__, [&] {
    const Allocation* const allocation = find_allocation(reinterpret_cast<void*>(address));
    for (unsigned i = 0; i < count && allocation != nullptr; ++i)
      describe_pointer(*allocation, attributes[i], values[i]);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
