// Batches in host memory, on each of their three ways, and Python's stacks on their way through a device.
#include "api/stack_calls.hpp"
#include "testing/unit/batched/stored_batch.hpp"

namespace getrf::testing {
namespace {

class HostBatches : public Fixture {
 protected:
  static constexpr Int n = 9;
  static constexpr int count = 23;  ///< several turns of every slot, and a last one that is not full

  static std::vector<Matrix> members(Int rows, Int columns, uint64_t seed = 1) {
    std::vector<Matrix> all(count);
    for (int i = 0; i < count; ++i) all[i] = random(rows, columns, 100 * seed + i);
    return all;
  }

  enum class Way { together, single_calls, cpu };
  static constexpr auto ways = {Way::together, Way::single_calls, Way::cpu};

  /// Returns the route that calls then take.
  Route choose(Way way) {
    settings().offload_min = way == Way::cpu ? 1000 : 0;
    settings().switches.batch_path = way == Way::together ? lu::BatchPath::kernels : lu::BatchPath::one_by_one;
    settings().switches.piece_bytes = 4096;
    return way == Way::cpu ? Route::cpu : Route::offload;
  }

  StoredBatch on_host(Way way, const std::vector<Matrix>& a, const std::vector<Matrix>& b = {}) {
    StoredBatch batch(*context, precision(), Form::host, a, b);
    batch.route = choose(way);
    return batch;
  }
};

TEST_P(HostBatches, AreFactoredInAnyShape) {
  for (const Way way : ways) {
    for (const auto& [rows, columns] : {std::pair<Int, Int>{1, 1}, {n, n}, {12, 5}, {5, 40}}) {
      const std::vector<Matrix> a = members(rows, columns);
      StoredBatch batch = on_host(way, a);
      batch.getrf();
      const std::vector<Factors> factors = batch.factors();
      for (int i = 0; i < count; ++i) EXPECT_TRUE(is_lu(precision(), a[i], factors[i])) << i;
    }
  }
}

TEST_P(HostBatches, AFailedMemberKeepsItsRightHandSidesAndDisturbsNoOther) {
  constexpr int singular = 4;
  constexpr int spoilt = 5;
  std::vector<Matrix> a = members(n, n);
  std::ranges::fill(a[singular].column(2), 0);
  const std::vector<Matrix> b = members(n, n, 2);
  const auto check = [&](const StoredBatch& batch, const std::vector<Int>& infos, Int bad_pivot, auto is_right) {
    const std::vector<Matrix> x = batch.b.fetch();
    for (int i = 0; i < count; ++i) {
      EXPECT_EQ(infos[i], i == singular ? 3 : i == spoilt ? bad_pivot : 0) << i;
      EXPECT_TRUE(infos[i] != 0 ? x[i] == b[i] : is_right(i, x[i])) << i;
    }
  };
  for (const Way way : ways) {
    StoredBatch solved = on_host(way, a, b);
    check(solved, solved.gesv(), 0,
          [&](int i, const Matrix& x) -> bool { return solves(precision(), 'N', a[i], x, b[i]); });
    EXPECT_TRUE(is_lu(precision(), a.back(), solved.factors().back()));

    StoredBatch inverted = on_host(way, a, b);
    inverted.getrf();
    inverted.set_pivot(spoilt, 1, n + 1);
    check(inverted, inverted.getri(), -5, [&](int i, const Matrix& x) -> bool {
      const Matrix residual = product('N', a[i], x);
      const double bound = 100 * precision().roundoff * norm_of('1', a[i]) * norm_of('1', x);
      return matches<Scalar>(residual.view(), identity(n).view(), bound);
    });
  }
}

TEST_P(HostBatches, SolveWithTheirOwnFactorsOrWithSharedOnes) {
  const std::vector<Matrix> a = members(n, n);
  const std::vector<Matrix> b = members(n, 2, 2);
  for (const Way way : ways) {
    StoredBatch own = on_host(way, a, b);
    own.getrf();
    own.set_pivot(1, 0, 0);
    EXPECT_EQ(own.getrs('C')[1], -7);
    EXPECT_TRUE(own.b.fetch()[1] == b[1]);
    EXPECT_TRUE(solves(precision(), 'C', a.back(), own.b.fetch().back(), b.back()));

    StoredBatch shared = on_host(way, a, b);
    shared.getrf();
    shared.a.stride = 0;
    EXPECT_EQ(shared.getrs('N'), std::vector<Int>(count));
    EXPECT_TRUE(solves(precision(), 'N', a.front(), shared.b.fetch().back(), b.back()));
  }
}

TEST_P(HostBatches, NameTheirBadArguments) {
  const StoredBatch batch = on_host(Way::together, members(n, n), members(n, 1));
  const auto gesv = [&](Int order, Address a, Int ldb, int64_t stride, Address infos, int64_t members) {
    return CALL(gesv_strided_host, order, 1, a, batch.a.ld, batch.a.stride, batch.ipiv.at(), batch.b.first(), ldb,
                stride, infos, members);
  };
  const Address a = batch.a.first();
  EXPECT_EQ(gesv(-1, a, n, n, batch.info.at(), count), -1);
  EXPECT_EQ(gesv(n, {}, n, n, batch.info.at(), count), -3);
  EXPECT_STREQ(getrf_last_error(), "argument 3 (A) is null");
  EXPECT_EQ(gesv(n, a, n - 1, n, batch.info.at(), count), -8);
  EXPECT_EQ(gesv(n, a, n, n - 1, batch.info.at(), count), -9);
  EXPECT_EQ(gesv(n, a, n, n, {}, count), -10);
  EXPECT_EQ(gesv(n, a, n, n, batch.info.at(), -1), -11);
  if (!is_on(Machine::Kind::host)) {
    EXPECT_EQ(gesv(n, context->device_buffer(1 << 16).at(), n, n, batch.info.at(), count), -3);
  }
  EXPECT_EQ(gesv(n, {}, n, n, {}, 0), 0);
  EXPECT_TRUE(batch.a.fetch() == members(n, n));
  EXPECT_EQ(gesv(0, {}, 1, 0, batch.info.at(), count), 0);
  EXPECT_EQ(batch.info.integers()[count - 1], 0);
}

RUN_ACROSS(precisions, HostBatches, one_of_each_kind);

class OffloadedBatches : public HostBatches {};

TEST_P(OffloadedBatches, GoToTheDeviceOnlyIfTheyAreLargeEnough) {
  settings().offload_min = 32;
  for (const auto& [order, copies, route] :
       {std::tuple(2, 4096, Route::offload), {2, 4095, Route::cpu}, {1, 20000, Route::cpu}, {32, 2, Route::offload}}) {
    StoredBatch batch(*context, precision(), Form::host, {random(order, order)}, {random(order, 1)}, copies);
    batch.route = route;
    batch.gesv();
    batch.route = Route::cpu;
    batch.getrs('N');
  }
}

TEST_P(OffloadedBatches, NeedNotFitTheDevice) {
  const std::vector<Matrix> a = members(n, n);
  for (const int64_t cap : {12000, 4000}) {  // the second has room only for single calls
    StoredBatch batch = on_host(Way::together, a);
    settings().max_device_memory = cap;
    batch.getrf();
    EXPECT_TRUE(is_lu(precision(), a.back(), batch.factors().back()));
  }
}

TEST_P(OffloadedBatches, SayWhetherAFailureLeftThemUnchanged) {
  if (!context->is_shuffled()) GTEST_SKIP() << "needs injected faults";
  const std::vector<Matrix> a = members(n, n);
  std::set<Int> results;
  for (int64_t k = 0; !results.contains(0); k += 3) {
    const StoredBatch batch = on_host(Way::together, a);
    faults().failed_late.arm(k);
    const Int result = CALL(getrf_strided_host, n, n, batch.a.first(), batch.a.ld, batch.a.stride, batch.ipiv.at(),
                            batch.info.at(), count);
    EXPECT_EQ(result == 0, !faults().failed_late.has_fired());
    EXPECT_EQ(result == GETRF_ERROR_DEVICE, batch.a.fetch() == a) << k;
    results.insert(result);
  }
  faults().failed_late.disarm();
  EXPECT_EQ(results, (std::set<Int>{0, GETRF_ERROR_DEVICE, GETRF_ERROR_INCOMPLETE}));
}

// The matrices lie by rows, and one is singular.
TEST_P(OffloadedBatches, OfPythonGiveWhatTheCpuGives) {
  using Task = api::StackCall::Task;
  constexpr size_t size = size_t{count} * n * n;
  std::vector<double> a;
  for (const Matrix& member : members(n, n)) {
    for (const Scalar x : member.elements) a.push_back(x.real());
  }
  std::fill_n(&a[size_t{7} * n * n], n * n, 0);
  const auto by_rows = [](std::vector<double>& x) { return Stack{x.data(), count, n, n, n, 1}; };
  const auto results_on = [&](Way way) {
    const Route route = choose(way);
    std::vector<double> all;
    const auto run = [&](api::StackCall call, Int expected, std::vector<double>& result) {
      call.precision = tuning::precision<double>;
      double done = 0;
      call.progress = [&](double fraction) { done = fraction; };
      int64_t member = 0;
      EXPECT_EQ(getrf_private_run_stack(&call, &member), expected) << getrf_last_error();
      EXPECT_EQ(std::tuple(member, done, last_path().route), std::tuple(expected != 0 ? 7 : 0, 1.0, route));
      for (const double x : result) all.push_back(std::isfinite(x) ? x : 1e9);
      std::ranges::fill(result, 0);
    };
    std::vector<double> lu(size), x(size);
    std::vector<Int> ipiv(size / n), infos(count);
    const Stack factors{lu.data(), count, n, n};
    run({.task = Task::solve, .a = by_rows(a), .x = by_rows(x), .b = Stack{a.data(), count, n, n}}, 1, x);
    run({.task = Task::invert, .a = by_rows(a), .x = by_rows(x)}, 1, x);
    run({.task = Task::determinants, .a = by_rows(a), .values = x.data()}, 1, x);
    run({.task = Task::factor, .a = by_rows(a), .ipiv = ipiv.data(), .lu = factors, .info = infos.data()}, 1, x);
    all.insert(all.end(), lu.begin(), lu.end());
    all.insert(all.end(), infos.begin(), infos.end());
    x = a;
    run({.task = Task::solve,
         .a = factors,
         .is_factored = true,
         .trans = 'T',
         .ipiv = ipiv.data(),
         .x = {x.data(), count, n, n}},
        0, x);
    return all;
  };
  const std::vector<double> expected = results_on(Way::cpu);
  const std::vector<double> actual = results_on(Way::together);
  const int64_t length = std::ssize(expected);
  EXPECT_TRUE(matches<double>({actual.data(), length, 1, length}, {expected.data(), length, 1, length}, 1e-9, 1e-9));
}

RUN_ACROSS(precisions, OffloadedBatches, {shuffled_machine, cuda_machine},
           [](const Variant& v) { return v.precision->letter == 'd'; });

}  // namespace
}  // namespace getrf::testing
