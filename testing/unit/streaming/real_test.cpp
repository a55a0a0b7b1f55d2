// Host matrices on the real back ends, large enough for several threads to copy them.
#include "host_problem.hpp"

namespace getrf::testing {
namespace {

class Streams : public ::testing::TestWithParam<Backend& (*)()> {
 protected:
  void SetUp() override {
    try {
      backend = &GetParam()();
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  Backend* backend = nullptr;
};

TEST_P(Streams, HostMatricesInAndOutOfCore) {
  for (const int workers : {1, 3}) {
    lu::DeviceGroup team(*backend, std::vector<int>(workers, 0));
    for (const bool capped : {false, true}) {
      HostProblem p{.m = capped ? 430 : 470, .n = 450, .zero_columns = {401, 333}};
      p.options = {.nb = 32, .peer_copies = !capped, .piece_bytes = 8 << 10};
      p.options.max_device_memory = capped ? p.bytes() / 2 / workers + (100 << 10) : 0;
      SCOPED_TRACE(p);
      const HostResult result = factor(team, p);
      EXPECT_TRUE(is_correct(p, result));
      EXPECT_EQ(result.outcome.out_of_core, capped);
      p.pinned = true;
      EXPECT_TRUE(same_bits(factor(team, p), result));
    }
  }
}

TEST_P(Streams, TallColumnsTravelInPieces) {
  lu::DeviceGroup team(*backend, {0, 0});
  const HostProblem p{.m = 300001, .n = 5, .options = {.nb = 2}};
  EXPECT_TRUE(is_correct(p, factor(team, p)));
}

INSTANTIATE_TEST_SUITE_P(Host, Streams, ::testing::Values(&host_backend));
INSTANTIATE_TEST_SUITE_P(Cuda, Streams, ::testing::Values(&cuda_backend));

}  // namespace
}  // namespace getrf::testing
