#include "backend/cuda/context.hpp"

#include <algorithm>

namespace getrf::cuda {
namespace {

CUresult attribute(void* value, CUpointer_attribute which, CUdeviceptr memory) {
  return GETRF_CALL_DRIVER(cuPointerGetAttribute, value, which, memory);
}

CUresult set_current(CUcontext context) { return GETRF_CALL_DRIVER(cuCtxSetCurrent, context); }

CUcontext current_context() {
  CUcontext context = nullptr;
  check(GETRF_CALL_DRIVER(cuCtxGetCurrent, &context), "asking for the current context");
  return context;
}

/// Of the current context. Each of the two limits can be asked for only where it applies.
int count_multiprocessors(CUcontext context, int ordinal) {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, ordinal), "counting multiprocessors");
  CUexecAffinityParam limit{};
  if (GETRF_CALL_DRIVER(cuCtxGetExecAffinity, &limit, CU_EXEC_AFFINITY_TYPE_SM_COUNT) == CUDA_SUCCESS &&
      limit.param.smCount.val > 0) {
    count = std::min(count, static_cast<int>(limit.param.smCount.val));
  }
  CUdevResource part{};
  if (GETRF_CALL_DRIVER(cuCtxGetDevResource, context, &part, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS &&
      part.sm.smCount > 0) {
    count = std::min(count, static_cast<int>(part.sm.smCount));
  }
  return count;
}

}  // namespace

ContextScope::ContextScope(CUcontext context) : context_(context), previous_(current_context()) {
  if (previous_ != context_) check(set_current(context_), "selecting a context");
}

ContextScope::~ContextScope() {
  // This fails only if the program has destroyed its own context, and then none is the right one.
  if (previous_ != context_ && set_current(previous_) != CUDA_SUCCESS) static_cast<void>(set_current(nullptr));
}

ContextName ContextName::of_card(int ordinal) {
  ContextName name{current_context()};
  const auto identify = [&] { return GETRF_CALL_DRIVER(cuCtxGetId, name.handle, &name.id); };
  CUdevice card = -1;
  // A context that has been reset or destroyed can still be current, and then has no device.
  const bool is_on_card =
      name.handle != nullptr && GETRF_CALL_DRIVER(cuCtxGetDevice, &card) == CUDA_SUCCESS && card == ordinal;
  if (is_on_card && identify() == CUDA_SUCCESS) return name;

  // The runtime keeps the primary context that it starts, so ours need not be retained.
  check(cudaInitDevice(ordinal, 0, 0), "starting a device");
  check(GETRF_CALL_DRIVER(cuDevicePrimaryCtxRetain, &name.handle, ordinal), "asking for a device's context");
  const CUresult identified = identify();
  check(GETRF_CALL_DRIVER(cuDevicePrimaryCtxRelease, ordinal), "asking for a device's context");
  check(identified, "asking for a device's context");
  return name;
}

Context::Context(ContextName name, int ordinal) : name_(name) {
  const ContextScope scope(name.handle);
  const BesideCapture beside;
  multiprocessors_ = count_multiprocessors(name.handle, ordinal);
  void* witness = nullptr;
  check(cudaMalloc(&witness, 1), "starting a device");
  witness_ = reinterpret_cast<CUdeviceptr>(witness);
  check(attribute(&witness_id_, CU_POINTER_ATTRIBUTE_BUFFER_ID, witness_), "asking about an allocation");
  check(attribute(&owner_, CU_POINTER_ATTRIBUTE_CONTEXT, witness_), "asking about an allocation");
}

bool Context::has_resources() const {
  unsigned long long id = 0;
  return attribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, witness_) == CUDA_SUCCESS && id == witness_id_;
}

}  // namespace getrf::cuda
