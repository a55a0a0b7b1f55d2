// The factorization's streams and events, on devices that run its work in every order that they allow.
#include "backend/error.hpp"
#include "problem.hpp"
#include "testing/support/padded_matrix.hpp"

namespace getrf::testing {
namespace {

/// What one column and its bookkeeping take at these sizes, with some to spare.
constexpr int64_t least_cap = 16 << 10;

/// The parameter is the number of logical devices.
class Orders : public ::testing::TestWithParam<int> {
 protected:
  Int between(Int low, Int high) { return static_cast<Int>(draw(random, low, high)); }
  bool one_in(Int n) { return between(1, n) == 1; }

  Problem draw_shape(Int largest) {
    Problem p{.m = between(1, largest), .storage = {.padding = between(0, 3), .ngpu = GetParam()}};
    p.n = one_in(2) ? p.m : between(1, largest);
    p.pivoting = GetParam() > 1 || !one_in(6);
    p.nb = one_in(5) ? 0 : between(1, 14);
    p.panel = one_in(2) ? PanelPlace::gpu : one_in(3) ? PanelPlace::lapack : PanelPlace::cpu;
    p.peer_copies = !one_in(3);
    p.one_product = GetParam() == 1 && one_in(3);
    return p;
  }

  /// Also draws the cards.
  Problem draw_problem() {
    Problem p = draw_shape(60);
    p.precision = 'z';  // the one type that can be misaligned, as half of these are
    p.storage.offset = one_in(2) ? 8 : 0;
    p.storage.nb = between(1, 14);
    if (one_in(4)) p.zero_columns = {between(0, p.n - 1)};
    p.on_devices = !one_in(3);
    p.device_pivots = p.on_devices && p.pivoting && one_in(3);
    card_count = one_in(4) ? static_cast<int>(between(1, GetParam())) : GetParam();
    cards = {.peer_access = !one_in(4), .widest_leaf = between(1, 5)};
    return p;
  }

  Problem draw_streamed_problem(bool capped) {
    Problem p = draw_shape(110);
    p.storage.pinned = one_in(2);
    p.piece_bytes = between(100, one_in(2) ? 400 : 3000);
    if (capped) p.cap = least_cap + draw(random, 0, p.bytes() / 2 / GetParam());
    while (p.pivoting && one_in(3)) p.zero_columns.push_back(between(0, p.n - 1));
    cards.peer_access = !one_in(3);
    return p;
  }

  /// Returns the route that the problem took.
  Route check_every_order(Problem p) {
    SCOPED_TRACE(::testing::Message() << p << ", " << card_count << " cards, peer access " << cards.peer_access);
    Result expected;
    for (int order = 0; order <= 4; ++order) {
      cards.in_order = order == 0;
      Context context(shuffled_machine, random(), cards, card_count);
      for (int i = 0; i < GetParam(); ++i) context.settings().devices.push_back((i + 1) % card_count);
      if (order == 0) expected = factor(context, p);
      // A second call finds the first one's events and memory.
      for (int call = 0; order > 0 && call <= order % 2; ++call, p.storage.pinned = !p.storage.pinned) {
        EXPECT_TRUE(same_bits(factor(context, p), expected));
      }
      for (int i = 0; i < card_count && p.cap > 0; ++i) EXPECT_LE(context.shuffled().peak_bytes(i), p.cap);
    }
    EXPECT_TRUE(is_correct(p, expected));
    return expected.route;
  }

  Random random{static_cast<uint64_t>(GetParam())};
  ShuffledSettings cards;
  int card_count = GetParam();  ///< fewer than the logical devices make them share
};

TEST_P(Orders, GiveTheSameBits) {
  for (int i = 0; i < 100 && !HasFailure(); ++i) {
    const Problem p = draw_problem();
    EXPECT_EQ(check_every_order(p), p.on_devices ? Route::device : Route::offload);
  }
}

TEST_P(Orders, GiveTheSameBitsWithTunedWidths) {
  Problem p = draw_problem();
  p.m = 330;
  p.n = 300;
  p.storage.nb = 140;
  p.nb = 0;
  cards.widest_leaf = 32;
  check_every_order(p);
}

TEST_P(Orders, GiveTheSameBitsWhenALapackLeafTravelsInPieces) {
  Problem p = draw_problem();
  p.m = 1100;
  p.n = 70;
  p.nb = p.storage.nb = 32;
  p.pivoting = true;
  p.panel = PanelPlace::lapack;
  check_every_order(p);
}

class StreamedOrders : public Orders {};

TEST_P(StreamedOrders, GiveTheSameBitsFromEitherMemoryInCore) {
  for (int i = 0; i < 60 && !HasFailure(); ++i)
    EXPECT_EQ(check_every_order(draw_streamed_problem(false)), Route::offload);
}

TEST_P(StreamedOrders, DoSoOutOfCoreTooAndKeepToTheCap) {
  int out_of_core = 0;
  for (int i = 0; i < 60 && !HasFailure(); ++i) {
    out_of_core += check_every_order(draw_streamed_problem(true)) == Route::out_of_core ? 1 : 0;
  }
  EXPECT_GE(out_of_core, 10);
}

INSTANTIATE_TEST_SUITE_P(Devices, Orders, ::testing::Values(1, 2, 3, 4, 5, 6, 7, 8, 16),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Devices, StreamedOrders, ::testing::Values(1, 2, 3, 5), ::testing::PrintToStringParamName());

// Not every wait can be caught, because other waits imply some.
TEST(ScheduleFaults, DroppedWaitsAreCaught) {
  for (const Int devices : {1, 3}) {
    const Problem p{
        .m = 24, .n = 24, .precision = 'z', .on_devices = true, .storage = {.ngpu = devices, .nb = 3}, .nb = 3};
    const Result expected = factor(p, 0, {.in_order = true}, {&Faults::dropped_wait});
    int64_t caught = 0;
    for (int64_t k = 0; k < expected.occurrences; ++k) {
      int seed = 0;
      while (seed < 30 && same_bits(factor(p, seed, {}, {&Faults::dropped_wait, k}), expected)) ++seed;
      caught += seed < 30 ? 1 : 0;
    }
    EXPECT_GE(caught, p.n / p.nb) << "fewer than one for each step, with " << p;
  }
}

void fail_in_turn(const Problem& p, Trigger Faults::*kind) {
  const Result expected = factor(p, 0, {.in_order = true}, {kind});
  ASSERT_TRUE(is_correct(p, expected));
  ASSERT_EQ(expected.route, p.cap > 0 ? Route::out_of_core : Route::offload);
  int incomplete = 0;
  for (int64_t k = 0;; ++k) {
    SCOPED_TRACE(::testing::Message() << "fault " << k << " with " << p);
    const Result result = factor(p, k, {}, {kind, k});
    if (result.info == GETRF_ERROR_INCOMPLETE) {
      ++incomplete;
    } else if (result.info < 0) {
      ASSERT_TRUE(result.lu.elements == p.input().elements);
    } else {
      ASSERT_TRUE(same_bits(result, expected));
      if (result.occurrences <= k) break;
      ASSERT_EQ(kind, &Faults::failed_allocation) << "only memory can be asked for again, or done without";
    }
  }
  // Memory is taken before anything is written. A matrix of several pieces comes home while the work goes on.
  if (kind == &Faults::failed_allocation || p.bytes() > p.piece_bytes) {
    EXPECT_EQ(incomplete > 0, kind != &Faults::failed_allocation);
  }
}

TEST(ScheduleFaults, LeaveAHostMatrixIntactOrSayThatTheyDidNot) {
  const Problem small{.m = 12, .n = 12, .precision = 'z', .storage = {.ngpu = 2}, .nb = 3};
  const Problem streamed{.m = 33, .n = 33, .nb = 8, .peer_copies = false, .piece_bytes = 1024};
  std::array problems{small, small, streamed, streamed};
  problems[1].panel = problems[3].panel = PanelPlace::cpu;
  problems[1].peer_copies = false;
  problems[3].storage.ngpu = 2;
  problems[3].cap = 6000;
  for (Problem p : problems) {
    for (const auto kind : {&Faults::failed_allocation, &Faults::failed_enqueue, &Faults::failed_late}) {
      p.storage.pinned = p.bytes() > p.piece_bytes && kind == &Faults::failed_late;
      fail_in_turn(p, kind);
    }
  }
}

TEST(ShuffledDevices, RefuseWhatCardsWould) {
  ShuffledBackend backend(2, 0, {.peer_access = false, .device_memory = 100});
  Stream& stream = backend.default_stream(0);
  const auto bytes = [](void* memory, int64_t size) {
    return View<std::byte>{static_cast<std::byte*>(memory), size, 1, size};
  };
  void* const own = backend.device(0).allocate(64);
  void* const foreign = backend.device(1).allocate(64);
  EXPECT_THROW(stream.set_zero(bytes(foreign, 64)), Error);
  EXPECT_THROW(stream.set_zero(bytes(own, 65)), Error);
  EXPECT_THROW(stream.set_zero(bytes(backend.device(0).allocate_pinned(64), 64)), Error);
  EXPECT_THROW(stream.copy(bytes(foreign, 64), bytes(own, 64)), Error);
  EXPECT_THROW(stream.record(*backend.device(1).make_event(Timing::off)), Error);
  stream.set_zero(bytes(own, 64));
  EXPECT_THROW(backend.device(0).deallocate(own), Error);
  EXPECT_EQ(backend.violations().size(), 6);
  EXPECT_THROW(static_cast<void>(backend.device(0).allocate(64)), Error);
}

}  // namespace
}  // namespace getrf::testing
