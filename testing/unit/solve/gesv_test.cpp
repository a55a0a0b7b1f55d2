// The calls that factor and solve, and the factorizations without pivoting.
#include <numeric>

#include "system.hpp"

namespace getrf::testing {
namespace {

using runtime::Route;

class Gesv : public SystemTest {
 protected:
  struct Result {
    Factors factors;
    Matrix x;
    Route route;
  };

  /// `before` runs when the operands are in place.
  Result gesv(
      Route route, const Matrix& a, const Matrix& b, const Storage& storage = {},
      const std::function<void()>& before = [] {}) {
    const bool on_device = route == Route::device;
    must_succeed(getrf_set_offload_min(rig->handle(), route == Route::cpu ? a.n + 1 : 0));
    const Held lu(precision(), a, on_device, storage);
    const Held x(precision(), b, on_device, storage);
    const Block ipiv(a.n * sizeof(Int), on_device && storage.padding > 0);
    before();
    if (on_device) {
      CALL(gesv_gpu, a.n, b.n, lu.data(), lu.ld(), ipiv.at(), x.data(), x.ld(), &info);
    } else {
      CALL(gesv, a.n, b.n, lu.data(), lu.ld(), ipiv.at(), x.data(), x.ld(), &info);
    }
    const Route taken = runtime::last_path().route;
    if (is_on(Machine::Kind::shuffled)) rig->shuffled().faults().failed_allocation.disarm();
    return {{lu.fetch(), read_integers(ipiv), info}, x.fetch(), taken};
  }

  static constexpr std::array routes{Route::cpu, Route::offload, Route::device};
};

TEST_P(Gesv, LeavesTheFactorsAndTheSolution) {
  const Matrix a = random(150, 150);
  for (const Route route : routes) {
    for (const Int nrhs : {0, 1, 11}) {
      const Matrix b = random(a.n, nrhs, 2);
      const Result result = gesv(route, a, b, nrhs == 1 ? Storage{} : awkward());
      EXPECT_EQ(result.route, route);
      EXPECT_TRUE(is_lu(precision(), a, result.factors)) << getrf_last_error();
      EXPECT_TRUE(solves(precision(), 'N', a, result.x, b));
    }
  }
}

TEST_P(Gesv, ASingularMatrixLeavesBAlone) {
  Matrix a = random(40, 40);
  for (Int i = 0; i < a.m; ++i) a(i, 17) = 0;
  const Matrix b = random(a.n, 2, 2);
  for (const Route route : routes) {
    const Result result = gesv(route, a, b);
    EXPECT_TRUE(is_lu(precision(), a, result.factors, 18));
    EXPECT_EQ(result.x.elements, b.elements);
  }
}

TEST_P(Gesv, AMatrixBeyondTheCapIsSolvedToo) {
  const Matrix a = random(400, 400);
  const Matrix b = random(a.n, 3, 2);
  must_succeed(getrf_set_nb(rig->handle(), 16));
  must_succeed(getrf_set_max_device_memory(rig->handle(), a.elements.size() * precision().size * 3 / 4));
  const Result result = gesv(Route::offload, a, b);
  ASSERT_EQ(info, 0) << getrf_last_error();
  EXPECT_EQ(result.route, Route::out_of_core);
  EXPECT_TRUE(solves(precision(), 'N', a, result.x, b));
}

TEST_P(Gesv, WithoutPivotingNoRowMoves) {
  constexpr Int n = 150;
  Matrix a = random(n, n);
  // Dominant by rows, which scaling them keeps, while partial pivoting would now prefer the later ones.
  for (Int i = 0; i < n; ++i) {
    a(i, i) = 2 * n;
    for (Int j = 0; j < n && i >= n / 2; ++j) a(i, j) *= 1024;
  }
  std::vector<Int> unmoved(n);
  std::iota(unmoved.begin(), unmoved.end(), 1);
  ASSERT_NE(factor(a).ipiv, unmoved);
  for (const Route route : routes) {
    must_succeed(getrf_set_offload_min(rig->handle(), route == Route::cpu ? n + 1 : 0));
    const auto factor_unpivoted = route == Route::device ? precision().getrf_nopiv_gpu : precision().getrf_nopiv;
    const Held lu(precision(), a, route == Route::device, awkward());
    ASSERT_EQ(factor_unpivoted(n, n, lu.data(), lu.ld(), &info), 0) << getrf_last_error();
    EXPECT_EQ(runtime::last_path().route, route);
    EXPECT_TRUE(has_small_residual(precision(), a, {lu.fetch(), unmoved}));
    const Held exchange(precision(), from_rows({{0, 1}, {1, 0}}), route == Route::device);
    EXPECT_EQ(factor_unpivoted(2, 2, exchange.data(), 2, &info), 1);
  }
}

INSTANTIATE_FOR_SYSTEMS(Gesv, host_machine, shuffled_machine, cuda_machine);

class GesvFaults : public Gesv {};

TEST_P(GesvFaults, TheSolveCountsTowardsTheCap) {
  const Matrix a = random(96, 96);
  const Matrix b = random(96, 96, 2);
  const size_t bytes = a.elements.size() * precision().size;
  must_succeed(getrf_set_nb(rig->handle(), 8));
  int crowded_out = 0;
  for (size_t cap = bytes; cap <= 2 * bytes; cap += bytes / 16) {
    must_succeed(getrf_set_max_device_memory(rig->handle(), cap));
    const Route alone = gesv(Route::offload, a, {96, 0}).route;
    const Result result = gesv(Route::offload, a, b);
    EXPECT_TRUE(solves(precision(), 'N', a, result.x, b)) << cap;
    EXPECT_LE(rig->shuffled().peak_bytes(0), static_cast<int64_t>(cap));
    crowded_out += alone == Route::offload && result.route == Route::out_of_core ? 1 : 0;
    EXPECT_TRUE(cap < 2 * bytes || result.route == Route::offload);
  }
  EXPECT_GT(crowded_out, 0);
}

TEST_P(GesvFaults, EachAllocationFailsInTurn) {
  const Matrix a = random(40, 40);
  const Matrix b = random(40, 300, 2);
  Trigger& failure = rig->shuffled().faults().failed_allocation;
  for (const Route route : {Route::offload, Route::device}) {
    int64_t allocations = 1;
    for (int64_t k = 0; k < allocations; ++k) {
      int64_t start = 0;
      const Result result = gesv(route, a, b, {}, [&] {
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
}

TEST_P(GesvFaults, AFailureLeavesHostOperandsAloneOrSaysSo) {
  const Matrix a = random(12, 12);
  const Matrix b = random(12, 2, 2);
  Trigger& failure = rig->shuffled().faults().failed_late;
  const auto operations_of = [&](const Matrix& right_hand_sides) {
    const int64_t before = failure.count();
    gesv(Route::offload, a, right_hand_sides);
    return failure.count() - before;
  };
  const int64_t operations = operations_of(b);
  // The order and B go up, B is permuted twice around two triangles, and X comes down. The factors do not travel.
  EXPECT_EQ(operations - operations_of({12, 0}), 7);
  for (int64_t k = 0; k < operations; ++k) {
    const Result result = gesv(Route::offload, a, b, {}, [&] { failure.arm(k); });
    if (info == GETRF_ERROR_INCOMPLETE) continue;
    EXPECT_EQ(info, GETRF_ERROR_DEVICE) << k;
    EXPECT_TRUE(result.factors.lu.elements == a.elements && result.x.elements == b.elements) << k;
  }
}

INSTANTIATE_FOR_SYSTEMS(GesvFaults, shuffled_machine);

}  // namespace
}  // namespace getrf::testing
