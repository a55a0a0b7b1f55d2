// The library's calls keep CUDA's rules on every model of card, alone and together.
#include <cuda.h>

#include <cstdlib>
#include <utility>

#include "testing/cards/calls.hpp"

namespace getrf::cards {
namespace {

using Kind = LibraryCall::Kind;

class Calls : public Cards {
 protected:
  Calls() { settings().offload_min = 0; }

  /// Makes the call with nothing cached, and checks where it worked and what it left behind.
  void expect_success(const LibraryCall& call, Problem problem) {
    SCOPED_TRACE(::testing::Message() << problem.precision->letter << call.name << ", n = " << problem.n << ", nrhs = "
                                      << problem.nrhs << ", on " << ::testing::PrintToString(problem.cards));
    problem.handle = handle;
    settings().devices = problem.cards;
    ASSERT_EQ(getrf_release(), 0);
    const auto run = call.prepare(problem);
    const CUcontext before = current_context();
    EXPECT_EQ(run(), 0) << getrf_last_error();
    EXPECT_EQ(current_context(), before);
    EXPECT_THAT(std::exchange(record().broken_rules, {}), ElementsAre());
    EXPECT_EQ(record().staged_copies, 0);
    if (!call.spreads) problem.cards.resize(1);
    EXPECT_THAT(working_cards(), ::testing::UnorderedElementsAreArray(problem.cards));
    if (call.kind == Kind::enqueued) wait_for_default_stream(problem.cards.front());
    EXPECT_TRUE(is_idle());
  }

  void expect_all_to_succeed(const Problem& problem) {
    for (const LibraryCall& call : library_calls()) expect_success(call, problem);
  }

  /// The same for those that use several cards, with a look at how their data travels.
  void expect_peer_copies(bool expected, const std::vector<int>& cards) {
    for (const LibraryCall& call : library_calls()) {
      if (!call.spreads) continue;
      for (int time = 0; time < 2; ++time) {
        record().peer_copies = 0;
        expect_success(call, {.n = 800, .nrhs = 100, .cards = cards});
        EXPECT_EQ(last_path().through_host, !expected) << call.name;
      }
      EXPECT_EQ(record().peer_copies > 0, expected) << call.name;
    }
    EXPECT_EQ(has_peer_access(cards[0], cards[1]), expected);
    EXPECT_EQ(has_peer_access(cards[1], cards[0]), expected);
  }

  static CUcontext current_context() {
    CUcontext context = nullptr;
    EXPECT_EQ(cuCtxGetCurrent(&context), CUDA_SUCCESS);
    return context;
  }

  static void wait_for_default_stream(int card) {
    const int before = current_card();
    if (card != before) must_succeed(cudaSetDevice(card));
    must_succeed(cudaStreamSynchronize(nullptr));
    if (card != before) must_succeed(cudaSetDevice(before));
  }
};

TEST_F(Calls, EqualCardsMakePeerCopies) { expect_peer_copies(true, {h100, second_h100, third_h100}); }

TEST_F(Calls, CardsThatCannotConnectCopyThroughTheHost) {
  conditions().peers_can_connect = false;
  expect_peer_copies(false, {h100, second_h100, third_h100});
}

TEST_F(Calls, WithPeerCopiesOffNoAccessIsEnabled) {
  settings().peer_copies = false;
  expect_peer_copies(false, {second_h100, h100});
}

TEST_F(Calls, AFailureToEnablePeerAccessMeansCopiesThroughTheHost) {
  for (const cudaError_t error : {cudaErrorMapBufferObjectFailed, cudaErrorTooManyPeers, cudaErrorMemoryAllocation}) {
    restart();
    conditions().peer_error = error;
    expect_peer_copies(false, {h100, second_h100});
  }
}

TEST_F(Calls, PeerAccessThatTheProgramEnabledServes) {
  must_succeed(cudaDeviceEnablePeerAccess(second_h100, 0));
  expect_peer_copies(true, {h100, second_h100});
}

TEST_F(Calls, InTheProgramsOwnContext) {
  for (const int own : {h100, second_h100}) {
    restart();
    settings().offload_min = 0;
    enter_own_context(own);
    expect_peer_copies(false, {h100, second_h100});
    expect_all_to_succeed({.n = 400, .cards = {own}});
  }
}

TEST_F(Calls, UnequalCardsEachKeepTheirOwnLimits) {
  for (const auto& precision : testing::precisions()) {
    for (const std::vector<int>& cards :
         {std::vector<int>{h100, t4, rtx_5090}, {t4, h100}, {b200, a100_mig, b200_from_older_ptx}}) {
      for (const LibraryCall& call : library_calls()) {
        if (call.spreads) expect_success(call, {.precision = &precision, .n = 800, .nrhs = 100, .cards = cards});
      }
    }
  }
}

TEST_F(Calls, PanelsOnTheCpuWithATrace) {
  settings().panel = lu::PanelPlace::cpu;
  settings().trace = "/dev/null";
  for (const bool peers : {true, false}) {
    settings().peer_copies = peers;
    expect_all_to_succeed({.n = 200, .cards = {rtx_4090, h100}});
  }
}

TEST_F(Calls, HostMatricesOutOfCore) {
  settings().max_device_memory = 2 << 20;
  for (const bool peers : {true, false}) {
    settings().peer_copies = peers;
    for (const LibraryCall& call : library_calls()) {
      if (call.kind != Kind::host_matrix || call.name == "gbsv") continue;  // a band has no way out of core
      expect_success(call, {.n = 1000, .nrhs = 70, .cards = {a100, h100}});
      EXPECT_EQ(last_path().route, Route::out_of_core);
    }
  }
}

TEST_F(Calls, IntegerProductsOnEqualAndUnequalCards) {
  settings().math = lu::Math::integer;
  for (const auto& precision : testing::precisions()) {
    for (const std::vector<int>& cards : {std::vector<int>{h100, second_h100}, {h100, t4}, {rtx_4090, h100, b200}}) {
      settings().peer_copies = cards.size() == 2;
      for (const char* name : {"getrf_mgpu", "getrs_mgpu", "getrs_mgpu_transposed"}) {
        record().integer_products = 0;
        expect_success(call_named(name), {.precision = &precision, .n = 1500, .nrhs = 301, .nb = 256, .cards = cards});
        EXPECT_GT(record().integer_products, 0) << name;
      }
    }
  }
}

TEST_F(Calls, LargeMatricesSharePanelsAndUseIntegerProductsUnasked) {
  for (const std::vector<int>& cards : {std::vector<int>{h100, second_h100}, {h100, a100}}) {
    record().integer_products = 0;
    expect_success(call_named("getrf_mgpu"), {.n = 32768, .nb = 512, .cards = cards});
    EXPECT_GT(record().integer_products, 0);
  }
}

TEST_F(Calls, CublasIsKeptFromEmulating) {
  setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", "1", 1);
  for (const auto& precision : testing::precisions()) {
    record() = {};
    expect_success(call_named("gesv_gpu"), {.precision = &precision, .n = 1000, .cards = {a100}});
    EXPECT_GT(record().successes["cublasGemmEx_64"], 0);
    EXPECT_EQ(record().lax_products, 0);
    if (precision.letter == 'd') unsetenv("CUBLAS_EMULATE_DOUBLE_PRECISION");  // cuBLAS may have read it already
  }
}

TEST_F(Calls, EnqueuedOnesCanBeCaptured) {
  const cudaStream_t stream = stream_on(second_h100);
  handle->stream = stream;
  for (const LibraryCall& call : library_calls()) {
    if (call.kind != Kind::enqueued) continue;
    for (const auto path : {lu::BatchPath::kernels, lu::BatchPath::one_by_one}) {
      settings().switches.batch_path = path;
      const auto run = call.prepare({.handle = handle, .n = 700, .nrhs = 5, .cards = {second_h100}});
      cudaGraph_t graph = nullptr;
      must_succeed(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
      EXPECT_EQ(run(), 0) << call.name << ": " << getrf_last_error();
      EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess) << call.name;
      EXPECT_EQ(run(), 0) << call.name << " after a capture: " << getrf_last_error();
      EXPECT_THAT(working_cards(), ElementsAre(second_h100));
    }
  }
}

TEST_F(Calls, TheA100AndTheB200UseIntegerProductsUnasked) {
  for (const int card : {a100, b200}) {
    for (const Int n : {2000, 20000}) {
      record().integer_products = 0;
      expect_success(call_named("gesv_gpu"), {.precision = &testing::precisions()[3], .n = n, .cards = {card}});
      EXPECT_EQ(record().integer_products > 0, n == 20000) << models[card].name;
    }
  }
}

class VaryingBatches : public Cards {
 protected:
  /// Whether it went one by one, which is what takes cuBLAS. The host never reads the arrays.
  bool factor(Int bound, int64_t count) {
    const Address array = device_memory(h100, sizeof(void*) * count);
    record() = {};
    EXPECT_EQ(CALL_IN(testing::precisions()[1], getrf_vbatched, handle, bound, bound, array, array, array, array, array,
                      array, count),
              0)
        << getrf_last_error();
    EXPECT_THAT(record().broken_rules, ElementsAre());
    return record().successes["cublasGemmEx_64"] > 0;
  }
};

TEST_F(VaryingBatches, GoOneByOneOnlyIfAFewMembersCanFillTheBounds) {
  EXPECT_TRUE(factor(8192, 4));
  EXPECT_FALSE(factor(8192, 100));
  EXPECT_FALSE(factor(65536, 2));
  settings().reproducible = true;
  for (const int64_t count : {1, 1000}) {
    EXPECT_FALSE(factor(2304, count));
    EXPECT_LE(record().kernels[h100], 6);
  }
}

TEST_F(VaryingBatches, LooseBoundsTakeFewLaunchesAndBlocks) {
  for (const Int bound : {65536, 1 << 30}) {
    for (const int64_t count : {1000, 100'000}) {
      factor(bound, count);
      EXPECT_LE(record().kernels[h100], 6);
      EXPECT_LT(record().blocks, 2 * count + 1000);
    }
  }
}

class OnEachModel : public Calls, public ::testing::WithParamInterface<int> {};

TEST_P(OnEachModel, SingleMatrices) {
  for (const auto& precision : testing::precisions()) {
    for (const bool reproducible : {false, true}) {
      settings().reproducible = reproducible;
      for (const char* name : {"gesv_gpu", "getri_gpu", "getrs_async"}) {
        for (const auto& [n, nrhs] : {std::pair(1, 1), {129, 70000}, {2100, 9}})
          expect_success(call_named(name), {.precision = &precision, .n = n, .nrhs = nrhs, .cards = {GetParam()}});
      }
    }
  }
}

TEST_P(OnEachModel, Bands) {
  for (const auto& precision : testing::precisions()) {
    for (const auto path : {lu::BatchPath::kernels, lu::BatchPath::one_by_one}) {
      settings().switches.batch_path = path;
      for (const char* name : {"gbtrs_gpu", "gbsv_strided"}) {
        for (const auto& [n, nrhs] : {std::pair(1, 1), {9, 70000}, {2100, 9}})
          expect_success(call_named(name), {.precision = &precision, .n = n, .nrhs = nrhs, .cards = {GetParam()}});
      }
    }
  }
}

TEST_P(OnEachModel, BandsUpToTheLargestWindowAndBeyond) {
  const Address ab = device_memory(GetParam(), size_t{1} << 30);
  const Address integers = device_memory(GetParam(), size_t{1} << 20);
  settings().switches.batch_path = lu::BatchPath::kernels;
  for (const auto& precision : testing::precisions()) {
    for (Int kl = 0; kl < 250; ++kl) {
      EXPECT_EQ(CALL_IN(precision, gbtrf_strided, handle, 999, 999, kl, 9, ab, 2 * kl + 10, 0, integers, integers, 1),
                0)
          << precision.letter << kl << ": " << getrf_last_error();
    }
  }
  EXPECT_THAT(working_cards(), ElementsAre(GetParam()));
}

TEST_P(OnEachModel, TallPanels) {
  settings().panel = lu::PanelPlace::gpu;
  const Address a = device_memory(GetParam(), size_t{5} << 30);
  std::vector<Int> ipiv(130);
  Int info = 0;
  for (const auto& precision : testing::precisions()) {
    for (Int m = 130; m < 2'500'000; m += m / 2) {
      EXPECT_EQ(CALL_IN(precision, getrf_gpu, m, 130, a, m, ipiv.data(), &info), 0) << m << getrf_last_error();
    }
  }
  EXPECT_THAT(working_cards(), ElementsAre(GetParam()));
}

TEST_P(OnEachModel, Batches) {
  const Address a = device_memory(GetParam(), size_t{2} << 30);
  const Address b = device_memory(GetParam(), size_t{2} << 30);
  const Address ipiv = device_memory(GetParam(), size_t{1} << 30);
  const Address info = device_memory(GetParam(), size_t{1} << 30);
  settings().switches.batch_path = lu::BatchPath::kernels;
  for (const auto& precision : testing::precisions()) {
    for (Int n = 1; n < 5000; n += 1 + n / 8) {
      for (const int64_t count : {1, 100'000}) {
        for (const Int nrhs : {Int{1}, Int{7}, n}) {
          EXPECT_EQ(CALL_IN(precision, gesv_batched, handle, n, nrhs, a, n, ipiv, b, n, info, count), 0)
              << precision.letter << n << ", " << nrhs << ": " << getrf_last_error();
        }
      }
    }
  }
  EXPECT_THAT(working_cards(), ElementsAre(GetParam()));
  wait_for_default_stream(GetParam());
  settings().switches.batch_path = lu::BatchPath::one_by_one;
  for (const char* name : {"gesv_strided", "getri_batched"})
    expect_success(call_named(name), {.n = 600, .count = 5, .cards = {GetParam()}});
}

INSTANTIATE_TEST_SUITE_P(Of, OnEachModel, ::testing::Range<int>(third_h100, models.size()),
                         [](const auto& card) { return models[card.param].name; });

}  // namespace
}  // namespace getrf::cards
