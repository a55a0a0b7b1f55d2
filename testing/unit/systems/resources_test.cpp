// The factors object's memory, its failures, and its use from several threads.
#include <thread>

#include "runtime/cache.hpp"
#include "testing/unit/systems/systems.hpp"

namespace getrf::testing {
namespace {

using Resources = Systems;
constexpr Int every_option = GETRF_EQUILIBRATE | GETRF_LOWER_PRECISION;

TEST_P(Resources, RefillsAndSolvesAllocateNothing) {
  const Matrix b = random(30, 1, 2);
  const StoredMatrix regular = put(random(30, 30), {Place::host});
  const StoredMatrix huge = put(with_graded_rows(random(30, 30), 30), {Place::host});
  const StoredMatrix x = put(b, {Place::host});
  ASSERT_EQ(CALL(factors_create, 2, GETRF_COLUMN_MAJOR, 30, regular.data(), 30, GETRF_LOWER_PRECISION, &factors), 0);
  ASSERT_EQ(CALL(factors_solve, factors, GETRF_COLUMN_MAJOR, 'N', 1, x.data(), 30, nullptr, nullptr), 0);
  const int64_t before = faults().failed_allocation.count();
  for (const StoredMatrix& a : {huge, regular}) {
    ASSERT_EQ(CALL(factors_refill, factors, GETRF_COLUMN_MAJOR, a.data(), 30), 0);
    ASSERT_EQ(CALL(factors_solve, factors, GETRF_COLUMN_MAJOR, 'N', 1, x.data(), 30, nullptr, nullptr), 0);
  }
  EXPECT_EQ(faults().failed_allocation.count(), before);
}

TEST_P(Resources, AnyFailureIsACodeAndARefillMendsIt) {
  const Matrix a = with_graded_rows(with_singular_values(precision(), geometric(5, 1e13)), 1);
  const Matrix b = random(5, 1, 2);
  const StoredMatrix stored = put(a, {});
  set_nb(3);
  for (Trigger* const trigger : {&faults().failed_allocation, &faults().failed_enqueue, &faults().failed_late}) {
    for (int64_t k = 0, fired = 1; fired != 0; k += trigger == &faults().failed_allocation ? 1 : 7) {
      const StoredMatrix x = put(b, {Place::host});
      double bound = 0;
      getrf_factors_destroy(factors);
      must_succeed(getrf_release());
      trigger->arm(k);
      Int result = CALL(factors_create, 2, GETRF_COLUMN_MAJOR, 5, stored.data(), 5, every_option, &factors);
      EXPECT_EQ(factors == nullptr, result != 0);
      if (result == 0) result = CALL(factors_solve, factors, GETRF_COLUMN_MAJOR, 'N', 1, x.data(), 5, &bound, nullptr);
      fired = trigger->has_fired() ? 1 : 0;
      trigger->disarm();
      ASSERT_TRUE(result == 0 || (fired != 0 && result <= GETRF_ERROR_SETTING)) << k << ": " << result;
      if (result == 0) {
        ASSERT_TRUE(solves(precision(), 'N', a, x.fetch(), b)) << k;
      } else if (result >= GETRF_ERROR_DEVICE_MEMORY) {
        ASSERT_EQ(x.fetch(), b) << k;
      }
      if (factors == nullptr) continue;
      const Matrix again = solve(b);
      ASSERT_TRUE(info == -1 || solves(precision(), 'N', a, again, b)) << k;
      ASSERT_EQ(CALL(factors_refill, factors, GETRF_COLUMN_MAJOR, stored.data(), 5), 0);
    }
  }
  EXPECT_EQ(stored.fetch(), a);
}

RUN_ACROSS(precisions, Resources, {shuffled_machine}, [](const Variant& v) { return v.precision->letter == 'd'; });

using Threads = Systems;

// The first of them to fall short in single precision factors again, under the others' feet.
TEST_P(Threads, SolveWithOneObjectAtOnce) {
  const Matrix a = with_singular_values(precision(), geometric(40, 1e14));
  for (const Int options : {Int{0}, every_option}) {
    ASSERT_EQ(create(a, options), 0);
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&, thread, own = *handle()]() mutable {
        getrf_use(&own);
        for (int call = 0; call < 5; ++call) {
          const Matrix b = random(40, 1 + thread, call);
          Matrix x = b;
          EXPECT_TRUE(thread != 3 || rcond() < 1e-12);
          EXPECT_EQ(getrf_zfactors_solve(factors, GETRF_COLUMN_MAJOR, 'C', x.n, &x(0, 0), 40, nullptr, nullptr), 0);
          EXPECT_TRUE(solves(precision(), 'C', a, x, b));
        }
      });
    }
    threads.clear();
    EXPECT_EQ(getrf_factors_in_lower_precision(factors), 0);
  }
}

RUN_ACROSS(precisions, Threads, {host_machine, cuda_machine},
           [](const Variant& v) { return v.precision->letter == 'z'; });

TEST(LargeWorkspace, StaysWithTheObjectForItsRefills) {
  // Logical devices on one card share what the cache keeps, and the simulated products ask for more than a share.
  Context context(shuffled_machine, 1, {.widest_leaf = 16, .faster_product_bytes = tuning::idle_bytes({})});
  context.settings().math = lu::Math::integer;
  context.settings().devices = std::vector<int>(5, 0);
  context.settings().nb = 8;
  Matrix a = identity(40);
  getrf_factors_t factors = nullptr;
  ASSERT_EQ(getrf_zfactors_create(5, GETRF_COLUMN_MAJOR, 40, &a(0, 0), 40, 0, &factors), 0);
  EXPECT_GT(context.shuffled().peak_bytes(0), tuning::idle_bytes({}));
  const int64_t before = context.shuffled().faults().failed_allocation.count();
  EXPECT_EQ(getrf_zfactors_refill(factors, GETRF_COLUMN_MAJOR, &a(0, 0), 40), 0);
  EXPECT_EQ(context.shuffled().faults().failed_allocation.count(), before);
  getrf_factors_destroy(factors);
}

}  // namespace
}  // namespace getrf::testing
