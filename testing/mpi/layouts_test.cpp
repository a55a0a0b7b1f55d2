// Correct factors on every kind of grid, layout and back end. For four ranks.
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <numeric>

#include "interfaces/scalapack/mpi/transport.hpp"
#include "testing/mpi/fixture.hpp"

using getrf::mpi::Int;

extern "C" {
void pdgecon_(const char* norm, const Int* n, const double* a, const Int* ia, const Int* ja, const Int* desca,
              const double* anorm, double* rcond, double* work, const Int* lwork, Int* iwork, const Int* liwork,
              Int* info, size_t norm_length);
void pdgetri_(const Int* n, double* a, const Int* ia, const Int* ja, const Int* desca, const Int* ipiv, double* work,
              const Int* lwork, Int* iwork, const Int* liwork, Int* info);
}

namespace getrf::testers {
namespace {

class Mpi : public ::testing::Environment {
  void SetUp() override {
    require_mpi(MPI_Init(nullptr, nullptr));
    ASSERT_EQ(World().size, 4) << "these tests are for four ranks";
  }
  void TearDown() override { require_mpi(MPI_Finalize()); }
};
const auto* const mpi = ::testing::AddGlobalTestEnvironment(new Mpi);

class Layouts : public MpiTest {
 protected:
  template <class T>
  void check(const ProcessGrid& grid, Size size, const GridLayout& layout, const Backend& backend) {
    SCOPED_TRACE(::testing::Message() << size.m << " x " << size.n << ", nb " << layout.nb);
    Problem<T> problem(grid, size, layout);
    const Int info = problem.factor();
    EXPECT_EQ(runtime::last_path().route, runtime::Route::offload);
    EXPECT_EQ(runtime::last_path().backend, &backend);
    problem.expect_factors(info);
    if (size.m == size.n) problem.expect_factors(info, Check::solve);
  }

  void check_all(const Backend& backend) {
    for (const auto [p, q, order] : grids) {
      SCOPED_TRACE(::testing::Message() << "grid " << p << " x " << q << order);
      const ProcessGrid grid(p, q, order);
      if (!grid.has_this_process()) continue;
      const GridLayout inside{.nb = 3,
                              .align = 7,
                              .first_process_row = p - 1,
                              .first_process_column = q - 1,
                              .blocks_above = 2,
                              .blocks_left = 3,
                              .margin_after = 4};
      for (const Size size : {Size{1, 1}, {1, 9}, {9, 1}, {5, 5}, {33, 33}, {40, 17}, {17, 40}}) {
        check<double>(grid, size, {.nb = 4}, backend);
        check<double>(grid, size, inside, backend);
      }
      check<float>(grid, {23, 23}, inside, backend);
      check<std::complex<float>>(grid, {23, 23}, inside, backend);
      check<std::complex<double>>(grid, {23, 23}, inside, backend);
    }
  }
};

TEST_F(Layouts, OnTheHostBackEnd) { check_all(host_backend()); }

TEST_F(Layouts, OnCardsThatReorderWork) {
  use_cards();
  check_all(*cards);
}

TEST_F(Layouts, OnCuda) {
  settings.backend = GETRF_BACKEND_CUDA;
  const ProcessGrid grid(1, 4);
  if (!grid.all(getrf_get_backend() == GETRF_BACKEND_CUDA)) SKIP_FOR_WANT_OF_A_GPU();
  check<double>(grid, {1500, 1500}, {.nb = 96, .align = 7, .blocks_above = 1, .blocks_left = 1}, cuda_backend());
  check<std::complex<float>>(grid, {700, 40}, {.nb = 32}, cuda_backend());
  check<float>(grid, {300, 700}, {.nb = 5}, cuda_backend());
  check<std::complex<double>>(ProcessGrid(2, 2), {600, 600}, {.nb = 32}, cuda_backend());
  settings.panel = lu::PanelPlace::cpu;
  check<double>(grid, {600, 600}, {.nb = 64}, cuda_backend());
}

TEST_F(Layouts, WithRanksThatDifferInDeviceAndSettings) {
  if (world.rank % 2 == 1) use_cards();
  if (world.rank == 3) settings.panel = lu::PanelPlace::cpu;
  settings.nb = 3 + world.rank;
  check<double>(ProcessGrid(1, 4), {70, 70}, {.nb = 8}, cards ? *cards : host_backend());
}

TEST_F(Layouts, WithUpdatesInPiecesAndBlocksWiderThanAPanel) {
  const ProcessGrid grid(1, 2);
  if (grid.has_this_process()) check<float>(grid, {700, 2400}, {.nb = 600}, host_backend());
}

TEST_F(Layouts, WithNarrowBlocksThatAreRedistributed) {
  const ProcessGrid grid(1, 4);
  Problem<float> problem(grid, {2048, 2048}, {.nb = 5});
  settings.log = true;
  ::testing::internal::CaptureStderr();
  const Int info = scalapack::run_routine<float>("test", problem.arguments(), scalapack::OnGpuFailure::report);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), ::testing::HasSubstr(" redistributed=1 path=offload "));
  problem.expect_factors(info, Check::solve);
}

TEST_F(Layouts, WithBlocksThatSpanMoreThanAnIntCounts) {
  for (const int p : {1, 2}) {
    const ProcessGrid grid(p, 4 / p);
    Problem<float> problem(grid, {60, 60}, {.nb = 40});
    const Matrix<float> packed = problem.a.local();
    mpi::Descriptor descriptor = problem.a.descriptor;
    descriptor.ld = 1 << 26;
    const size_t bytes = sizeof(float) * descriptor.ld * descriptor.nb;
    void* const memory =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!grid.all(memory != MAP_FAILED)) GTEST_SKIP() << "no address space";
    const Matrix<float> spread{static_cast<float*>(memory), packed.m, packed.n, descriptor.ld};
    for (int64_t j = 0; j < packed.n; ++j) std::copy_n(packed.column(j), packed.m, spread.column(j));
    scalapack::Arguments arguments = problem.arguments();
    arguments.a = memory;
    arguments.desca = reinterpret_cast<const Int*>(&descriptor);
    const Int info = scalapack::run_routine<float>("test", arguments, scalapack::OnGpuFailure::report);
    for (int64_t j = 0; j < packed.n; ++j) std::copy_n(spread.column(j), packed.m, packed.column(j));
    EXPECT_EQ(munmap(memory, bytes), 0);
    problem.expect_factors(info);
  }
}

TEST_F(Layouts, EachRankTakesTheDeviceOfItsPlaceOnTheNode) {
  use_cards();
  const ProcessGrid grid(1, 4);
  check<double>(grid, {9, 9}, {.nb = 2}, *cards);
  EXPECT_EQ(runtime::last_path().devices[0], world.rank % 2);
  settings.devices = {1, 1, 0};
  check<double>(grid, {9, 9}, {.nb = 2}, *cards);
  EXPECT_EQ(runtime::last_path().devices[0], world.rank == 2 ? 0 : 1);
}

TEST_F(Layouts, NoRankStartsAnotherRanksCard) {
  use_cards();
  const ProcessGrid grid(2, 2);
  System<double> system(grid, 20, 3, {.nb = 2});
  cards->set_current_device(1 - world.rank % 2);
  EXPECT_EQ(system.solve(scalapack::Routine::gesv), 0);
  EXPECT_EQ(system.solve(scalapack::Routine::getrs), 0);
  EXPECT_THAT(cards->started_devices(), ::testing::ElementsAre(world.rank % 2));
}

TEST_F(Layouts, WithAPanelWidthBeyondAnyMatrix) {
  settings.max_device_memory = 1 << 20;
  for (const bool on_cards : {false, true}) {
    if (on_cards) use_cards();
    for (const int64_t nb : {int64_t{1} << 40, std::numeric_limits<int64_t>::max()}) {
      settings.nb = nb;
      check<double>(ProcessGrid(world), {30, 30}, {.nb = 4}, on_cards ? *cards : host_backend());
      for (const int p : {1, 2})
        check<double>(ProcessGrid(p, 4 / p), {30, 30}, {.nb = 4}, on_cards ? *cards : host_backend());
    }
  }
}

TEST_F(Layouts, GridsOfOneNodeTakeDifferentDevicesAndTraceFiles) {
  use_cards();
  settings.trace = ::testing::TempDir() + "getrf-trace-" + std::to_string(getpid());
  const ProcessGrid alone(world);
  check<double>(alone, {9, 9}, {.nb = 2}, *cards);
  EXPECT_EQ(runtime::last_path().devices[0], world.rank % 2);
  EXPECT_TRUE(std::filesystem::remove(settings.trace + '.' + std::to_string(world.rank)));
}

TEST_F(Layouts, SmallMatricesStayOffTheCards) {
  use_cards();
  settings.offload_min = 10;
  const ProcessGrid grid(1, 4);
  Problem<double> problem(grid, {9, 9}, {.nb = 2});
  problem.expect_factors(problem.factor());
  EXPECT_EQ(runtime::last_path().route, runtime::Route::cpu);
  EXPECT_EQ(cards->faults().failed_enqueue.count(), 0);
}

TEST_F(Layouts, EveryRankLearnsOfTheFirstZeroPivot) {
  for (const int p : {1, 2}) {
    const ProcessGrid grid(p, 4 / p);
    for (const int zero : {0, 3, 4, 13, 18}) {
      Source<double> source = generate<double>({.family = Family::randn}, {20, 20});
      source.write_column = [zero, plain = source.write_column](int64_t j, std::span<double> column) {
        plain(j, column);
        if (j == zero || j == 19) std::ranges::fill(column, 0);
      };
      Problem<double> problem(source, grid, {.nb = 4, .blocks_above = 1, .blocks_left = 2});
      const Int info = problem.factor();
      EXPECT_EQ(info, zero + 1);
      problem.expect_factors(info);
    }
  }
}

TEST_F(Layouts, TheCheckSeesADroppedSwapAndAWrongEntry) {
  const ProcessGrid grid(2, 2);
  Problem<float> problem(grid, {60, 60}, {.nb = 4});
  EXPECT_EQ(problem.factor(), 0);
  for (const Check check : {Check::factorization, Check::solve}) {
    GridMatrix<float> unswapped = problem.a;
    if (grid.place().row == 0) unswapped.ipiv[0] = unswapped.ipiv[0] == 1 ? 2 : 1;
    EXPECT_FALSE(check_grid_factors(problem.source, unswapped, 0, check, 30).ok);
    GridMatrix<float> changed = problem.a;
    if (world.rank == 3) changed.local()(2, 20) += 1;
    EXPECT_FALSE(check_grid_factors(problem.source, changed, 0, check, 30).ok);
    if (world.rank == 3) changed.local()(2, 20) = std::numeric_limits<float>::quiet_NaN();
    EXPECT_FALSE(check_grid_factors(problem.source, changed, 0, check, 30).ok);
  }
}

/// Inverts the matrix from its factors, and returns the estimate for a norm of 1.
double estimate_and_invert(GridMatrix<double>& a) {
  const Int n = a.n();
  const Int room = 1000;
  std::vector<double> work(room);
  std::vector<Int> iwork(room);
  const double norm = 1;
  double rcond = 0;
  Int info = 0;
  pdgecon_("1", &n, a.storage.data(), &a.ia, &a.ja, a.desca(), &norm, &rcond, work.data(), &room, iwork.data(), &room,
           &info, 1);
  EXPECT_EQ(info, 0);
  pdgetri_(&n, a.storage.data(), &a.ia, &a.ja, a.desca(), a.ipiv.data(), work.data(), &room, iwork.data(), &room,
           &info);
  EXPECT_EQ(info, 0);
  return rcond;
}

TEST_F(Layouts, ScalapackEstimatesAndInvertsWithOurFactorsAsWithItsOwn) {
  for (const int p : {1, 2, 4}) {
    const ProcessGrid grid(p, 4 / p);
    Problem<double> problem(grid, {21, 21}, {.nb = 2});
    GridMatrix<double> theirs = problem.a;
    EXPECT_EQ(problem.factor(), 0);
    EXPECT_EQ(scalapack_getrf(theirs), 0);
    EXPECT_NEAR(estimate_and_invert(problem.a) / estimate_and_invert(theirs), 1, 1e-10);
    EXPECT_THAT(problem.a.storage, ::testing::Pointwise(::testing::DoubleNear(1e-10), theirs.storage));
  }
}

// Three ranks, so that one passes it on.
TEST(HugeMessage, GoesRoundTheRing) {
  const ProcessGrid grid(1, 3);
  if (!grid.has_this_process()) return;
  mpi::MpiTransport communicator(mpi::Cblacs2sys_handle(mpi::system_context_of(grid.context())));
  std::vector<uint32_t> words((int64_t{1} << 29) + 12345);
  const auto message = std::as_writable_bytes(std::span(words));
  const auto ring = communicator.make_ring(std::ssize(message), ranks::Limits{}.message_bytes);
  if (communicator.rank() == 1) std::iota(words.begin(), words.end(), 1);
  const auto nothing = [](const std::byte*) {};
  communicator.rank() == 1 ? ring->send(0, message, nothing) : ring->receive(0, message, 1, nothing);
  ring->reclaim(0);
  communicator.close();
  uint32_t expected = 0;
  EXPECT_TRUE(std::ranges::all_of(words, [&](uint32_t word) { return word == ++expected; }));
}

}  // namespace
}  // namespace getrf::testers
