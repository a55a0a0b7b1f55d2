// Matrices in device memory, NCCL, panels that several ranks share, and slabs. For four ranks.
#include "runtime/cache.hpp"
#include "testing/mpi/device_storage.hpp"
#include "testing/mpi/fixture.hpp"

namespace getrf::testers {
namespace {

using runtime::Link;
using scalapack::Routine;
using ::testing::HasSubstr;

class OnDevices : public MpiTest {
 protected:
  /// With A and B on the device.
  template <class T>
  Int solve(System<T>& system, Routine routine, char trans = 'N', size_t offset = 0) {
    system.b.a.storage = system.b.original;
    const DeviceStorage a(system.a.a, card, offset);
    const DeviceStorage b(system.b.a, card, offset);
    const int64_t copied_before = cards ? cards->bytes_to_or_from_host() : 0;
    const Int info = system.solve(routine, trans);
    if (cards) through_host = cards->bytes_to_or_from_host() - copied_before;
    path = runtime::last_path();
    error = getrf_last_error();
    a.download();
    b.download();
    return info;
  }

  template <class T>
  void check(System<T> system, Link link, size_t offset = 0) {
    SCOPED_TRACE(::testing::Message() << system.a.a.n() << " with " << system.b.a.n() << " columns");
    const mpi::Grid grid = system.a.a.grid.place();
    EXPECT_EQ(solve(system, Routine::gesv, 'N', offset), 0) << error;
    EXPECT_EQ(path.link, grid.rows * grid.columns > 1 ? link : Link::mpi);
    EXPECT_EQ(path.route, runtime::Route::device);
    system.expect_solution();
    system.a.expect_factors(0);
    for (const char trans : {'N', is_complex<T> ? 'C' : 'T'}) {
      EXPECT_EQ(solve(system, Routine::getrs, trans, offset), 0) << error;
      system.expect_solution(trans);
    }
  }

  void check_all(Link link) {
    settings.offload_min = 1000;
    for (const auto [p, q, order] :
         {GridShape{1, 4, "R"}, {1, 3, "R"}, {1, 2, "R"}, {1, 1, "R"}, {2, 2, "C"}, {3, 1, "R"}}) {
      SCOPED_TRACE(::testing::Message() << "grid " << p << " x " << q);
      const ProcessGrid grid(p, q, order);
      if (!grid.has_this_process()) continue;
      check<double>({grid, 5, 2, {.nb = 4}}, link);
      check<double>({grid, 33, 131, {3, 7, p - 1, q - 1, 2, 3, 4}, {3, 5, p - 1, q / 2, 2 + p, 1, 2, 7, 5}}, link);
      check<std::complex<float>>({grid, 13, 9, {.nb = 2}}, link, sizeof(float));
    }
  }

  int card = 0;
  runtime::Path path;
  std::string error;
  int64_t through_host = 0;
};

TEST_F(OnDevices, OverMpi) {
  use_cards();
  check_all(Link::mpi);
}

TEST_F(OnDevices, OverNccl) {
  use_cards_with_nccl();
  check_all(Link::nccl);
}

// GETRF_LINK is as the environment has it, so that a node with a card for each rank can ask for NCCL.
TEST_F(OnDevices, OnCuda) {
  settings.backend = GETRF_BACKEND_CUDA;
  settings.link = runtime::environment_handle().settings.link == Link::nccl ? Link::nccl : Link::mpi;
  const ProcessGrid grid(1, 4);
  if (!grid.all(getrf_get_backend() == GETRF_BACKEND_CUDA)) SKIP_FOR_WANT_OF_A_GPU();
  card = world.rank % static_cast<int>(getrf_get_device_count());
  check_all(settings.link);
  settings.nb = 384;
  check<double>({grid, 1500, 400, {.nb = 96, .align = 7, .blocks_above = 1, .blocks_left = 1}}, settings.link);
}

TEST_F(OnDevices, OverNcclNothingOfTheMatricesVisitsTheHost) {
  use_cards_with_nccl();
  card = 1 - world.rank % 2;
  constexpr Int n = 64;
  for (const int p : {1, 2}) {
    const ProcessGrid grid(p, 4 / p);
    System<double> system(grid, n, 40, {.nb = 8});
    EXPECT_EQ(solve(system, Routine::gesv), 0);
    // The pivots and info, and the order of the rows for each way of A and of B.
    EXPECT_LE(through_host, (n + 1 + (p - 1) * 4 * n) * 8);
  }
  EXPECT_THAT(cards->started_devices(), ::testing::ElementsAre(card));
}

TEST_F(OnDevices, AnyShapeIsRedistributed) {
  use_cards();
  settings.nb = 3;
  const ProcessGrid grid(2, 2);
  for (const Size size : {Size{1, 9}, {9, 1}, {40, 17}, {17, 40}}) {
    Problem<double> problem(grid, size, {4, 7, 1, 1, 2, 3, 4});
    std::optional<DeviceStorage<double>> a(std::in_place, problem.a, 0);
    const Int info = problem.factor();
    a->download();
    a.reset();
    problem.expect_factors(info);
  }
}

TEST_F(OnDevices, RanksThatDisagreeOnTheMemoryAreRefused) {
  use_cards();
  const ProcessGrid grid(1, 4);
  System<double> system(grid, 16, 16, {.nb = 4});
  const auto expect_refusal = [&](bool a_on_device, int card_of_b, Int position, const char* cause) {
    std::optional<DeviceStorage<double>> a;
    std::optional<DeviceStorage<double>> b;
    if (a_on_device) a.emplace(system.a.a, 0);
    if (card_of_b >= 0) b.emplace(system.b.a, card_of_b);
    scalapack::Arguments arguments = system.arguments(Routine::gesv);
    if (position == 7 && world.rank == 1) arguments.ipiv = static_cast<Int*>(system.b.a.data());
    EXPECT_EQ(scalapack::run_routine<double>("test", arguments, scalapack::OnGpuFailure::finish_on_cpu), -position);
    EXPECT_THAT(getrf_last_error(), HasSubstr(cause));
    if (a) a->download();
    if (b) b->download();
    EXPECT_TRUE(system.a.untouched() && system.b.untouched());
  };
  expect_refusal(world.rank != 2, world.rank != 2 ? 0 : -1, 3, "rank 2: argument 3 (A) must be device memory on every");
  expect_refusal(true, -1, 3, "and B like it");
  expect_refusal(true, world.rank == 3 ? 1 : 0, 3, "another device than B");
  expect_refusal(true, 0, 7, "must be host memory");
}

TEST_F(OnDevices, TheDropInLeavesNansSinceNoCpuCanTakeOver) {
  use_cards();
  const ProcessGrid grid(1, 4);
  System<double> system(grid, 16, 16, {.nb = 4});
  const DeviceStorage a(system.a.a, 0);
  const DeviceStorage b(system.b.a, 0);
  settings.link = Link::nccl;
  EXPECT_EQ(grid_gesv(system.a.a, system.b.a), -3);
  EXPECT_THAT(getrf_last_error(), HasSubstr("GETRF_LINK=nccl, but this back end has no NCCL"));
  b.download();
  EXPECT_TRUE(std::isnan(system.b.a.local()(15, 3)));
}

class Nccl : public OnDevices {
 protected:
  void SetUp() override { use_cards_with_nccl(); }

  Link link_of_a_call() {
    System<double> system(grid, 12, 3, {.nb = 2});
    EXPECT_EQ(system.solve(Routine::gesv), 0) << getrf_last_error();
    const Link link = runtime::last_path().link;
    system.expect_solution();
    return link;
  }

  const ProcessGrid grid{1, 4};
};

TEST_F(Nccl, CommunicatorsAreKeptUntilTheRanksReleaseThem) {
  for (int call = 0; call < 2; ++call) EXPECT_EQ(link_of_a_call(), Link::nccl);
  EXPECT_EQ(nccl.joined, 1);
  // A lack of memory on one rank frees the cache, but not these.
  if (world.rank == 2) runtime::release_cache();
  EXPECT_EQ(nccl.alive, 1);
  getrf_release();
  EXPECT_EQ(nccl.alive, 0);
  settings.log = true;
  ::testing::internal::CaptureStderr();
  link_of_a_call();
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr(" link=nccl "));
  EXPECT_EQ(std::pair(nccl.joined, nccl.alive), std::pair(2, 1));
}

TEST_F(Nccl, MpiServesWhereItDoesNotStartOrOneRankAsks) {
  if (world.rank == 3) settings.link = Link::mpi;
  EXPECT_EQ(link_of_a_call(), Link::mpi);
  EXPECT_EQ(nccl.joined, 0);
  settings.link = Link::automatic;
  if (world.rank == 1) nccl.failed_call.arm(3);  // the last link that is tried
  for (int call = 0; call < 2; ++call) EXPECT_EQ(link_of_a_call(), Link::mpi);
  EXPECT_EQ(std::pair(nccl.joined, nccl.alive), std::pair(1, 0));

  if (world.rank == 1) settings.link = Link::nccl;
  Problem<double> problem(grid, {9, 9}, {.nb = 2});
  EXPECT_EQ(problem.factor(), GETRF_ERROR_SETTING);
  EXPECT_THAT(getrf_last_error(), HasSubstr("rank 1: GETRF_LINK=nccl, but a simulated failure"));
  EXPECT_TRUE(problem.untouched());
}

TEST_F(Nccl, GivesTheBitsOfMpi) {
  settings.reproducible = true;
  std::vector<std::vector<double>> results;
  for (const Link link : {Link::mpi, Link::nccl}) {  // the blocks are not the mode's, and so are redistributed
    settings.link = link;
    System<double> system(grid, 70, 9, {.nb = 7});
    EXPECT_EQ(solve(system, Routine::gesv), 0) << error;
    EXPECT_EQ(path.link, link);
    results.push_back(system.a.a.storage);
    results.back().insert(results.back().end(), system.b.a.storage.begin(), system.b.a.storage.end());
  }
  EXPECT_TRUE(results[0] == results[1]);
}

// Each rank is the victim in turn, and one of them factors its panels on the CPU in some of the calls.
TEST_F(Nccl, AFailureAnywhereReachesEveryRank) {
  const ProcessGrid square(2, 2);
  for (testing::Trigger* trigger : {&cards->faults().failed_late, &cards->faults().failed_enqueue, &nccl.failed_call}) {
    int failures = 0;
    // It ends once no rank and no grid has that many occurrences.
    for (int k = 0, last_fired = 0; k < last_fired + 12; ++k) {
      if (world.rank == 2) settings.panel = k % 8 < 4 ? lu::PanelPlace::gpu : lu::PanelPlace::cpu;
      System<double> system(k % 3 == 2 ? square : grid, 10, 3, {.nb = 2});
      const DeviceStorage a(system.a.a, 0);
      const DeviceStorage b(system.b.a, 0);
      if (world.rank == k % 4) trigger->arm(k);
      const Int info = system.solve(Routine::gesv);
      const bool fired = !grid.all(!trigger->has_fired());
      if (fired) last_fired = k;
      trigger->disarm();
      EXPECT_TRUE(grid.agree_on(info));
      EXPECT_TRUE(cards->idle());
      EXPECT_TRUE(fired || info == 0) << k;
      a.download();
      b.download();
      if (info == 0) system.expect_solution();
      if (info != 0) ++failures;
      // Otherwise a failure to start is remembered, and MPI serves.
      if (info == 0 && fired) getrf_release();
      EXPECT_TRUE(info == 0 || info == GETRF_ERROR_INCOMPLETE || (system.a.untouched() && system.b.untouched())) << k;
    }
    EXPECT_GT(failures, 10);
  }
}

class SharedPanels : public OnDevices {
 protected:
  static void factor(const ProcessGrid& grid, Size size) {
    Problem<double> problem(grid, size, {.nb = 4, .first_process_column = 1});
    problem.expect_factors(problem.factor());
  }

  void check_shapes() {
    settings.nb = 14;
    for (const int q : {4, 3, 2}) {
      const ProcessGrid grid(1, q);
      if (!grid.has_this_process()) continue;
      for (const Size size : {Size{50, 50}, {61, 22}, {22, 61}}) factor(grid, size);
    }
  }
};

TEST_F(SharedPanels, OnTheHostBackEnd) { check_shapes(); }

TEST_F(SharedPanels, OverMpi) {
  use_cards();
  check_shapes();
}

TEST_F(SharedPanels, OverNccl) {
  use_cards_with_nccl();
  check_shapes();
}

TEST_F(SharedPanels, AreTakenOnlyIfEveryRankHasRoom) {
  use_cards();
  const ProcessGrid grid(1, 4);
  settings.nb = 100;
  if (world.rank == 1) settings.max_device_memory = 200 * 100 * 8;
  factor(grid, {200, 200});
  EXPECT_LT(cards->peak_bytes(world.rank % 2), 200 * 100 * 8);
  settings.max_device_memory = 0;
  factor(grid, {200, 200});
  EXPECT_GT(cards->peak_bytes(world.rank % 2), 2 * 200 * 100 * 8);
}

class Slabs : public MpiTest {
 protected:
  static constexpr int64_t cap = 30'000;

  /// Only one rank has too little room.
  void check_shapes() {
    if (world.rank == 1) settings.max_device_memory = cap;
    for (const auto& [p, q] : {std::pair(1, 4), {1, 3}, {2, 2}}) {
      const ProcessGrid grid(p, q);
      if (!grid.has_this_process()) continue;
      settings.nb = p > 1 ? 4 : 0;
      for (const Size size : {Size{130, 130}, {190, 90}, {70, 230}}) {
        Problem<double> problem(grid, size, {4, 7, p - 1, 1, 2, 3, 4});
        const Int info = problem.factor();
        EXPECT_EQ(runtime::last_path().route, runtime::Route::out_of_core) << getrf_last_error();
        problem.expect_factors(info);
      }
    }
    EXPECT_TRUE(world.rank != 1 || cards->peak_bytes(1) <= cap);
  }
};

TEST_F(Slabs, OverMpi) {
  use_cards();
  check_shapes();
}

TEST_F(Slabs, OverNccl) {
  use_cards_with_nccl();
  settings.max_device_memory = cap;
  const ProcessGrid grid(1, 4);
  Problem<double> problem(grid, {180, 70}, {.nb = 4, .first_process_column = 1});
  const Int info = problem.factor();
  EXPECT_EQ(std::pair(runtime::last_path().route, runtime::last_path().link),
            std::pair(runtime::Route::out_of_core, Link::nccl));
  problem.expect_factors(info);
}

TEST_F(Slabs, AreFollowedByASolveUnlessAPivotIsZero) {
  if (world.rank != 0) use_cards();
  settings.max_device_memory = cap;
  for (const int q : {4, 1}) {
    const ProcessGrid grid = q == 1 ? ProcessGrid(world) : ProcessGrid(1, q);
    if (q == 1 && !cards) use_cards();
    System<double> system(grid, 130, 5, {.nb = 4});
    EXPECT_EQ(system.solve(Routine::gesv), 0) << getrf_last_error();
    EXPECT_EQ(runtime::last_path().route, runtime::Route::out_of_core);
    system.expect_solution();
    system.a.a.storage = system.a.original;
    const std::vector<int64_t>& own = system.a.a.columns.indices;
    if (const auto zero = std::ranges::find(own, 101); zero != own.end())
      std::fill_n(system.a.a.local().column(zero - own.begin()), 130, 0);
    EXPECT_EQ(system.solve(Routine::gesv), 102);
    EXPECT_TRUE(system.b.untouched());
  }
}

TEST_F(Slabs, AFailureReachesEveryRank) {
  use_cards();
  settings.max_device_memory = cap;
  const ProcessGrid grid(1, 4);
  testing::Trigger& trigger = cards->faults().failed_late;
  for (int k = 0, fired = 1; fired != 0; k += 1 + k / 4) {
    Problem<double> problem(grid, {130, 130}, {.nb = 4});
    if (world.rank == 2) trigger.arm(k);
    const Int info = scalapack::run_routine<double>("test", problem.arguments(), scalapack::OnGpuFailure::report);
    fired = grid.all(!trigger.has_fired()) ? 0 : 1;
    trigger.disarm();
    EXPECT_EQ(info, fired != 0 ? GETRF_ERROR_INCOMPLETE : 0) << k;
    EXPECT_TRUE(fired != 0 || k > 100);
  }
}

}  // namespace
}  // namespace getrf::testers
