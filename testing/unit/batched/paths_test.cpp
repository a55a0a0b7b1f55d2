// Which batches go member by member through the algorithms of the single calls, and what happens if that way is shut.
#include <gmock/gmock.h>

#include "testing/unit/batched/stored_batch.hpp"

namespace getrf::testing {
namespace {

class BatchPaths : public BatchFixture {
 protected:
  /// Only members that go one by one take workspace.
  bool takes_workspace(Int n, int64_t count) {
    const Matrix a = random(n, n);
    StoredBatch batch = store_batch(Form::pointers, {a}, {}, count);
    const int64_t before = faults().failed_allocation.count();
    batch.getrf();
    const bool allocated = faults().failed_allocation.count() > before;
    EXPECT_TRUE(is_lu(precision(), a, batch.factors()[0]));
    return allocated;
  }
};

TEST_P(BatchPaths, OnlyFewLargeMembersGoOneByOne) {
  settings().switches.batch_path = lu::BatchPath::faster;
  EXPECT_TRUE(takes_workspace(260, 2));
  EXPECT_FALSE(takes_workspace(260, 8));
  EXPECT_FALSE(takes_workspace(100, 1));
}

TEST_P(BatchPaths, WithoutRoomForTheWorkspaceTheKernelsDoTheWork) {
  constexpr Int n = 260;
  context.reset();
  context = std::make_unique<Context>(shuffled_machine, 1, ShuffledSettings{.device_memory = 3 * n * n * 8 / 2});
  EXPECT_FALSE(takes_workspace(n, 1));
}

TEST_P(BatchPaths, AFailedLaunchIsReportedAndTheNextCallWorks) {
  const std::vector<Matrix> a = random_members(20, 20, 2);
  const std::vector<Matrix> b = random_members(20, 1, 2, 2);
  for (int64_t launch = 0;; ++launch) {
    StoredBatch batch = store_batch(Form::pointers, a, b);
    faults().failed_enqueue.arm(launch);
    const Int result = CALL(gesv_batched, handle(), 20, 1, batch.a.pointers.at(), batch.a.ld, batch.ipiv_pointers.at(),
                            batch.b.pointers.at(), batch.b.ld, batch.info.at(), batch.count);
    const bool failed = faults().failed_enqueue.has_fired();
    faults().failed_enqueue.disarm();
    ASSERT_EQ(result, failed ? GETRF_ERROR_DEVICE : 0);
    if (failed) continue;
    EXPECT_GT(launch, 2);
    EXPECT_TRUE(solves(precision(), 'N', a[1], batch.b.fetch()[1], b[1]));
    return;
  }
}

RUN_ACROSS(precisions, BatchPaths, {shuffled_machine}, [](const Variant& v) { return v.precision->letter == 'd'; });

class ReproducibleBatches : public BatchFixture {};

TEST_P(ReproducibleBatches, TheCountChangesNoBit) {
  settings().switches.batch_path = lu::BatchPath::faster;
  settings().reproducible = true;
  for (const Int n : {40, 140, 260}) {
    const std::vector<Matrix> a = random_members(n, n, 1);
    const std::vector<Matrix> b = random_members(n, 1, 1, 2);
    StoredBatch alone = store_batch(Form::strided, a, b);
    StoredBatch many = store_batch(Form::pointers, a, b, is_on(Machine::Kind::cuda) ? 300 : 3);
    EXPECT_EQ(alone.gesv(), many.gesv());
    EXPECT_TRUE(same_bits(alone.factors()[0], many.factors()[0])) << n;
    EXPECT_TRUE(alone.b.fetch() == many.b.fetch()) << n;
    EXPECT_TRUE(solves(precision(), 'N', a[0], alone.b.fetch()[0], b[0]));
  }
}

TEST_P(ReproducibleBatches, TheCountChangesNoBitUnderLargeBounds) {
  if (!is_on(Machine::Kind::cuda)) GTEST_SKIP() << "the CPU would work at the size of the bounds";
  settings().switches.batch_path = lu::BatchPath::faster;
  settings().reproducible = true;
  const std::vector<Matrix> a{random(300, 300), random(5, 5)};
  const auto factors = [&](int64_t copies) {
    StoredBatch batch = store_batch(Form::varying, a, {}, copies);
    batch.a.most_rows = batch.a.most_columns = 8192;
    batch.getrf();
    return batch.factors()[0];
  };
  EXPECT_TRUE(is_lu(precision(), a[0], factors(1)));
  EXPECT_TRUE(same_bits(factors(1), factors(300)));
}

TEST_P(ReproducibleBatches, BoundsThatNoMemoryHoldsAreRefused) {
  if (is_on(Machine::Kind::cuda)) GTEST_SKIP() << "a GPU's kernels take any bounds";
  settings().switches.batch_path = lu::BatchPath::faster;
  settings().reproducible = true;
  const Matrix a = random(2, 2);
  const StoredBatch batch = store_batch(Form::pointers, {a});
  const Buffer two = context->device_integers({2});
  EXPECT_EQ(CALL(getrf_vbatched, handle(), 1 << 30, 1 << 30, two.at(), two.at(), batch.a.pointers.at(), two.at(),
                 batch.ipiv_pointers.at(), batch.info.at(), 1),
            GETRF_ERROR_SETTING);
  EXPECT_THAT(getrf_last_error(), ::testing::HasSubstr("too little device memory"));
  EXPECT_TRUE(batch.a.fetch()[0] == a);
}

RUN_ACROSS(precisions, ReproducibleBatches, {host_machine, cuda_machine},
           [](const Variant& v) { return v.precision->letter == 'd'; });

}  // namespace
}  // namespace getrf::testing
