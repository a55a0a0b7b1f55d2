// The stand-in catches what the other tests rely on it to catch.
#include <cublas_v2.h>

#include <utility>

#include "kernels/solve_kernels.hpp"
#include "testing/cards/fixture.hpp"

extern "C" void __cudaRegisterFunction(void** module, const char* address, char* code, const char* symbol, ...);

namespace getrf::cards {
namespace {

class StandIn : public Cards {
 protected:
  static void expect_broken(int status, const char* rule) {
    EXPECT_NE(status, 0) << rule;
    EXPECT_THAT(std::exchange(record().broken_rules, {}), ElementsAre(::testing::HasSubstr(rule)));
    static_cast<void>(cudaGetLastError());
  }

  static cudaEvent_t make_event() {
    cudaEvent_t event = nullptr;
    must_succeed(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
  }

  static cudaError_t launch(cudaLaunchConfig_t config, cudaLaunchAttribute attribute = {}) {
    __cudaRegisterFunction(nullptr, &kernel, nullptr, "_Z6kernelv");
    config.attrs = &attribute;
    config.numAttrs = attribute.id != cudaLaunchAttributeIgnore ? 1 : 0;
    return cudaLaunchKernelExC(&config, &kernel, nullptr);
  }

  static cudaLaunchConfig_t shape(dim3 blocks, unsigned threads, size_t shared_bytes = 0, cudaStream_t stream = {}) {
    return {blocks, threads, shared_bytes, stream, nullptr, 0};
  }

  static inline const char kernel = 0;
};

TEST_F(StandIn, RefusesHandlesOfAnotherContext) {
  const cudaEvent_t event = make_event();
  const cudaStream_t other = stream_on(second_h100);
  expect_broken(cudaEventRecord(event, other), "different contexts");
  EXPECT_EQ(cudaStreamWaitEvent(other, event, 0), cudaSuccess);
  expect_broken(launch(shape(1, 32, 0, other)), "another context");

  cublasHandle_t blas = nullptr;
  ASSERT_EQ(cublasCreate(&blas), CUBLAS_STATUS_SUCCESS);
  enter_own_context(h100);
  expect_broken(cudaEventRecord(event, nullptr), "different contexts");
  expect_broken(cublasDestroy(blas), "another context");
  must_succeed(cudaStreamDestroy(other));
  expect_broken(cudaStreamSynchronize(other), "destroyed");
}

TEST_F(StandIn, RefusesMemoryThatIsOutOfReach) {
  const Address here = device_memory(h100, 100);
  const Address there = device_memory(second_h100, 100);
  expect_broken(cudaMemcpyAsync(here, there, 101, cudaMemcpyDefault, nullptr), "leaves its allocation");
  expect_broken(cudaMemsetAsync(there, 0, 100, nullptr), "another context");
  expect_broken(cudaFreeHost(here), "no live allocation");
  must_succeed(cudaMemcpyAsync(here, there, 100, cudaMemcpyDefault, nullptr));
  EXPECT_EQ(record().staged_copies, 1);

  const auto set_identity = [&] { return kernels::set_identity<double>({.multiprocessors = 132}, {there, 3, 3, 3}); };
  expect_broken(set_identity(), "memory of another context");
  must_succeed(cudaDeviceEnablePeerAccess(second_h100, 0));
  EXPECT_EQ(set_identity(), cudaSuccess);
}

TEST_F(StandIn, RefusesLaunchesBeyondTheModelsLimits) {
  expect_broken(launch(shape(0, 32)), "the grid");
  expect_broken(launch(shape({1, 65536}, 32)), "the grid");
  expect_broken(launch(shape(1, 1025)), "the block");
  must_succeed(cudaFuncSetAttribute(&kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 65 << 10));
  EXPECT_EQ(launch(shape(1, 32, 65 << 10)), cudaSuccess);

  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {16, 1, 1};
  expect_broken(launch(shape(16, 32), cluster), "the cluster is too large");
  must_succeed(cudaFuncSetAttribute(&kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  EXPECT_EQ(launch(shape(16, 32), cluster), cudaSuccess);
  expect_broken(launch(shape(17, 32), cluster), "no multiple");

  must_succeed(cudaSetDevice(t4));
  expect_broken(launch(shape(1, 32, 49 << 10)), "allowed in this context");
  expect_broken(cudaFuncSetAttribute(&kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 65 << 10), "the card has");
  cluster.val.clusterDim.x = 2;
  expect_broken(launch(shape(2, 32), cluster), "the cluster is too large");
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  EXPECT_EQ(launch(shape(80, 512), cooperative), cudaSuccess);
  expect_broken(launch(shape(81, 512), cooperative), "cooperative");
}

TEST_F(StandIn, KeepsTheRulesOfACapture) {
  const cudaStream_t origin = stream_on(h100);
  const cudaStream_t side = stream_on(h100);
  const cudaEvent_t inside = make_event();
  const cudaEvent_t outside = make_event();
  const Address memory = device_memory(h100, 1);
  must_succeed(cudaEventRecord(outside, side));
  must_succeed(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  expect_broken(cudaFree(memory), "during a capture");
  expect_broken(cudaStreamSynchronize(origin), "captured stream");
  expect_broken(cudaStreamWaitEvent(origin, outside, 0), "outside its capture");
  must_succeed(cudaEventRecord(inside, origin));
  must_succeed(cudaStreamWaitEvent(side, inside, 0));
  must_succeed(cudaMemsetAsync(memory, 0, 1, side));
  cudaGraph_t graph = nullptr;
  expect_broken(cudaStreamEndCapture(origin, &graph), "has not rejoined");
}

TEST_F(StandIn, KnowsWhatTheHostHasWaitedForAndWhatIsLeft) {
  const cudaStream_t first = stream_on(h100);
  const cudaStream_t second = stream_on(t4);
  const cudaEvent_t event = make_event();
  must_succeed(cudaMemsetAsync(device_memory(h100, 7), 0, 7, first));
  must_succeed(cudaEventRecord(event, first));
  must_succeed(cudaStreamSynchronize(second));
  EXPECT_FALSE(is_idle());
  must_succeed(cudaStreamWaitEvent(second, event, 0));
  must_succeed(cudaStreamSynchronize(second));
  EXPECT_TRUE(is_idle());
  EXPECT_THAT(live_objects(), ElementsAre(7, 0, 0, 0));
}

}  // namespace
}  // namespace getrf::cards
