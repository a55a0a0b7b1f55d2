// What a MAGMA program can tell only with several cards, or with work that is still under way.
#include <magma_v2.h>

#include <cstdlib>

#include "testing/cards/fixture.hpp"

namespace getrf::cards {
namespace {

class Magma : public Cards {
 protected:
  Magma() { unsetenv("MAGMA_NUM_GPUS"); }
  ~Magma() override {
    unsetenv("MAGMA_NUM_GPUS");
    magma_queue_destroy(queue);
    magma_setdevice(0);
    EXPECT_EQ(magma_finalize(), MAGMA_SUCCESS);
  }

  void expect_host_calls_on(const std::vector<int>& cards, int card_without_pivoting) {
    constexpr magma_int_t n = 1000;
    std::vector<double> matrix(n * n);
    std::vector<double> sides(n * 70);
    std::vector<magma_int_t> pivots(n);
    magma_int_t result = 0;
    EXPECT_EQ(magma_dgetrf(n, n, matrix.data(), n, pivots.data(), &result), 0);
    EXPECT_THAT(working_cards(), ::testing::UnorderedElementsAreArray(cards));
    EXPECT_EQ(magma_dgesv(n, 70, matrix.data(), n, pivots.data(), sides.data(), n, &result), 0);
    EXPECT_THAT(working_cards(), ::testing::UnorderedElementsAreArray(cards));
    EXPECT_EQ(magma_dgetrf_nopiv(n, n, matrix.data(), n, &result), 0);
    EXPECT_THAT(working_cards(), ElementsAre(card_without_pivoting));
  }

  /// Whether the batch that gave this result is done. It is afterwards.
  bool has_waited(magma_int_t result) {
    EXPECT_EQ(result, 0) << magma_strerror(result);
    const bool idle = is_idle();
    magma_queue_sync(queue);
    EXPECT_TRUE(is_idle());
    return idle;
  }

  magma_queue_t queue = nullptr;
  // The arrays of a batch of two.
  const Address a = managed_memory(h100, 16);
  const Address b = managed_memory(h100, 16);
  const Address ipiv = managed_memory(h100, 16);
  const Address info = managed_memory(h100, 16);
};

TEST_F(Magma, BatchesWaitWhereMagmasDo) {
  for (const cudaStream_t stream : {cudaStream_t{}, stream_on(h100)}) {
    magma_queue_destroy(queue);
    magma_queue_create_from_cuda(h100, stream, nullptr, nullptr, &queue);
    EXPECT_FALSE(has_waited(magma_sgetrf_batched(32, 32, a, 32, ipiv, info, 2, queue)));
    EXPECT_TRUE(has_waited(magma_dgetrf_batched(33, 33, a, 33, ipiv, info, 2, queue)));
    EXPECT_TRUE(has_waited(magma_cgetrf_batched(5, 4, a, 5, ipiv, info, 2, queue)));
    EXPECT_TRUE(has_waited(magma_zgetri_outofplace_batched(4, a, 4, ipiv, b, 4, info, 2, queue)));
    EXPECT_TRUE(has_waited(magma_dgetrs_batched(MagmaNoTrans, 4, 1, a, 4, ipiv, b, 4, 2, queue)));
    EXPECT_FALSE(has_waited(magma_dgesv_batched(32, 1, a, 32, ipiv, b, 32, info, 2, queue)));
    EXPECT_TRUE(has_waited(magma_dgesv_batched(32, 2, a, 32, ipiv, b, 32, info, 2, queue)));
    EXPECT_TRUE(has_waited(magma_dgetrf_nopiv_batched(4, 4, a, 4, info, 2, queue)));
    EXPECT_TRUE(has_waited(magma_dgetrs_nopiv_batched(MagmaTrans, 4, 1, a, 4, b, 4, info, 2, queue)));
    EXPECT_TRUE(has_waited(magma_dgesv_nopiv_batched(4, 1, a, 4, b, 4, info, 2, queue)));
    EXPECT_TRUE(has_waited(magma_dgesv_rbt_batched(4, 1, a, 4, b, 4, info, 2, queue)));
  }
}

TEST_F(Magma, VaryingBatchesWaitOnlyToCheckTheirSizes) {
  magma_queue_create_from_cuda(h100, stream_on(h100), nullptr, nullptr, &queue);
  magma_int_t* const sizes = managed_memory(h100, 16);
  std::fill_n(sizes, 2, 40);
  magma_int_t lwork = 0;
  EXPECT_TRUE(has_waited(magma_dgetrf_vbatched(sizes, sizes, a, sizes, ipiv, info, 2, queue)));
  EXPECT_FALSE(has_waited(magma_dgetrf_vbatched_max_nocheck(sizes, sizes, sizes, 40, 40, 40, 1600, 8, 8, a, sizes, ipiv,
                                                            nullptr, info, 2, queue)));
  EXPECT_FALSE(has_waited(magma_dgetrf_vbatched_max_nocheck_work(sizes, sizes, 40, 40, 40, 1600, a, sizes, ipiv, info,
                                                                 nullptr, &lwork, 2, queue)));
}

TEST_F(Magma, AFailedBatchFreesItsOwnPivots) {
  magma_queue_create(t4, &queue);
  const auto solve = [&] { return magma_dgesv_nopiv_batched(4, 1, a, 4, b, 4, info, 2, queue); };
  ASSERT_EQ(solve(), 0);
  const auto own_pivots = [] {
    return std::ranges::count(live_objects(), 2 * sizeof(void*) + 4 * sizeof(magma_int_t));
  };
  const int64_t before = record().calls;
  ASSERT_EQ(solve(), 0);
  const int64_t calls = record().calls - before;
  int failures = 0;
  for (int64_t call = 0; call < calls; ++call) {
    const auto held = own_pivots();  // after a failure of the free itself
    conditions() = {.failing_call = record().calls + call, .failure = cudaErrorMemoryAllocation};
    const bool has_failed = solve() != 0;
    failures += has_failed ? 1 : 0;
    conditions() = {};
    EXPECT_TRUE(!has_failed || own_pivots() == held) << record().failed_call;
    magma_setdevice(t4);
    solve();  // takes a failure that was kept
    EXPECT_EQ(solve(), 0) << record().failed_call;
  }
  EXPECT_GT(failures, calls / 2);
  static_cast<void>(cudaGetLastError());
}

TEST_F(Magma, TheBlasOnlyEnqueuesAndOnTheQueuesCard) {
  const cudaStream_t stream = stream_on(t4);
  magma_queue_create_from_cuda(t4, stream, nullptr, nullptr, &queue);
  magma_setdevice(second_h100);
  const Address x = device_memory(t4, 8 * sizeof(magmaDoubleComplex));
  const auto multiply = [&] {
    magma_zgemv(MagmaConjTrans, 2, 4, MAGMA_Z_ONE, x, 2, x, 7, MAGMA_Z_ZERO, x, -2, queue);
    magmablas_sgemv_batched(MagmaNoTrans, 3, 2, 1, a, 3, a, 1, 0, b, 1, 2, queue);
    magmablas_dgemm_batched_strided(MagmaTrans, MagmaNoTrans, 2, 4, 1, 1, x, 1, 2, x, 1, 0, 0, x, 2, 8, 2, queue);
  };
  cudaGraph_t graph = nullptr;
  must_succeed(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  multiply();
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  EXPECT_TRUE(is_idle());
  multiply();
  EXPECT_FALSE(has_waited(0));
  EXPECT_EQ(record().kernels[t4], 6);
  EXPECT_EQ(record().successes["cublasCreate_v2"], 1);
  EXPECT_EQ(current_card(), second_h100);

  magma_dgemv(MagmaNoTrans, 1, 1, 1, x, 1, x, 1, 0, device_memory(h100, 8), 1, queue);
  EXPECT_EQ(magma_finalize(), MAGMA_ERR);
  EXPECT_THAT(magma_strerror(MAGMA_ERR), ::testing::HasSubstr("lies on device 0"));
}

TEST_F(Magma, TheExpertsFollowTheirQueues) {
  const cudaStream_t stream = stream_on(t4);
  magma_queue_create_from_cuda(t4, stream, nullptr, nullptr, &queue);
  must_succeed(cudaMemsetAsync(a, 0, 16, stream));
  magma_setdevice(second_h100);
  const std::array queues{queue, queue};
  magma_event_t event = nullptr;
  magma_event_create(&event);
  EXPECT_EQ(cudaEventRecord(event, nullptr), cudaSuccess);
  magma_event_destroy(event);
  magma_int_t pivot = 0, result = 0, bytes = 0;
  EXPECT_TRUE(has_waited(magma_dgetrf_expert_gpu_work(1, 1, a, 1, &pivot, &result, MagmaNative, 1, 1, nullptr, &bytes,
                                                      nullptr, &bytes, nullptr, queues.data())));
  EXPECT_THAT(working_cards(), ElementsAre(t4));
  EXPECT_EQ(current_card(), second_h100);
}

TEST_F(Magma, OnlyTheLastFinalizeReleasesTheCache) {
  EXPECT_EQ(magma_init(), 0);
  EXPECT_EQ(magma_init(), 0);
  expect_host_calls_on({h100}, h100);
  const size_t objects = live_objects().size();
  EXPECT_EQ(magma_finalize(), 0);
  EXPECT_EQ(live_objects().size(), objects);
  EXPECT_EQ(magma_finalize(), 0);
  EXPECT_LT(live_objects().size(), objects);
}

TEST_F(Magma, ACapturedBatchDoesNotWait) {
  const cudaStream_t stream = stream_on(h100);
  magma_queue_create_from_cuda(h100, stream, nullptr, nullptr, &queue);
  cudaGraph_t graph = nullptr;
  must_succeed(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(magma_dgetrf_batched(64, 64, a, 64, ipiv, info, 2, queue), 0);
  EXPECT_EQ(magma_dgesv_nopiv_batched(4, 1, a, 4, b, 4, info, 2, queue), MAGMA_ERR) << "it must allocate";
  EXPECT_THAT(magma_strerror(MAGMA_ERR), ::testing::HasSubstr("captured"));
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
}

TEST_F(Magma, TheQueueDecidesWhereABatchWorks) {
  magma_queue_create(t4, &queue);
  magma_setdevice(second_h100);
  EXPECT_TRUE(has_waited(magma_dgetrf_batched(64, 64, a, 64, ipiv, info, 2, queue)));
  EXPECT_THAT(working_cards(), ElementsAre(t4));
  EXPECT_EQ(magma_dgetrf_batched(64, 64, a, 64, ipiv, device_memory(h100, 16), 2, queue), -6);
  EXPECT_EQ(current_card(), second_h100);
}

TEST_F(Magma, ACopyFollowsTheWorkOfItsQueue) {
  magma_queue_create(t4, &queue);
  must_succeed(cudaMemsetAsync(a, 0, 16, nullptr));
  magma_setdevice(second_h100);
  std::array<double, 2> copy{};
  magma_dgetvector(2, a, 1, copy.data(), 1, queue);
  EXPECT_TRUE(is_idle());
  EXPECT_EQ(current_card(), second_h100);
}

TEST_F(Magma, TheProgramsOwnContextStaysCurrent) {
  magma_queue_create(h100, &queue);
  enter_own_context(h100);
  const cudaStream_t own = stream_on(h100);
  EXPECT_TRUE(has_waited(magma_dgetrf_batched(64, 64, a, 64, ipiv, info, 2, queue)));
  cudaEvent_t event = nullptr;
  must_succeed(cudaEventCreateWithFlags(&event, 0));
  EXPECT_EQ(cudaEventRecord(event, own), cudaSuccess);
}

TEST_F(Magma, HostCallsWorkOnTheCurrentDevice) {
  magma_setdevice(second_h100);
  expect_host_calls_on({second_h100}, second_h100);
  settings().devices = {third_h100, b200};
  expect_host_calls_on({third_h100}, third_h100);
  magma_setdevice(1);
  expect_host_calls_on({b200}, b200);
  EXPECT_EQ(getrf_warmup(), 0);
  EXPECT_THAT(working_cards(), ElementsAre(third_h100)) << "libgetrf's own calls keep their rule";
}

TEST_F(Magma, HostCallsFollowMagmaNumGpus) {
  setenv("MAGMA_NUM_GPUS", "2", 1);
  magma_setdevice(third_h100);
  expect_host_calls_on({h100, second_h100}, third_h100);
  settings().devices = {b200, third_h100, h100};
  settings().max_device_memory = 3 << 20;
  expect_host_calls_on({b200, third_h100}, third_h100);
  EXPECT_EQ(last_path().route, Route::out_of_core);
}

TEST_F(Magma, HostCallsGoOnWhateverMagmaNumGpusHolds) {
  magma_setdevice(third_h100);
  for (const char* text : {"", " ", "0", "two", "2,3"}) {
    setenv("MAGMA_NUM_GPUS", text, 1);
    expect_host_calls_on({third_h100}, third_h100);
  }
  setenv("MAGMA_NUM_GPUS", " 2\r", 1);
  expect_host_calls_on({h100, second_h100}, third_h100);
}

TEST_F(Magma, FreesWhatCudaAllocated) {
  const size_t objects = live_objects().size();
  const Address device = device_memory(t4, 8);
  EXPECT_EQ(magma_free(device), MAGMA_SUCCESS);
  EXPECT_EQ(magma_free(managed_memory(h100, 8)), MAGMA_SUCCESS);
  EXPECT_EQ(magma_free_pinned(pinned_memory(8)), MAGMA_SUCCESS);
  EXPECT_EQ(live_objects().size(), objects);

  EXPECT_EQ(magma_free(device), MAGMA_ERR_INVALID_PTR);
  EXPECT_EQ(magma_free_pinned(a), MAGMA_ERR_INVALID_PTR);
  record().broken_rules.clear();  // by the program
}

}  // namespace
}  // namespace getrf::cards
