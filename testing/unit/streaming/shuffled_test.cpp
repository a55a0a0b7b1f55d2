// Host matrices that stream through simulated devices, which run the work in every order that it allows.
#include <algorithm>

#include "machine.hpp"

namespace getrf::testing {
namespace {

/// What one column and its bookkeeping take at these sizes, with some to spare.
constexpr int64_t least_cap = 16 << 10;

HostProblem draw_problem(Random& random, int devices, bool capped) {
  const auto one_in = [&](int64_t n) { return draw(random, 1, n) == 1; };
  HostProblem p{.m = draw(random, 1, 110), .padding = draw(random, 0, 3), .pinned = one_in(2)};
  p.n = one_in(2) ? p.m : draw(random, 1, 110);
  p.options.nb = one_in(6) ? 0 : draw(random, 1, 12);
  p.options.panel = one_in(4) ? lu::PanelPlace::cpu : lu::PanelPlace::gpu;
  p.options.pivoting = one_in(8) ? Pivoting::none : Pivoting::partial;
  p.options.peer_copies = one_in(2);
  p.options.piece_bytes = draw(random, 100, one_in(2) ? 400 : 3000);
  if (capped) p.options.max_device_memory = least_cap + draw(random, 0, p.bytes() / 2 / devices);
  while (p.options.pivoting == Pivoting::partial && one_in(3)) p.zero_columns.push_back(draw(random, 0, p.n - 1));
  return p;
}

/// Returns whether the problem went out of core.
bool check_every_order(HostProblem p, int devices, Random& random) {
  SCOPED_TRACE(p);
  const HostResult expected = Machine(devices, 0, {.in_order = true}).factor(p);
  EXPECT_TRUE(is_correct(p, expected));
  for (int order = 0; order < 3; ++order) {
    Machine machine(devices, random(), {.peer_access = order > 0});
    for (int call = 0; call <= order % 2; ++call, p.pinned = !p.pinned) {
      EXPECT_TRUE(same_bits(machine.factor(p), expected));
    }
    EXPECT_TRUE(machine.backend.idle());
    EXPECT_EQ(machine.backend.violations(), std::vector<std::string>{});
    for (int i = 0; i < devices && p.options.max_device_memory > 0; ++i) {
      EXPECT_LE(machine.backend.peak_bytes(i), p.options.max_device_memory);
    }
  }
  return expected.outcome.out_of_core;
}

class Streaming : public ::testing::TestWithParam<int> {};

TEST_P(Streaming, InCoreGivesTheSameBitsInEveryOrderFromEitherMemory) {
  Random random(GetParam());
  for (int i = 0; i < 60 && !HasFailure(); ++i) {
    EXPECT_FALSE(check_every_order(draw_problem(random, GetParam(), false), GetParam(), random));
  }
}

TEST_P(Streaming, OutOfCoreDoesTooAndKeepsToTheCap) {
  Random random(GetParam());
  int out_of_core = 0;
  for (int i = 0; i < 60 && !HasFailure(); ++i) {
    out_of_core += check_every_order(draw_problem(random, GetParam(), true), GetParam(), random) ? 1 : 0;
  }
  EXPECT_GE(out_of_core, 10);
}

INSTANTIATE_TEST_SUITE_P(Devices, Streaming, ::testing::Values(1, 2, 3, 5), ::testing::PrintToStringParamName());

const HostProblem large{.m = 96, .n = 96, .options = {.nb = 4, .piece_bytes = 512}};

HostProblem with_cap(HostProblem p, int64_t cap) {
  p.options.max_device_memory = cap;
  return p;
}

// The progress callback looks on from within the call, where the matrix is the only witness of what has moved.
TEST(Overlap, FactoringStartsBeforeTheLastColumnIsReadAndRowsReturnBeforeItEnds) {
  Machine machine(1, 1);
  PaddedMatrix<double> a = large.input();
  PaddedMatrix<double> input = large.input();
  const int64_t last = large.n - 1;
  std::fill_n(&a(0, last), large.m, 0);
  int reports = 0;
  bool came_home = false;
  lu::Options options = large.options;
  options.progress = [&](double /*fraction*/) {
    if (reports++ == 0) std::copy_n(&input(0, last), large.m, &a(0, last));
    came_home = !matches<double>(a.view().top(1), input.view().top(1));
  };
  HostResult result{a, std::vector<int64_t>(large.n)};
  result.outcome = lu::factor_host_matrix(machine.team, a.view(), {result.ipiv.data(), sizeof(int64_t)}, options);
  result.factors = a;
  EXPECT_TRUE(is_correct(large, result));
  EXPECT_TRUE(came_home);
}

TEST(OutOfCore, StartsByItselfWhenMemoryIsShort) {
  for (const int devices : {1, 2}) {
    Machine machine(devices, 2, {.device_memory = large.bytes() / 3});
    const HostResult result = machine.factor(large);
    EXPECT_TRUE(is_correct(large, result));
    EXPECT_TRUE(result.outcome.out_of_core);
  }
}

TEST(OutOfCore, LogicalDevicesShareTheirCardsMemory) {
  ShuffledBackend backend(1, 3, {.device_memory = large.bytes()});
  lu::DeviceGroup team(backend, {0, 0, 0});
  const HostResult result = factor(team, large);
  EXPECT_TRUE(is_correct(large, result));
  EXPECT_TRUE(result.outcome.out_of_core);
}

TEST(OutOfCore, FindsTheFirstZeroPivotInWhicheverSlab) {
  Machine machine(2, 4);
  HostProblem p = with_cap(large, least_cap + 4096);
  for (int64_t column = 0; column < p.n; column += 5) {
    p.zero_columns = {column, p.n - 1};
    const HostResult result = machine.factor(p);
    EXPECT_TRUE(is_correct(p, result)) << column;
    EXPECT_TRUE(result.outcome.out_of_core);
  }
}

TEST(OutOfCore, GivesUpBuffersThatExceedALowerCap) {
  Machine machine(1, 5);
  EXPECT_FALSE(machine.factor(large).outcome.out_of_core);
  EXPECT_TRUE(is_correct(large, machine.factor(with_cap(large, least_cap))));
  EXPECT_LE(machine.team[0].matrix.size() + machine.team[0].workspace.size(), least_cap);
}

TEST(OutOfCore, RefusesACapBelowOneColumn) {
  Machine machine(1, 6);
  HostResult result = machine.factor(with_cap(large, 700));
  EXPECT_EQ(result.failure, GETRF_ERROR_DEVICE_MEMORY);
  EXPECT_TRUE(matches<double>(result.factors.storage(), large.input().storage()));
}

TEST(OutOfCore, CountsTheHooksMemoryAndThenGoesWithoutIt) {
  Machine machine(1, 7);
  const HostProblem p = with_cap(large, 2 * large.bytes());
  for (const int64_t extra : {int64_t{0}, large.bytes()}) {
    bool used = false;
    const HostResult result = factor(machine.team, p, {extra, {}, [&](const auto&, Pivots, int64_t) { used = true; }});
    EXPECT_TRUE(is_correct(p, result));
    EXPECT_EQ(used, extra == 0);
    EXPECT_EQ(result.outcome.out_of_core, !used);
  }
}

TEST(Progress, RisesInSmallStridesInAndOutOfCore) {
  for (const int64_t cap : {int64_t{0}, large.bytes() / 2}) {
    for (const int64_t n : {60, 96, 130}) {
      std::vector<double> reports{0};
      HostProblem p = with_cap(large, cap);
      p.n = n;
      p.options.progress = [&](double fraction) { reports.push_back(fraction); };
      EXPECT_TRUE(is_correct(p, Machine(1, 8).factor(p)));
      reports.push_back(1);
      for (size_t i = 1; i < reports.size(); ++i) {
        EXPECT_GT(reports[i], reports[i - 1]) << p;
        EXPECT_LT(reports[i], reports[i - 1] + 0.25) << p;
      }
    }
  }
}

TEST(StreamingFaults, LeaveTheMatrixIntactOrSayThatTheyDidNot) {
  HostProblem p{.m = 33, .n = 33, .options = {.nb = 8, .peer_copies = false, .piece_bytes = 1024}};
  for (const int devices : {1, 2}) {
    p.options.max_device_memory = devices == 1 ? 0 : 11000;
    p.options.panel = devices == 1 ? lu::PanelPlace::gpu : lu::PanelPlace::cpu;
    for (const auto fault : {&Faults::failed_allocation, &Faults::failed_enqueue, &Faults::failed_late}) {
      p.pinned = fault == &Faults::failed_late;
      int incomplete = 0;
      for (int64_t k = 0;; ++k) {
        Machine machine(devices, k);
        Trigger& trigger = machine.backend.faults().*fault;
        trigger.arm(k);
        HostResult result = machine.factor(p);
        ASSERT_EQ(machine.backend.violations(), std::vector<std::string>{});
        if (!result.failure) {
          ASSERT_TRUE(is_correct(p, result)) << k;
          ASSERT_EQ(result.outcome.out_of_core, devices > 1);
          if (!trigger.has_fired()) break;
          ASSERT_EQ(fault, &Faults::failed_allocation);
        } else if (result.failure == GETRF_ERROR_INCOMPLETE) {
          ++incomplete;
        } else {
          ASSERT_TRUE(matches<double>(result.factors.storage(), p.input().storage())) << k;
        }
      }
      // Memory is taken before anything is written.
      EXPECT_EQ(incomplete > 0, fault != &Faults::failed_allocation);
    }
  }
}

TEST(StagedCopier, StagesPageableMemoryAlone) {
  for (const bool pinned : {false, true}) {
    Machine machine(1, 9);
    HostProblem p = large;
    p.pinned = pinned;
    EXPECT_TRUE(is_correct(p, machine.factor(p)));
    EXPECT_EQ(machine.team.ring.size(), pinned ? 0 : lu::HostCopyStream::slots * p.options.piece_bytes);
  }
}

}  // namespace
}  // namespace getrf::testing
