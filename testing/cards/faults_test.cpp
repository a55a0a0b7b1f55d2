// Each call of CUDA and cuBLAS that the library makes fails in turn.
#include "testing/cards/calls.hpp"

namespace getrf::cards {
namespace {

struct Scenario {
  const char* call;
  std::vector<int> cards;
  bool starts_cards = false;  ///< else an earlier call has started them, and checked their peer copies
  bool peer_copies = true;
  lu::Math math = lu::Math::automatic;
  lu::BatchPath batch_path = lu::BatchPath::faster;

  friend std::ostream& operator<<(std::ostream& out, const Scenario& scenario) {
    return out << scenario.call << (scenario.starts_cards ? "_first" : "");
  }
};

class FailingCalls : public Cards, public ::testing::WithParamInterface<Scenario> {
 protected:
  /// Each time in fresh contexts, or else with an empty cache.
  void fail_in_turn(cudaError_t failure, bool lasts) {
    prepare();
    record() = {};
    ASSERT_EQ(run_(), 0) << getrf_last_error();
    const Record clean = record();
    for (int64_t k = 0; k < clean.calls && !HasFailure(); ++k) {
      GetParam().starts_cards ? prepare() : forget();
      const size_t objects = live_objects().size();
      record() = {};
      conditions() = {.failing_call = k, .failure = failure, .failure_lasts = lasts};
      const Int result = run_();
      conditions() = {};
      const Record faulty = record();
      SCOPED_TRACE(::testing::Message() << "call " << k << ", " << faulty.failed_call << ": " << getrf_last_error());
      if (result == 0) {
        expect_that_nothing_was_skipped(clean, faulty, lasts);
      } else {
        EXPECT_TRUE(result <= GETRF_ERROR_SETTING && result != GETRF_ERROR_INTERNAL) << result;
      }
      EXPECT_EQ(current_card(), a100);
      EXPECT_EQ(cudaGetLastError(), cudaSuccess);
      EXPECT_THAT(faulty.broken_rules, ElementsAre());
      // A start is slow, and is over once a kernel has been launched.
      if (GetParam().starts_cards && result != 0 && !working_cards().empty()) break;
      if (is_needed_to_clean_up(faulty.failed_call)) continue;
      EXPECT_TRUE(call_.kind == LibraryCall::Kind::enqueued || is_idle());
      forget();
      // A card keeps one byte from its start.
      EXPECT_LE(live_objects().size(), objects + (GetParam().starts_cards ? GetParam().cards.size() : 0));
      if (k % 16 == 0) {
        EXPECT_EQ(run_(), 0) << "in the next call: " << getrf_last_error();
      }
    }
  }

 private:
  void prepare() {
    restart();
    const Scenario& scenario = GetParam();
    must_succeed(cudaSetDevice(a100));
    settings().devices = scenario.cards;
    settings().peer_copies = scenario.peer_copies;
    settings().math = scenario.math;
    settings().switches.batch_path = scenario.batch_path;
    settings().offload_min = 0;
    settings().nb = 32;
    run_ = call_.prepare({.handle = handle, .n = 70, .nrhs = 2, .count = 2, .cards = scenario.cards});
    if (scenario.starts_cards) return;
    EXPECT_EQ(run_(), 0) << getrf_last_error();
    forget();
  }

  void forget() {
    handle->groups.clear();
    EXPECT_EQ(getrf_release(), 0);
  }

  static bool is_needed_to_clean_up(const std::string& call) {
    return call == "cuCtxGetCurrent" || call == "cuCtxSetCurrent" || call == "cuPointerGetAttribute" ||
           call == "cudaThreadExchangeStreamCaptureMode";
  }

  /// The library may succeed if it makes the failed call again, has another way, or was only freeing something.
  static void expect_that_nothing_was_skipped(Record clean, Record faulty, bool lasts) {
    for (const char* work : {"cudaLaunchKernelExC", "cublasGemmEx_64", "cudaMemcpyAsync", "cudaMemcpy2DAsync",
                             "cudaMemsetAsync", "cudaEventRecord", "cudaStreamWaitEvent", "cudaStreamSynchronize"}) {
      if (lasts || faulty.failed_call == work) {
        EXPECT_GE(faulty.successes[work], clean.successes[work]) << work;
      }
    }
    EXPECT_EQ(faulty.kernels, clean.kernels);
  }

  const LibraryCall& call_ = call_named(GetParam().call);
  std::function<Int()> run_;
};

TEST_P(FailingCalls, Once) { fail_in_turn(cudaErrorUnknown, false); }
TEST_P(FailingCalls, ForWantOfMemory) { fail_in_turn(cudaErrorMemoryAllocation, false); }
TEST_P(FailingCalls, ForGood) { fail_in_turn(cudaErrorLaunchFailure, true); }

// The check of peer copies is slow, so it gets one kind of failure.
using FailingPeerCheck = FailingCalls;
TEST_P(FailingPeerCheck, Once) { fail_in_turn(cudaErrorUnknown, false); }
INSTANTIATE_TEST_SUITE_P(In, FailingPeerCheck,
                         ::testing::Values(Scenario{.call = "getrf_mgpu", .cards = {h100, t4}, .starts_cards = true}),
                         ::testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(
    In, FailingCalls,
    ::testing::Values(Scenario{.call = "getrf_mgpu", .cards = {h100, t4}, .starts_cards = true, .peer_copies = false},
                      Scenario{.call = "getrf_mgpu", .cards = {h100, t4}},
                      Scenario{.call = "getrs_mgpu", .cards = {h100, t4}, .peer_copies = false},
                      Scenario{.call = "getrf_m", .cards = {t4, h100}},
                      Scenario{.call = "gesv_gpu", .cards = {t4}, .math = lu::Math::integer},
                      Scenario{.call = "getrf_async", .cards = {h100}},
                      Scenario{.call = "getri_batched", .cards = {h100}, .starts_cards = true},
                      Scenario{.call = "gesv_strided", .cards = {h100}, .batch_path = lu::BatchPath::one_by_one}),
    ::testing::PrintToStringParamName());

}  // namespace
}  // namespace getrf::cards
