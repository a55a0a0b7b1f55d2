// What a real node may have: a faulty link, and cards that differ.
#include <gmock/gmock.h>

#include "backend/error.hpp"
#include "backend/host/peer_check.hpp"
#include "problem.hpp"

namespace getrf::testing {
namespace {

constexpr Int card_count = 3;

/// Factors on the devices, and solves there for a group of columns on each.
AssertionResult factors_and_solves(Context& context) {
  const Precision& precision = precision_named('d');
  const Matrix a = random_matrix(precision, 50, 50, 1);
  const Matrix b = random_matrix(precision, a.n, 100, 2);
  Operand lu(context, entry_named("mgpu"), precision, a, {.ngpu = card_count, .nb = 8});
  const StoredMatrix x(context, precision, b, Place::device);
  const Request r = lu.request();
  must_succeed(lu.factor());
  if (AssertionResult factored = is_lu(precision, a, lu.fetch()); !factored) return factored;
  must_succeed(CALL_IN(precision, getrs_mgpu, r.ngpu, 'N', r.n, b.n, r.nb, Address{r.parts}, r.ld, r.ipiv, x.data(),
                       x.ld, r.info));
  const runtime::Path path = last_path();
  const Matrix solution = x.fetch();
  last_path() = path;
  return solves(precision, 'N', a, solution, b);
}

void break_one_link(int card, ShuffledSettings& settings) { settings.corrupts_peer_copies = card == 2; }

TEST(PeerCopies, AreCheckedOnceAndThenUsed) {
  Context context(shuffled_machine, 1, {.checks_peer_copies = true}, card_count);
  const auto operations = [&] {
    const int64_t before = context.shuffled().faults().failed_enqueue.count();
    EXPECT_TRUE(factors_and_solves(context));
    EXPECT_FALSE(last_path().through_host);
    must_succeed(getrf_release());
    return context.shuffled().faults().failed_enqueue.count() - before;
  };
  const int64_t first = operations();
  EXPECT_LT(operations(), first);
}

TEST(PeerCopies, ThatArriveCorruptedGoThroughTheHost) {
  Context context(shuffled_machine, 1, {.checks_peer_copies = true, .vary = break_one_link}, card_count);
  must_succeed(getrf_set_log(context.handle(), 1));
  ::testing::internal::CaptureStderr();
  EXPECT_TRUE(factors_and_solves(context));
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), ::testing::HasSubstr(" devices=0,1,2 peer_copies=0 "));
}

TEST(PeerCopies, CanBeTurnedOffWhereTheCheckMissesAFault) {
  Context context(shuffled_machine, 1, {.vary = break_one_link}, card_count);
  Device& faulty = context.backend().device(2);
  EXPECT_FALSE(peer_copies_arrive(context.backend().device(0), faulty));
  EXPECT_TRUE(faulty.reaches(context.backend().device(0)));
  must_succeed(getrf_set_peer_copies(context.handle(), 0));
  EXPECT_TRUE(factors_and_solves(context));
}

TEST(PeerCopies, AFailureInTheCheckLeaksNothing) {
  for (const auto kind : {&Faults::failed_allocation, &Faults::failed_enqueue, &Faults::failed_late}) {
    for (int64_t k = 0; k < 2; ++k) {
      const Context context(shuffled_machine);
      (context.shuffled().faults().*kind).arm(k);
      EXPECT_THROW(peer_copies_arrive(context.backend().device(0), context.backend().device(1)), Error);
    }
  }
}

// With one card this checks the check. With more, a failure names a link that the library will avoid.
TEST(PeerCopies, ArriveOnCuda) {
  if (!cuda_machine.is_present()) SKIP_FOR_WANT_OF_A_GPU();
  Backend& cuda = cuda_backend();
  for (int from = 0; from < cuda.device_count(); ++from) {
    for (int to = 0; to < cuda.device_count(); ++to) {
      const bool direct = cuda.device(to).reaches(cuda.device(from));
      EXPECT_TRUE(peer_copies_arrive(cuda.device(from), cuda.device(to)))
          << "from card " << from << " to " << to << (direct ? ", directly" : ", by way of the host");
    }
  }
}

TEST(UnequalCards, OfThreeModelsWorkTogetherInAnyOrder) {
  static int first = 0;
  const auto model = [](int card, ShuffledSettings& settings) {
    const int kind = (card + first) % card_count;
    settings.properties.generation = 7 + kind;
    settings.properties.slow_double = kind == 0;
    settings.properties.has_int8_gemm = kind == 2;
    settings.widest_leaf = 2 + 3 * kind;
    settings.faster_product_bytes = int64_t{1000} * kind;
  };
  for (first = 0; first < card_count; ++first) {
    for (const lu::Math math : {lu::Math::automatic, lu::Math::integer}) {
      Context context(shuffled_machine, 1, {.vary = model}, card_count);
      context.settings().math = math;
      EXPECT_TRUE(factors_and_solves(context));
      context.settings().reproducible = true;
      EXPECT_THROW(factors_and_solves(context), CallFailed);
      EXPECT_THAT(getrf_last_error(), ::testing::HasSubstr("devices of different models"));
    }
  }
}

TEST(UnequalCards, OfOneGenerationMayStillBeOfDifferentModels) {
  const auto model = [](int card, ShuffledSettings& settings) {
    settings.properties.multiprocessors = card == 1 ? 114 : 132;
  };
  Context context(shuffled_machine, 1, {.vary = model}, card_count);
  context.settings().reproducible = true;
  EXPECT_THROW(factors_and_solves(context), CallFailed);
  EXPECT_THAT(getrf_last_error(), ::testing::HasSubstr("devices of different models"));
}

TEST(UnequalCards, TheSmallestSetsTheSlabsOrGivesAnError) {
  const Problem p{.m = 200, .n = 200, .storage = {.ngpu = card_count}, .nb = 8};
  const auto one_small = [](int card, ShuffledSettings& settings) {
    if (card == 1) settings.device_memory = 100'000;
  };
  const Result in_slabs = factor(p, 1, {.vary = one_small});
  EXPECT_EQ(in_slabs.route, Route::out_of_core);
  EXPECT_TRUE(is_correct(p, in_slabs));

  const auto one_full = [](int card, ShuffledSettings& settings) {
    if (card == 1) settings.device_memory = 800;
  };
  const Result refused = factor(p, 1, {.vary = one_full});
  EXPECT_EQ(refused.info, GETRF_ERROR_DEVICE_MEMORY);
  EXPECT_THAT(getrf_last_error(), ::testing::HasSubstr("there is room for 700"));
  EXPECT_TRUE(refused.lu == p.input());
}

}  // namespace
}  // namespace getrf::testing
