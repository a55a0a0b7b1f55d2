// Kernels and the limits on their launches. Their registers and static shared memory are not known here.
#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "machine.hpp"

namespace getrf::cards {
namespace {

constexpr int portable_cluster = 8;

struct Kernel {
  std::string name;
  std::vector<size_t> addresses;  ///< the parameters that are or start with a pointer

  /// The code of this one admits a warp at most, unless it is for Hopper.
  [[nodiscard]] bool is_int8_gemm() const { return name.find("int8_gemm_kernel") != std::string::npos; }
  [[nodiscard]] int most_threads(const Model& model) const { return is_int8_gemm() && model.code != 90 ? 32 : 1024; }
};

std::map<const void*, Kernel>& kernels() {
  static auto& table = *new std::map<const void*, Kernel>;
  return table;
}

const Kernel& kernel_at(const void* address) {
  require(kernels().contains(address), cudaErrorInvalidDeviceFunction, "the function is no kernel");
  return kernels()[address];
}

/// The types in the last parentheses of a signature.
std::vector<std::string_view> parameters_of(std::string_view signature) {
  std::vector<std::string_view> types;
  int depth = 0;
  for (size_t i = signature.size(), end = i - 1; i-- > 0;) {
    const char letter = signature[i];
    if (letter == ')' || letter == '>') ++depth;
    if (letter == '(' || letter == '<') --depth;
    if (depth > 1 || (depth == 1 && letter != ',')) continue;
    const size_t begin = i + (letter == ',' ? 2 : 1);
    types.insert(types.begin(), signature.substr(begin, end - begin));
    end = i;
    if (depth == 0) break;
  }
  return types;
}

Kernel describe_kernel(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> signature(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                                         std::free);
  Kernel kernel{signature != nullptr ? signature.get() : symbol, {}};
  const std::vector<std::string_view> types = parameters_of(kernel.name);
  for (size_t i = 0; i < types.size(); ++i) {
    const std::string_view name = types[i].substr(0, types[i].ends_with('>') ? types[i].find('<') : types[i].size());
    const bool starts_with_pointer = name == "getrf::kernels::Matrix" || name == "getrf::kernels::Exchanges" ||
                                     name == "getrf::kernels::LeafArguments";
    if (name.ends_with('*') || starts_with_pointer) kernel.addresses.push_back(i);
  }
  return kernel;
}

int64_t volume(dim3 size) { return int64_t{size.x} * size.y * size.z; }

int64_t blocks_per_multiprocessor(const Model& model, int64_t threads, size_t shared_bytes) {
  constexpr int64_t most_blocks = 16;
  const int64_t reserved = model.capability >= 80 ? 1024 : 0;  // for each block
  const int64_t shared = std::max<int64_t>(1, static_cast<int64_t>(shared_bytes) + reserved);
  return std::min(
      {most_blocks, model.threads_per_multiprocessor / threads, (model.shared_kib * 1024 + reserved) / shared});
}

int largest_cluster(const Model& model, const KernelSettings& settings) {
  return settings.large_clusters ? model.largest_cluster : std::min(model.largest_cluster, portable_cluster);
}

void check_shape(const cudaLaunchConfig_t& launch, int most_threads, const KernelSettings& settings) {
  const dim3 grid = launch.gridDim;
  require(volume(grid) > 0 && grid.x < 1U << 31 && grid.y <= 65535 && grid.z <= 65535, cudaErrorInvalidConfiguration,
          "the grid is empty or too large");
  require(volume(launch.blockDim) > 0 && volume(launch.blockDim) <= most_threads && launch.blockDim.z <= 64,
          cudaErrorInvalidConfiguration, "the block is empty or too large");
  require(launch.dynamicSmemBytes <= static_cast<size_t>(settings.dynamic_shared_bytes), cudaErrorInvalidValue,
          "more shared memory than the kernel was allowed in this context");
}

void check_attribute(const cudaLaunchConfig_t& launch, const cudaLaunchAttribute& attribute, const Model& model,
                     const KernelSettings& settings) {
  if (attribute.id == cudaLaunchAttributeClusterDimension) {
    const dim3 cluster(attribute.val.clusterDim.x, attribute.val.clusterDim.y, attribute.val.clusterDim.z);
    require(model.code >= 90 && volume(cluster) > 0 && volume(cluster) <= largest_cluster(model, settings),
            cudaErrorInvalidClusterSize, "the cluster is too large for the card or the code");
    require(launch.gridDim.x % cluster.x == 0 && launch.gridDim.y % cluster.y == 0 && launch.gridDim.z % cluster.z == 0,
            cudaErrorInvalidClusterSize, "the grid is no multiple of the cluster");
  } else if (attribute.id == cudaLaunchAttributeCooperative) {
    const int64_t each = blocks_per_multiprocessor(model, volume(launch.blockDim), launch.dynamicSmemBytes);
    require(attribute.val.cooperative == 0 || volume(launch.gridDim) <= each * model.multiprocessors,
            cudaErrorCooperativeLaunchTooLarge, "the blocks of a cooperative launch cannot all run at once");
  } else {
    require(attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization, cudaErrorInvalidValue,
            "the stand-in lacks this attribute");
    require(model.code >= 90, cudaErrorNotSupported, "an early start needs code for sm_90 or later");
  }
}

void launch_kernel(const cudaLaunchConfig_t& launch, const void* address, void** arguments) {
  const Kernel& kernel = kernel_at(address);
  const CUcontext context = current_context();
  const Model& model = model_of(context->card);
  const cudaStream_t stream = resolve(launch.stream);
  try {
    require(stream->context == context, cudaErrorInvalidResourceHandle, "the stream belongs to another context");
    const KernelSettings& settings = context->kernels[address];
    check_shape(launch, kernel.most_threads(model), settings);
    for (unsigned i = 0; i < launch.numAttrs; ++i) check_attribute(launch, launch.attrs[i], model, settings);
    for (const size_t i : kernel.addresses) {
      if (const void* const operand = *static_cast<void**>(arguments[i])) require_on_card(context, operand, 0);
    }
  } catch (const Refusal& refusal) {
    throw Refusal{refusal.error, refusal.broken_rule + ", on the " + model.name + ", in " + kernel.name};
  }
  enqueue(stream);
  ++record().kernels[context->card];
  record().blocks += volume(launch.gridDim);
  if (kernel.is_int8_gemm()) ++record().integer_products;
}

}  // namespace
}  // namespace getrf::cards

using namespace getrf::cards;

// What nvcc's code calls. Only launches with <<< >>> use the last four, and libgetrf has none.
extern "C" {
void** __cudaRegisterFatBinary(void* /*code*/) {
  static void* module = nullptr;
  return &module;
}
void __cudaRegisterFatBinaryEnd(void** /*module*/) {}
void __cudaUnregisterFatBinary(void** /*module*/) {}
void __cudaRegisterVar(void** /*module*/, ...) {}
void __cudaRegisterFunction(void** /*module*/, const char* address, char* /*code*/, const char* symbol, ...) {
  kernels()[address] = describe_kernel(symbol);
}
cudaError_t __cudaGetKernel(...) { return cudaErrorNotSupported; }
cudaError_t __cudaLaunchKernel(...) { return cudaErrorNotSupported; }
cudaError_t __cudaPopCallConfiguration(...) { return cudaErrorNotSupported; }
cudaError_t cudaLaunchKernel(const void*, dim3, dim3, void**, size_t, cudaStream_t) { return cudaErrorNotSupported; }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* kernel, void** arguments) {
  return runtime_call(__func__, [&] { launch_kernel(*launch, kernel, arguments); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return runtime_call(__func__, [&] {
    const Model& model = model_of(current_context()->card);
    *attributes = {};
    attributes->ptxVersion = model.code;
    attributes->binaryVersion = model.capability;
    attributes->maxThreadsPerBlock = kernel_at(kernel).most_threads(model);
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return runtime_call(__func__, [&] {
    kernel_at(kernel);
    const Model& model = model_of(current_context()->card);
    KernelSettings& settings = current_context()->kernels[kernel];
    if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
      settings.large_clusters = value != 0;
      return;
    }
    require(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize, cudaErrorInvalidValue,
            "the stand-in lacks this attribute");
    require(value <= model.shared_kib << 10, cudaErrorInvalidValue, "more shared memory than the card has");
    settings.dynamic_shared_bytes = value;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
                                                                   size_t shared_bytes, unsigned /*flags*/) {
  return runtime_call(__func__, [&] {
    kernel_at(kernel);
    *blocks = static_cast<int>(blocks_per_multiprocessor(model_of(current_context()->card), threads, shared_bytes));
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* kernel, const cudaLaunchConfig_t* launch) {
  return runtime_call(__func__, [&] {
    const Model& model = model_of(current_context()->card);
    const KernelSettings& settings = current_context()->kernels[kernel];
    check_shape(*launch, kernel_at(kernel).most_threads(model), settings);
    *blocks = largest_cluster(model, settings);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
