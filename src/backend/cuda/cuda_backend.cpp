#include <nvtx3/nvToolsExt.h>

#include <array>
#include <map>
#include <mutex>
#include <vector>

#include "backend/cuda/cuda_device.hpp"
#include "backend/cuda/nccl.hpp"
#include "backend/cuda/status.hpp"
#include "backend/error.hpp"

namespace getrf {
namespace cuda {
namespace {

std::string version_text(int version) {
  return std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10);
}

int count_devices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;
  discard(status);
  // CUDA has one error for a driver that is too old and for none at all; only the version tells them apart.
  int driver = 0;
  discard(cudaDriverGetVersion(&driver));
  if (driver == 0) throw Error(GETRF_ERROR_NO_DEVICE, "no CUDA driver is installed");
  if (status == cudaErrorInsufficientDriver) {
    throw Error(GETRF_ERROR_DRIVER, "the driver supports CUDA " + version_text(driver) + ", and the library needs " +
                                        version_text(CUDART_VERSION));
  }
  throw Error(status == cudaErrorSystemDriverMismatch ? GETRF_ERROR_DRIVER : GETRF_ERROR_NO_DEVICE,
              std::string("starting CUDA: ") + cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status));
}

class CudaBackend final : public Backend {
 public:
  CudaBackend() : devices_(count_devices()) {}

  [[nodiscard]] int device_count() const override { return static_cast<int>(devices_.size()); }

  [[nodiscard]] int current_device() const override {
    int ordinal = 0;
    check(cudaGetDevice(&ordinal), "asking for the current device");
    return ordinal;
  }

  [[nodiscard]] int device_of_stream(void* callers_stream) const override {
    if (devices_.size() == 1) return 0;
    auto* const stream = static_cast<cudaStream_t>(callers_stream);
    if (stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread) return current_device();
    CUcontext context = nullptr;
    const CUresult status = GETRF_CALL_DRIVER(cuStreamGetCtx, stream, &context);
    // Some drivers do not tell for a green context's stream, which serves only while that context is current.
    if (status == CUDA_ERROR_NOT_SUPPORTED) return current_device();
    check(status, "asking for a stream's context");
    const ContextScope scope(context);
    return current_device();
  }

  [[nodiscard]] Device& device(int physical) override {
    cublas();  // a card without it cannot start, which a call must learn before it writes anything
    Slot& slot = devices_.at(physical);
    const ContextName context = ContextName::of_card(physical);
    const std::lock_guard lock(slot.starting);
    return slot.by_context.try_emplace(context.id, physical, context).first->second;
  }

  /// The driver answers without making a context, and with zeros for memory that it does not know.
  [[nodiscard]] Location locate(const void* memory) const override {
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                     CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    std::array<void*, 3> values{&type, &managed, &ordinal};
    check(GETRF_CALL_DRIVER(cuPointerGetAttributes, names.size(), names.data(), values.data(),
                            reinterpret_cast<CUdeviceptr>(memory)),
          "asking where a pointer points");
    if (managed != 0) return {MemoryKind::managed};
    if (type == CU_MEMORYTYPE_DEVICE) return {MemoryKind::device, ordinal};
    return {type == CU_MEMORYTYPE_HOST ? MemoryKind::pinned : MemoryKind::pageable};
  }

  [[nodiscard]] CollectivesLibrary* collectives() override { return &nccl_library(); }

  void begin_range(const char* name) override { nvtxRangePushA(name); }
  void end_range() override { nvtxRangePop(); }

 private:
  /// A card is started by the first call that uses it.
  struct Slot {
    std::mutex starting;
    std::map<unsigned long long, CudaDevice> by_context;
  };
  std::vector<Slot> devices_;
};

}  // namespace
}  // namespace cuda

Backend& cuda_backend() {
  // Never destroyed: other threads, and other libraries' destructors, may still call during exit.
  static auto* const backend = new cuda::CudaBackend;
  return *backend;
}

bool has_no_gpu() {
  int count = 0;
  int driver = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  cuda::discard(status);
  cuda::discard(cudaDriverGetVersion(&driver));
  if (status == cudaSuccess) return count == 0;
  return driver == 0 || status == cudaErrorNoDevice || status == cudaErrorStubLibrary;
}

}  // namespace getrf
