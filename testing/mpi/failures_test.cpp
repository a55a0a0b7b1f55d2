// A failure on one rank comes back on all of them. A deadlock ends in ctest's timeout.
#include <getrf/scalapack.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <functional>

#include "testing/mpi/fixture.hpp"

namespace {
getrf_int_t blamed_position = 0;
}

extern "C" {
void pxerbla_(const getrf_int_t* /*context*/, const char* /*routine*/, const getrf_int_t* position,
              size_t /*routine_length*/) {
  blamed_position = *position;
}
}

namespace getrf::testers {
namespace {

using mpi::Descriptor;
using scalapack::Arguments;
using testing::Faults;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using testing::Trigger;

Int call_c(const Arguments& x) {
  Int info = 1;
  const Int result = getrf_pdgetrf(x.m, x.n, static_cast<double*>(x.a), x.ia, x.ja, x.desca, x.ipiv, &info);
  EXPECT_EQ(info, result);
  return result;
}

/// With panels in several slices and messages, so that a card can fail halfway through one.
Int call_in_pieces(const Arguments& x) {
  return scalapack::run_routine<double>("test", x, scalapack::OnGpuFailure::report, {.message_bytes = 300});
}

Int call_fortran(const Arguments& x) {
  Int info = 1;
  blamed_position = 0;
  pdgetrf_(&x.m, &x.n, static_cast<double*>(x.a), &x.ia, &x.ja, x.desca, x.ipiv, &info);
  EXPECT_EQ(blamed_position, std::max<Int>(0, -info));
  return info;
}

class Failures : public MpiTest {
 protected:
  /// Calls judge(problem, result) after each occurrence in turn has failed on the victim's card, and after a call with
  /// no failure. Each call also shows that the last one left nothing behind.
  void fail_each(const ProcessGrid& grid, int victim, Trigger Faults::*kind, Int (*call)(const Arguments&),
                 const std::function<void(Problem<double>&, Int)>& judge) {
    Trigger& trigger = cards->faults().*kind;
    bool fired = true;
    for (int k = 0; fired; ++k) {
      SCOPED_TRACE(::testing::Message() << "occurrence " << k << " on rank " << victim);
      Problem<double> problem(grid, {12, 14}, {.nb = 2});
      getrf_release();
      for (const int memory : {0, 1, testing::ShuffledBackend::pinned}) EXPECT_EQ(cards->live_allocations(memory), 0);
      if (world.rank == victim) trigger.arm(k);
      const Int result = call(problem.arguments());
      fired = !grid.all(!trigger.has_fired());
      trigger.disarm();
      EXPECT_TRUE(grid.agree_on(result));
      EXPECT_TRUE(cards->idle());
      EXPECT_TRUE(fired || (result == 0 && k > 0));
      judge(problem, result);
    }
  }

  void expect_everywhere(Problem<double>& problem, int status, const std::string& text) {
    EXPECT_EQ(call_c(problem.arguments()), status);
    EXPECT_THAT(getrf_scalapack_last_error(), StartsWith("rank 2: "));
    EXPECT_THAT(getrf_scalapack_last_error(), HasSubstr(text));
    EXPECT_TRUE(problem.untouched());
  }
};

TEST_F(Failures, EachAllocationCopyAndLaunchInTurn) {
  use_cards();
  // The last has shared panels.
  for (const auto& [p, victim, nb] : {std::tuple(1, 0, 0), {1, 3, 0}, {2, 1, 0}, {1, 2, 6}}) {
    settings.nb = nb;
    const ProcessGrid grid(p, 4 / p);
    for (const auto kind : {&Faults::failed_allocation, &Faults::failed_enqueue, &Faults::failed_late}) {
      int failures = 0;
      fail_each(grid, victim, kind, call_in_pieces, [&, p = p, victim = victim](Problem<double>& problem, Int result) {
        if (result == 0) return problem.expect_factors(0);
        ++failures;
        EXPECT_THAT(getrf_scalapack_last_error(), StartsWith("rank " + std::to_string(victim) + ": "));
        // Only the copy back into a matrix that was factored in place can fail halfway.
        if (result == GETRF_ERROR_INCOMPLETE && p == 1) return;
        EXPECT_THAT(result, ::testing::AnyOf(GETRF_ERROR_DEVICE, GETRF_ERROR_DEVICE_MEMORY, GETRF_ERROR_HOST_MEMORY));
        EXPECT_TRUE(problem.untouched());
      });
      // A failed allocation is tried once more.
      EXPECT_TRUE(failures > 10 || kind == &Faults::failed_allocation);
    }
  }
}

TEST_F(Failures, TheDropInFinishesOnTheCpuOrLeavesNans) {
  use_cards();
  const ProcessGrid grid(1, 4);
  int finished = 0;
  int spoilt = 0;
  fail_each(grid, 1, &Faults::failed_late, call_fortran, [&](Problem<double>& problem, Int result) {
    if (result == 0) {
      finished += runtime::last_path().route == runtime::Route::cpu ? 1 : 0;
      return problem.expect_factors(0);
    }
    ++spoilt;
    EXPECT_EQ(result, -3);
    EXPECT_TRUE(std::isnan(problem.a.local()(11, 1)));
    EXPECT_EQ(problem.a.ipiv[11], 12);
  });
  EXPECT_GT(finished, 10);
  EXPECT_GT(spoilt, 0);
}

TEST_F(Failures, ACardThatIsTooSmall) {
  settings.backend_override =
      &cards.emplace(1, 0, testing::ShuffledSettings{.device_memory = world.rank == 2 ? 999 : 1 << 30});
  for (const int p : {1, 2}) {
    const ProcessGrid grid(p, 4 / p);
    Problem<double> problem(grid, {40, 40}, {.nb = 4});
    expect_everywhere(problem, GETRF_ERROR_DEVICE_MEMORY, "");
    problem.expect_factors(call_fortran(problem.arguments()));
    EXPECT_EQ(runtime::last_path().route, runtime::Route::cpu);
  }
}

TEST_F(Failures, TheSettingsOfOneRank) {
  use_cards();
  const ProcessGrid grid(1, 4);
  Problem<double> problem(grid, {40, 40}, {.nb = 4});
  if (world.rank == 2) settings.max_device_memory = 1000;
  expect_everywhere(problem, GETRF_ERROR_DEVICE_MEMORY, "GETRF_MAX_DEVICE_MEMORY");
  settings.max_device_memory = 0;
  if (world.rank == 2) settings.trace = "no such folder/trace.json";
  expect_everywhere(problem, GETRF_ERROR_FILE, "GETRF_TRACE");
  if (world.rank == 2) settings.devices = {7};
  expect_everywhere(problem, GETRF_ERROR_SETTING, "GETRF_DEVICES");
  problem.expect_factors(call_fortran(problem.arguments()));

  // One rank that forbids the CPUs stops them all.
  Problem<double> other(grid, {40, 40}, {.nb = 4});
  settings.reproducible = world.rank == 1;
  EXPECT_EQ(call_fortran(other.arguments()), -3);
  EXPECT_TRUE(std::isnan(other.a.local()(0, 0)));
}

TEST_F(Failures, ABackEndThatWasNamedIsCheckedAtAnySize) {
  const ProcessGrid grid(1, 4);
  Problem<double> problem(grid, {8, 8}, {.nb = 2});
  settings.offload_min = 100;
  if (world.rank == 2) settings.devices = {7};
  expect_everywhere(problem, GETRF_ERROR_SETTING, "GETRF_DEVICES");
}

#ifndef __SANITIZE_ADDRESS__  // whose allocator ends the process
TEST_F(Failures, NoHostMemoryForTheRedistributedCopy) {
  const ProcessGrid grid(2, 2);
  const auto ones = [](int64_t, std::span<double> column) { std::ranges::fill(column, 1); };
  // pXgemr2d's buffers are asked for on every rank: 64 MiB on rank 2, which the heap does not have lying about.
  Problem<double> problem({1 << 22, 1, ones}, grid, {.nb = 64});
  rlimit before{};
  EXPECT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit tight{pages * sysconf(_SC_PAGESIZE) + (8U << 20U), before.rlim_max};
  EXPECT_EQ(setrlimit(RLIMIT_AS, world.rank == 2 ? &tight : &before), 0);
  expect_everywhere(problem, GETRF_ERROR_HOST_MEMORY, "");
  EXPECT_EQ(setrlimit(RLIMIT_AS, &before), 0);
}
#endif

TEST_F(Failures, BadArgumentsOfOneRankOrAll) {
  using Change = void (*)(Arguments&, Descriptor&);
  const std::vector<std::pair<int, Change>> cases = {
      {-1, [](Arguments& x, Descriptor&) { x.m = -1; }},
      {-1, [](Arguments& x, Descriptor&) { x.m = std::numeric_limits<Int>::max(), x.ia = 3; }},
      {-2, [](Arguments& x, Descriptor&) { x.n = 13; }},
      {-3, [](Arguments& x, Descriptor&) { x.a = nullptr; }},
      {-4, [](Arguments& x, Descriptor&) { x.ia = 2; }},
      {-5, [](Arguments& x, Descriptor&) { x.ja = 0; }},
      {-7, [](Arguments& x, Descriptor&) { x.ipiv = nullptr; }},
      {-601, [](Arguments&, Descriptor& a) { a.type = 2; }},
      {-605, [](Arguments&, Descriptor& a) { a.mb = 0; }},
      {-606, [](Arguments&, Descriptor& a) { a.nb = 3; }},
      {-608, [](Arguments&, Descriptor& a) { a.first_column = 2; }},
      {-609, [](Arguments&, Descriptor& a) { a.ld = 1; }},
  };
  const ProcessGrid grid(2, 2);
  Problem<double> problem(grid, {8, 8}, {.nb = 2, .margin_after = 4});
  for (const auto& [expected, change] : cases) {
    for (const bool everywhere : {true, false}) {
      Descriptor descriptor = problem.a.descriptor;
      Arguments arguments = problem.arguments();
      arguments.desca = reinterpret_cast<const Int*>(&descriptor);
      if (everywhere || world.rank == 3) change(arguments, descriptor);
      EXPECT_EQ(call_c(arguments), expected);
      EXPECT_EQ(call_fortran(arguments), expected);
    }
  }
  Arguments arguments = problem.arguments();
  arguments.n -= world.rank % 2;
  EXPECT_EQ(call_c(arguments), -2);
  EXPECT_EQ(call_c({0, 8, nullptr, 1, 1, problem.a.desca(), nullptr}), 0);
  EXPECT_EQ(call_c({8, 8, nullptr, 1, 1, nullptr, nullptr}), -6);
  problem.a.descriptor.context = -1;
  EXPECT_EQ(call_fortran(problem.arguments()), -602);
  EXPECT_TRUE(problem.untouched());
}

}  // namespace
}  // namespace getrf::testers
