// Where a band goes, what it takes, and what a failure leaves.
#include <sys/mman.h>

#include "testing/unit/band/fixture.hpp"

namespace getrf::testing {
namespace {

using WayForm = BandWay::Form;

class SimulatedBands : public BandFixture {
 protected:
  /// Fails each occurrence in turn, in a gbsv that starts with nothing cached. `judge` gets the outcome.
  void fail_in_turn(Trigger& trigger, const std::function<void(const BandSystem&)>& judge) {
    fault = &trigger;
    for (fault_at = 0; !HasFailure(); ++fault_at) {
      SCOPED_TRACE(::testing::Message() << "occurrence " << fault_at);
      must_succeed(getrf_release());
      const BandSystem after = gbsv(a, b);
      if (!fault_has_fired) return expect_solved(after);
      judge(after);
    }
  }

  void expect_solved(const BandSystem& after) {
    EXPECT_TRUE(is_band_lu(a, after));
    EXPECT_TRUE(solves_band('N', a, after.b, b));
  }
  [[nodiscard]] bool is_untouched(const BandSystem& after) const { return are_same(after.a.ab, a.ab) && after.b == b; }

  const Banded a = random_band(14, 14, 3, 4);
  const Matrix b = random(14, 2, 2);
};

TEST_P(SimulatedBands, AFailedAllocationLeavesTheSystemAsItWasOrSolved) {
  for_each_way(5, [&] {
    fail_in_turn(faults().failed_allocation, [&](const BandSystem& after) {
      if (after.info >= 0) return expect_solved(after);
      EXPECT_TRUE(after.info == GETRF_ERROR_DEVICE_MEMORY || after.info == GETRF_ERROR_HOST_MEMORY) << after.info;
      EXPECT_TRUE(is_untouched(after));
    });
  });
}

TEST_P(SimulatedBands, AFailedLaunchOrCopyIsReported) {
  for_each_way(5, [&] {
    for (Trigger* trigger : {&faults().failed_enqueue, &faults().failed_late}) {
      if (way.form == WayForm::strided && trigger == &faults().failed_late) continue;  // the call has returned by then
      fail_in_turn(*trigger, [&](const BandSystem& after) {
        if (way.form == WayForm::offload && after.info == GETRF_ERROR_INCOMPLETE) return;
        EXPECT_EQ(after.info, GETRF_ERROR_DEVICE);
        EXPECT_TRUE(way.form != WayForm::offload || is_untouched(after));
      });
    }
  });
}

TEST_P(SimulatedBands, EveryOrderOfTheStreamsGivesTheSameBits) {
  for (const auto& [kl, ku] : {std::pair(2, 1), {5, 4}, {17, 12}}) {
    const Banded wide = random_band(45, 45, kl, ku);
    std::optional<Matrix> expected;
    for (uint64_t seed = 0; seed < 30; ++seed) {
      context.reset();
      context = std::make_unique<Context>(shuffled_machine, seed, ShuffledSettings{.in_order = seed == 0}, 1);
      choose({WayForm::gpu, lu::BatchPath::one_by_one, 6});
      const Matrix factors = gbtrf(wide).a.ab;
      if (!expected) expected = factors;
      ASSERT_TRUE(are_same(factors, *expected)) << "seed " << seed;
    }
  }
}

TEST_P(SimulatedBands, OnlyThePivotsGrowWithN) {
  const auto workspace_for = [&](Int n) {
    context.reset();
    context = std::make_unique<Context>(shuffled_machine);
    choose({WayForm::gpu, lu::BatchPath::one_by_one, 16});
    const StoredMatrix ab = store(random_band(n, n, 20, 20).ab, Place::device);
    const StoredMatrix x = store(random(n, 3), Place::device);
    const Buffer ipiv = context->device_integers(std::vector<Int>(n));
    const int64_t before = context->shuffled().peak_bytes(0);
    EXPECT_EQ(CALL(gbsv_gpu, n, 20, 20, 3, ab.data(), ab.ld, ipiv.at(), x.data(), x.ld, &info), 0);
    return context->shuffled().peak_bytes(0) - before;
  };
  EXPECT_LE(workspace_for(1280) - workspace_for(256), 1024 * int64_t{sizeof(int64_t)});
}

TEST_P(SimulatedBands, OnlyAWideHostBandStartsADevice) {
  choose({WayForm::cpu, lu::BatchPath::faster});
  settings().offload_min.reset();
  for (const Banded& cheap :
       {random_band(400, 400, 10, 10), random_band(400, 400, 2, 399), random_band(100, 100, 99, 99)})
    EXPECT_TRUE(is_band_lu(cheap, gbtrf(cheap)));
  EXPECT_TRUE(context->shuffled().started_devices().empty());

  const Banded wide = random_band(400, 400, 150, 150);
  way.form = WayForm::offload;
  const BandSystem factors = gbtrf(wide);
  EXPECT_TRUE(is_band_lu(wide, factors));
  for (const auto& [nrhs, form] : {std::pair(1, WayForm::cpu), {64, WayForm::offload}}) {
    way.form = form;
    const Matrix columns = random(400, nrhs);
    EXPECT_TRUE(solves_band('N', wide, gbtrs('N', factors, columns).b, columns));
  }
}

TEST_P(SimulatedBands, ReproducibleModeSendsAnyHostBandToADevice) {
  choose({WayForm::offload, lu::BatchPath::faster});
  settings().offload_min.reset();
  settings().reproducible = true;
  expect_solved(gbsv(a, b));
}

TEST_P(SimulatedBands, TheCpuTakesAHostBandThatDoesNotFit) {
  choose({WayForm::offload, lu::BatchPath::faster});
  settings().max_device_memory = 512;
  way.form = WayForm::cpu;
  expect_solved(gbsv(a, b));
}

RUN_ACROSS(precisions, SimulatedBands, {shuffled_machine}, [](const Variant& v) { return v.precision->letter == 'z'; });

class FarBands : public BandFixture {};

// A leading dimension of 2^20 puts the last columns beyond 2^31 elements, and leaves most pages untouched.
TEST_P(FarBands, HaveOffsetsBeyondTwoToThe31) {
  constexpr Int n = 2100, kl = 20, ku = 10, ld = 1 << 20;
  constexpr size_t bytes = sizeof(float) * ld * n;
  const bool on_gpu = is_on(Machine::Kind::cuda);
  if (on_gpu && context->backend().device(0).free_memory() < static_cast<int64_t>(bytes) * 9 / 8)
    GTEST_SKIP() << "the GPU has too little memory";
  std::shared_ptr<void> memory;
  if (on_gpu) {
    memory = context->device_buffer(bytes).memory;
  } else {
    memory = {mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
              [](void* mapping) { munmap(mapping, bytes); }};
    ASSERT_NE(memory.get(), MAP_FAILED);
    madvise(memory.get(), bytes, MADV_NOHUGEPAGE);  // or each column would take 2 MB
  }
  auto* const ab = static_cast<float*>(memory.get());
  const Banded a = random_band(n, n, kl, ku);
  const Matrix b = random(n, 1, 2);
  std::vector<float> packed(a.ab.elements.size());
  for (const lu::BatchPath path : {lu::BatchPath::kernels, lu::BatchPath::one_by_one}) {
    choose({WayForm::gpu, path, 16});
    precision().store(a.ab.elements, packed.data());
    must_succeed(getrf_set_matrix(a.ab.m, n, sizeof(float), packed.data(), a.ab.m, ab, ld));
    BandSystem factors{a};
    getrf_sgbtrf_gpu(n, n, kl, ku, ab, ld, factors.ipiv.data(), &factors.info);
    must_succeed(getrf_get_matrix(a.ab.m, n, sizeof(float), ab, ld, packed.data(), a.ab.m));
    precision().load(packed.data(), factors.a.ab.elements);
    EXPECT_TRUE(is_band_lu(a, factors));
    for (const char trans : {'N', 'T'}) {
      const StoredMatrix x = store(b, Place::device);
      EXPECT_EQ(getrf_sgbtrs_gpu(trans, n, kl, ku, 1, ab, ld, factors.ipiv.data(), x.data(), x.ld, &info), 0);
      EXPECT_TRUE(solves_band(trans, a, x.fetch(), b));
    }
  }
}

TEST_P(FarBands, HaveAlmostTwoToThe31RightHandSides) {
  constexpr Int nrhs = 2'100'000'000;
  constexpr size_t bytes = sizeof(float) * nrhs;
  if (!is_on(Machine::Kind::cuda)) GTEST_SKIP() << "only a card's kernels count them in an int";
  if (context->backend().device(0).free_memory() < static_cast<int64_t>(bytes) * 9 / 8)
    GTEST_SKIP() << "the GPU has too little memory";
  const Buffer memory = context->device_buffer(bytes);
  auto* const b = reinterpret_cast<float*>(memory.memory.get());
  // The first and the last.
  std::array<float, 2> ends{6, 10};
  for (const int i : {0, 1})
    must_succeed(getrf_set_matrix(1, 1, sizeof(float), &ends.at(i), 1, i == 0 ? b : b + nrhs - 1, 1));
  const StoredMatrix ab = store(filled(1, 1, 2), Place::device);
  const Buffer integers = context->device_integers({9, 9});
  ASSERT_EQ(CALL(gbsv_strided, handle(), 1, 0, 0, nrhs, ab.data(), ab.ld, ab.ld, integers.at(), memory.at(), 1, nrhs,
                 integers.at(sizeof(Int)), 1),
            0);
  EXPECT_EQ(integers.integers(), (std::vector<Int>{1, 0}));
  for (const int i : {0, 1})
    must_succeed(getrf_get_matrix(1, 1, sizeof(float), i == 0 ? b : b + nrhs - 1, 1, &ends.at(i), 1));
  EXPECT_EQ(ends, (std::array<float, 2>{3, 5}));
}

TEST_P(FarBands, HugeNumbersOfRowsOrColumns) {
  constexpr Int length = 4194305;
  choose({WayForm::gpu, lu::BatchPath::faster});
  for (const Banded& a : {random_band(length, 2, length - 1, 1), random_band(2, length, 1, 1)})
    EXPECT_TRUE(is_band_lu(a, gbtrf(a)));
  const Banded a = random_band(length, length, 1, 1);
  const Matrix b = random(length, 1, 2);
  EXPECT_TRUE(solves_band('N', a, gbsv(a, b).b, b));
}

RUN_ACROSS(precisions, FarBands, {host_machine, cuda_machine},
           [](const Variant& v) { return v.precision->letter == 's'; });

}  // namespace
}  // namespace getrf::testing
