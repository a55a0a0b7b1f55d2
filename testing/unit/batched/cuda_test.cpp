// What only a GPU can show of batches: graphs, and offsets that no int holds.
#include <cuda_runtime_api.h>

#include "testing/unit/batched/stored_batch.hpp"

namespace getrf::testing {
namespace {

class BatchOnGpu : public BatchFixture {};

TEST_P(BatchOnGpu, ACallCanBeCapturedAndReplayed) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  must_succeed(getrf_set_stream(handle(), stream));
  for (const Int n : {10, 50, 300}) {
    const std::vector<Matrix> a = random_members(n, n, 2);
    const std::vector<Matrix> b = random_members(n, 1, 2, 2);
    const StoredBatch batch = store_batch(Form::strided, a, b);
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_EQ(CALL(gesv_strided, handle(), n, 1, batch.a.first(), batch.a.ld, batch.a.stride, batch.ipiv.at(),
                   batch.b.first(), batch.b.ld, batch.b.stride, batch.info.at(), batch.count),
              0);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
    EXPECT_TRUE(batch.b.fetch() == b);
    EXPECT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);
    for (size_t i = 0; i < a.size(); ++i) EXPECT_TRUE(solves(precision(), 'N', a[i], batch.b.fetch()[i], b[i]));
    EXPECT_EQ(cudaGraphExecDestroy(replay), cudaSuccess);
    EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  }
  must_succeed(getrf_set_stream(handle(), nullptr));
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

TEST_P(BatchOnGpu, ABatchHasMoreThanTwoToThe31Elements) {
  constexpr int64_t elements = (int64_t{1} << 31) + 2 * 300 * 300;
  size_t free = 0;
  size_t total = 0;
  ASSERT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
  if (free < elements * sizeof(float) + (size_t{1} << 30)) GTEST_SKIP() << "the card has too little free memory";
  const Buffer memory = context->device_buffer(elements * sizeof(float));
  float* const first = memory.at();
  for (const Int n : {30, 50, 300}) {
    const int64_t stride = is_one_by_one() ? elements - n * n : n * n;
    const int64_t count = (elements - n * n) / stride + 1;
    const Matrix a = random(n, n);
    std::vector<float> values(a.elements.size());
    precision().store(a.elements, values.data());
    must_succeed(getrf_set_matrix(n, n, 4, values.data(), n, first, n));
    for (int64_t filled = 1; filled < count; filled *= 2) {
      const size_t bytes = ((std::min(filled, count - filled) - 1) * stride + n * n) * sizeof(float);
      ASSERT_EQ(cudaMemcpy(first + filled * stride, first, bytes, cudaMemcpyDeviceToDevice), cudaSuccess);
    }
    const Buffer ipiv = context->device_buffer(count * n * sizeof(Int));
    const Buffer infos = context->device_integers(std::vector<Int>(count, 9));
    ASSERT_EQ(getrf_sgetrf_strided(handle(), n, n, first, n, stride, ipiv.at(), infos.at(), count), 0);
    Factors last{{n, n}, std::vector<Int>(n)};
    must_succeed(getrf_get_matrix(n, n, 4, first + (count - 1) * stride, n, values.data(), n));
    must_succeed(getrf_get_matrix(n, 1, sizeof(Int), ipiv.at((count - 1) * n * sizeof(Int)), n, last.ipiv.data(), n));
    precision().load(values.data(), last.lu.elements);
    EXPECT_TRUE(is_lu(precision(), a, last));
    EXPECT_TRUE(infos.integers() == std::vector<Int>(count));
  }
}

TEST_P(BatchOnGpu, OtherStreamsWorkDuringACaptureAndAGraphOutlivesARelease) {
  const Matrix a = random(300, 300);
  std::vector<StoredBatch> batches;
  std::array<cudaStream_t, 4> streams{};
  for (cudaStream_t& stream : streams) {
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    batches.push_back(store_batch(Form::strided, {a}, {}, 3));
  }
  must_succeed(getrf_release());
  ASSERT_EQ(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal), cudaSuccess);
  for (size_t i = 0; i < streams.size(); ++i) {
    const StoredBatch& batch = batches[i];
    must_succeed(getrf_set_stream(handle(), streams[i]));
    EXPECT_EQ(CALL(getrf_strided, handle(), a.m, a.n, batch.a.first(), batch.a.ld, batch.a.stride, batch.ipiv.at(),
                   batch.info.at(), batch.count),
              0)
        << getrf_last_error();
  }
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(streams[0], &graph), cudaSuccess);
  must_succeed(getrf_release());
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
  EXPECT_EQ(cudaGraphLaunch(replay, streams[0]), cudaSuccess);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);

  must_succeed(getrf_set_stream(handle(), nullptr));
  StoredBatch alone = store_batch(Form::strided, {a}, {}, 3);
  alone.getrf();
  for (const StoredBatch& batch : batches) EXPECT_TRUE(batch.a.fetch() == alone.a.fetch());
  EXPECT_EQ(cudaGraphExecDestroy(replay), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  for (cudaStream_t stream : streams) EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

TEST_P(BatchOnGpu, ProductsKeepEveryBitOfSinglePrecision) {
  for (const Int n : {32, 100, 2048}) {
    // [I (1 + 2^-20) I; I/2 I], whose last pivot TF32 would round
    Matrix a = identity(n);
    for (Int i = 0; i < n / 2; ++i) {
      a(i, n / 2 + i) = 1 + 0x1p-20;
      a(n / 2 + i, i) = 0.5;
    }
    StoredBatch batch = store_batch(Form::strided, {a});
    batch.getrf();
    EXPECT_EQ(batch.a.fetch()[0](n - 1, n - 1), 0.5 - 0x1p-21) << n;
  }
}

TEST_P(BatchOnGpu, InfosMayLieInPinnedMemory) {
  for (const Int n : {10, 50, 300}) {
    const StoredBatch batch = store_batch(Form::pointers, {random(n, n), Matrix{n, n}});
    const Buffer infos = host_buffer(2 * sizeof(Int), true);
    ASSERT_EQ(
        CALL(getrf_batched, handle(), n, n, batch.a.pointers.at(), batch.a.ld, batch.ipiv_pointers.at(), infos.at(), 2),
        0);
    ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_EQ(infos.integers(), (std::vector<Int>{0, 1}));
  }
}

RUN_ACROSS(precisions, BatchOnGpu, {cuda_machine, one_by_one_cuda_machine},
           [](const Variant& v) { return v.precision->letter == 's'; });

}  // namespace
}  // namespace getrf::testing
