#include "testing/benchmark/partitions.hpp"

#include <cuda.h>

#include <array>
#include <stdexcept>
#include <string>
#include <vector>

#include "backend/cuda/cuda_device.hpp"
#include "backend/cuda/cuda_stream.hpp"

namespace getrf::benchmark {

#if CUDA_VERSION >= 12050
namespace {

#define CALL_DRIVER(function, ...) cuda::check(GETRF_CALL_DRIVER(function, __VA_ARGS__), #function)

class Partition final : public cuda::CudaDevice {
 public:
  explicit Partition(CUdevResource resource) : CudaDevice(0, cuda::ContextName::of_card(0)) {
    if (resource.sm.smCount != partition_multiprocessors) throw std::runtime_error("the card splits into other sizes");
    CUdevResourceDesc description = nullptr;
    CALL_DRIVER(cuDevResourceGenerateDesc, &description, &resource, 1U);
    CALL_DRIVER(cuGreenCtxCreate, &green_, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  }

  std::unique_ptr<Stream> make_stream(Priority priority) override {
    int lowest = 0;
    int highest = 0;
    cuda::check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "asking for the stream priorities");
    CUstream stream = nullptr;
    CALL_DRIVER(cuGreenCtxStreamCreate, &stream, green_, CU_STREAM_NON_BLOCKING,
                priority == Priority::high ? highest : lowest);
    return std::make_unique<cuda::CudaStream>(context(), properties(), stream, partition_multiprocessors);
  }

 private:
  CUgreenCtx green_ = nullptr;
};

class PartitionedCard final : public Backend {
 public:
  PartitionedCard() {
    CUdevResource whole{};
    CALL_DRIVER(cuDeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
    std::array<CUdevResource, most_partitions> parts{};
    unsigned count = most_partitions;
    CALL_DRIVER(cuDevSmResourceSplitByCount, parts.data(), &count, &whole, nullptr,
                CU_DEV_SM_RESOURCE_SPLIT_MAX_POTENTIAL_CLUSTER_SIZE, partition_multiprocessors);
    for (unsigned i = 0; i < count; ++i) partitions_.push_back(std::make_unique<Partition>(parts.at(i)));
  }

  [[nodiscard]] int device_count() const override { return static_cast<int>(partitions_.size()); }
  [[nodiscard]] int current_device() const override { return 0; }
  Device& device(int physical) override {
    if (physical >= device_count()) throw std::runtime_error("the card has too few multiprocessors");
    return *partitions_.at(physical);
  }
  [[nodiscard]] Location locate(const void* memory) const override { return card_.locate(memory); }

 private:
  Backend& card_ = cuda_backend();
  std::vector<std::unique_ptr<Partition>> partitions_;
};

}  // namespace

Backend& partitioned_card() {
  // Never destroyed, like the back end below it.
  static auto* const card = new PartitionedCard;
  return *card;
}
#else
Backend& partitioned_card() { throw std::runtime_error("partitions need CUDA 12.5 or later"); }
#endif

}  // namespace getrf::benchmark
