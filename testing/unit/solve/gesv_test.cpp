// The calls that factor and solve.
#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

class Gesv : public Fixture {
 protected:
  struct Result {
    Factors factors;
    Matrix x;
    Route route;
  };

  /// The gesv beside the variant's getrf. `before` runs when the operands are in place.
  Result gesv(const Matrix& a, const Matrix& b, const Storage& storage = {}, const std::function<void()>& before = {}) {
    const bool on_device = entry().route == Route::device;
    Operand lu = operand_for(a, storage);
    if (on_device && storage.padding > 0) lu.keep_pivots_on(0);
    const StoredMatrix x = store(b, on_device ? Place::device : Place::host, storage);
    const Request r = lu.request();
    if (before) before();
    info = on_device ? CALL(gesv_gpu, r.n, b.n, r.a(), r.ld, r.ipiv, x.data(), x.ld, r.info)
                     : CALL(gesv, r.n, b.n, r.a(), r.ld, r.ipiv, x.data(), x.ld, r.info);
    const runtime::Path path = last_path();
    EXPECT_TRUE(info < 0 || path.route == Route::cpu || path.panel == GetParam().expected_panel());
    if (context->is_shuffled()) faults().failed_allocation.disarm();
    return {lu.fetch(), x.fetch(), path.route};
  }

  /// The launches and copies that `work` makes on a shuffled machine.
  int64_t operations_of(const std::function<void()>& work) {
    const int64_t before = faults().failed_enqueue.count();
    work();
    return faults().failed_enqueue.count() - before;
  }

  void set_cap(size_t bytes) { must_succeed(getrf_set_max_device_memory(handle(), bytes)); }
};

TEST_P(Gesv, LeavesTheFactorsAndTheSolution) {
  const Matrix a = random(150, 150);
  for (const Int nrhs : {0, 1, 11}) {
    const Matrix b = random(a.n, nrhs, 2);
    const Result result = gesv(a, b, nrhs == 1 ? Storage{} : awkward());
    EXPECT_EQ(result.route, entry().route);
    EXPECT_TRUE(is_lu(precision(), a, result.factors));
    EXPECT_TRUE(solves(precision(), 'N', a, result.x, b));
  }
}

TEST_P(Gesv, ASingularMatrixLeavesBAlone) {
  Matrix a = random(40, 40);
  for (Int i = 0; i < a.m; ++i) a(i, 17) = 0;
  const Matrix b = random(a.n, 2, 2);
  const Result result = gesv(a, b);
  EXPECT_TRUE(is_lu(precision(), a, result.factors, 18));
  EXPECT_EQ(result.x.elements, b.elements);
}

RUN_ACROSS(entry_points, Gesv, each_kind_and_h100, [](const Variant& v) {
  return v.enters_by({"small", "host", "gpu"});
});

class GesvRoutes : public Gesv {};

TEST_P(GesvRoutes, ASmallMatrixStaysOnTheCpu) {
  const Matrix a = random(150, 150);
  const Matrix b = random(a.n, 11, 2);
  const Result result = gesv(a, b, awkward(), [&] { settings().offload_min = a.n + 1; });
  EXPECT_EQ(result.route, Route::cpu);
  EXPECT_TRUE(is_lu(precision(), a, result.factors));
  EXPECT_TRUE(solves(precision(), 'N', a, result.x, b));
}

TEST_P(GesvRoutes, AMatrixBeyondTheCapIsSolvedToo) {
  const Matrix a = random(400, 400);
  const Matrix b = random(a.n, 3, 2);
  set_nb(16);
  set_cap(a.elements.size() * precision().size * 3 / 4);
  const Result result = gesv(a, b);
  ASSERT_EQ(info, 0) << getrf_last_error();
  EXPECT_EQ(result.route, Route::out_of_core);
  EXPECT_TRUE(solves(precision(), 'N', a, result.x, b));
}

RUN_ACROSS(entry_points, GesvRoutes, one_of_each_kind, [](const Variant& v) { return v.enters_by({"host"}); });

class SmallGesv : public Gesv {};

TEST_P(SmallGesv, IsOneLaunch) {
  const Matrix a = random(20, 20);
  const Matrix b = random(20, 3, 2);
  for (const Storage& storage : {Storage{}, Storage{.padding = 3}}) {
    Operand lu = operand_for(a, storage);
    if (storage.padding > 0) lu.keep_pivots_on(0);
    const StoredMatrix x = store(b, Place::device, storage);
    const Request r = lu.request();
    EXPECT_EQ(
        operations_of([&] { must_succeed(CALL(gesv_gpu, r.n, b.n, r.a(), r.ld, r.ipiv, x.data(), x.ld, r.info)); }), 1);
    EXPECT_TRUE(is_lu(precision(), a, lu.fetch()));
    EXPECT_TRUE(solves(precision(), 'N', a, x.fetch(), b));
  }
}

RUN_ACROSS(entry_points, SmallGesv, {shuffled_h100_machine}, [](const Variant& v) { return v.enters_by({"gpu"}); });

class GesvFaults : public Gesv {};

TEST_P(GesvFaults, EachAllocationFailsInTurn) {
  const Matrix a = random(40, 40);
  const Matrix b = random(40, 300, 2);
  Trigger& failure = faults().failed_allocation;
  int64_t allocations = 1;
  for (int64_t k = 0; k < allocations; ++k) {
    int64_t start = 0;
    const Result result = gesv(a, b, {}, [&] {
      must_succeed(getrf_release());
      start = failure.count();
      failure.arm(k);
    });
    allocations = failure.count() - start;
    // The call starts again, which is right only if nothing had been written.
    EXPECT_TRUE(is_lu(precision(), a, result.factors)) << k;
    EXPECT_TRUE(solves(precision(), 'N', a, result.x, b)) << k;
  }
  EXPECT_GT(allocations, 1);
}

RUN_ACROSS(entry_points, GesvFaults, {shuffled_machine}, [](const Variant& v) { return v.enters_by({"host", "gpu"}); });

class HostGesv : public Gesv {};

TEST_P(HostGesv, TheFactorsOfAHostMatrixDoNotTravelAgainForTheSolve) {
  const Matrix a = random(12, 12);
  const Matrix b = random(12, 2, 2);
  const Factors f = factor_on_cpu(a);
  const StoredMatrix lu = store(f.lu, Place::host);
  const StoredMatrix x = store(b, Place::host);
  const int64_t getrs =
      operations_of([&] { CALL(getrs, 'N', a.n, b.n, lu.data(), lu.ld, f.ipiv.data(), x.data(), x.ld, &info); });
  ASSERT_EQ(last_path().route, Route::offload);
  const int64_t solve = operations_of([&] { gesv(a, b); }) - operations_of([&] { factor(a); });
  EXPECT_GT(solve, 0) << "the device has not solved";
  EXPECT_LT(solve, getrs) << "getrs does the same, and sends the factors too";
}

TEST_P(HostGesv, TheSolveCountsTowardsTheCap) {
  const Matrix a = random(96, 96);
  const Matrix b = random(96, 96, 2);
  const size_t bytes = a.elements.size() * precision().size;
  set_nb(8);
  int crowded_out = 0;
  for (size_t cap = bytes; cap <= 2 * bytes; cap += bytes / 16) {
    set_cap(cap);
    const Route alone = gesv(a, {96, 0}).route;
    const Result result = gesv(a, b);
    EXPECT_TRUE(solves(precision(), 'N', a, result.x, b)) << cap;
    EXPECT_LE(context->shuffled().peak_bytes(0), static_cast<int64_t>(cap));
    crowded_out += alone == Route::offload && result.route == Route::out_of_core ? 1 : 0;
    EXPECT_TRUE(cap < 2 * bytes || result.route == Route::offload);
  }
  EXPECT_GT(crowded_out, 0);
}

TEST_P(HostGesv, AFailureLeavesHostOperandsAloneOrSaysSo) {
  const Matrix a = random(12, 12);
  const Matrix b = random(12, 2, 2);
  const int64_t operations = operations_of([&] { gesv(a, b); });
  for (int64_t k = 0; k < operations; ++k) {
    const Result result = gesv(a, b, {}, [&] { faults().failed_late.arm(k); });
    if (info == GETRF_ERROR_INCOMPLETE) continue;
    EXPECT_EQ(info, GETRF_ERROR_DEVICE) << k;
    EXPECT_TRUE(result.factors.lu == a && result.x == b) << k;
  }
}

RUN_ACROSS(entry_points, HostGesv, {shuffled_machine}, [](const Variant& v) { return v.enters_by({"host"}); });

class IntegratedGpu : public Gesv {
 protected:
  void SetUp() override {
    ShuffledSettings card;
    card.properties.shares_host_memory = card.properties.reads_pageable = true;
    context = std::make_unique<Context>(shuffled_machine, 1, card);
    GetParam().apply(settings());
  }
};

TEST_P(IntegratedGpu, FactorsAndSolvesAHostMatrixInPlace) {
  const Matrix a = random(100, 100);
  const Matrix b = random(a.n, 2, 2);
  const Result result = gesv(a, b);
  EXPECT_EQ(result.route, Route::offload);
  EXPECT_TRUE(is_lu(precision(), a, result.factors));
  EXPECT_TRUE(solves(precision(), 'N', a, result.x, b));

  const StoredMatrix lu = store(result.factors.lu, Place::host);
  const StoredMatrix x = store(b, Place::host);
  must_succeed(CALL(getrs, 'C', a.n, b.n, lu.data(), lu.ld, result.factors.ipiv.data(), x.data(), x.ld, &info));
  EXPECT_EQ(last_path().route, Route::offload);
  EXPECT_TRUE(solves(precision(), 'C', a, x.fetch(), b));
  EXPECT_LT(context->shuffled().peak_bytes(0), static_cast<int64_t>(a.elements.size() * precision().size));
}

TEST_P(IntegratedGpu, AFailureSaysThatTheMatrixIsOverwritten) {
  gesv(random(12, 12), random(12, 2, 2), {}, [&] { faults().failed_late.arm(2); });
  EXPECT_EQ(info, GETRF_ERROR_INCOMPLETE);
}

RUN_ACROSS(entry_points, IntegratedGpu, {shuffled_machine},
           [](const Variant& v) { return v.is_default_mode() && v.enters_by({"host"}); });

class MisalignedGesv : public Gesv {};

TEST_P(MisalignedGesv, CopiesTheMatrixInOnceAndOutOnce) {
  const Matrix a = random(20, 20);
  const Matrix b = random(20, 2, 2);
  const auto operations_at = [&](size_t offset) {
    Operand lu = operand_for(a, {.offset = offset});
    const StoredMatrix x = store(b, Place::device);
    const Request r = lu.request();
    const int64_t operations =
        operations_of([&] { CALL(gesv_gpu, r.n, b.n, r.a(), r.ld, r.ipiv, x.data(), x.ld, r.info); });
    EXPECT_TRUE(is_lu(precision(), a, lu.fetch()));
    EXPECT_TRUE(solves(precision(), 'N', a, x.fetch(), b));
    return operations;
  };
  EXPECT_EQ(operations_at(awkward().offset) - operations_at(0), 2);
}

RUN_ACROSS(entry_points, MisalignedGesv, {shuffled_machine},
           [](const Variant& v) { return v.enters_by({"gpu"}) && v.precision->complex; });

}  // namespace
}  // namespace getrf::testing
