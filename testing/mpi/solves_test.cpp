// pXgetrs and pXgesv on every kind of grid, layout and back end. For four ranks.
#include <getrf/getrf.h>

#include <cfenv>
#include <cstring>

#include "testing/mpi/fixture.hpp"

namespace getrf::testers {
namespace {

using scalapack::Routine;

class Solves : public MpiTest {
 protected:
  template <class T>
  void check(System<T> system, const Backend* backend) {
    SCOPED_TRACE(::testing::Message() << system.a.a.n() << " with " << system.b.a.n() << " columns");
    const Int info = system.solve(Routine::gesv);
    EXPECT_EQ(info, 0) << getrf_last_error();
    system.expect_solution();
    system.a.expect_factors(info);
    const std::vector<T> factors = system.a.a.storage;
    for (const char trans : {'N', is_complex<T> ? 'C' : 'T'}) {
      EXPECT_EQ(system.solve(Routine::getrs, trans), 0) << getrf_last_error();
      EXPECT_EQ(runtime::last_path().backend, backend);
      system.expect_solution(trans);
    }
    EXPECT_TRUE(system.a.a.storage == factors);
  }

  void check_all(const Backend* backend) {
    for (const auto [p, q, order] : grids) {
      SCOPED_TRACE(::testing::Message() << "grid " << p << " x " << q << order);
      const ProcessGrid grid(p, q, order);
      if (!grid.has_this_process()) continue;
      const GridLayout inside{3, 7, p - 1, q - 1, 2, 3, 4};
      // B starts in another row of the same process, and in the middle of a block of another width.
      const GridLayout beside{3, 5, p - 1, q / 2, 2 + p, 1, 2, 7, 5};
      for (const auto& [n, nrhs] : {std::pair<Int, Int>{1, 1}, {5, 2}, {33, 131}}) {
        check<double>({grid, n, nrhs, {.nb = 4}}, backend);
        check<double>({grid, n, nrhs, inside, beside}, backend);
      }
      check<float>({grid, 23, 9, inside, beside}, backend);
      check<std::complex<float>>({grid, 23, 9, inside, beside}, backend);
      check<std::complex<double>>({grid, 23, 100, {.nb = 2}, {.nb = 2, .column_block = 100}}, backend);
    }
  }
};

TEST_F(Solves, OnTheHostBackEnd) { check_all(&host_backend()); }

TEST_F(Solves, OnCardsThatReorderWork) {
  use_cards();
  check_all(&*cards);
}

TEST_F(Solves, WithFewColumnsStayOnTheCallersGrid) {
  use_cards();
  settings.offload_min = 100;
  check_all(nullptr);
  EXPECT_EQ(cards->faults().failed_enqueue.count(), 0);
}

TEST_F(Solves, OnCuda) {
  settings.backend = GETRF_BACKEND_CUDA;
  const ProcessGrid grid(1, 4);
  if (!grid.all(getrf_get_backend() == GETRF_BACKEND_CUDA)) SKIP_FOR_WANT_OF_A_GPU();
  check<double>({grid, 900, 400, {.nb = 96, .align = 7, .blocks_above = 1, .blocks_left = 1}}, &cuda_backend());
  check<std::complex<float>>({ProcessGrid(2, 2), 400, 70, {.nb = 32}}, &cuda_backend());
}

TEST_F(Solves, InBatchesUnderTheCapOfOneRank) {
  if (world.rank != 0) use_cards();
  if (world.rank == 2) settings.max_device_memory = 20'000;
  check<double>({ProcessGrid(1, 4), 24, 150, {.nb = 4}}, cards ? &*cards : &host_backend());
  EXPECT_TRUE(world.rank != 2 || cards->peak_bytes(0) <= settings.max_device_memory);
}

TEST_F(Solves, TheCheckSeesAWrongColumn) {
  const ProcessGrid grid(2, 2);
  System<float> system(grid, 30, 9, {.nb = 4});
  EXPECT_EQ(system.solve(Routine::gesv), 0);
  if (world.rank == 3) system.b.a.local()(2, 1) += 1;
  EXPECT_FALSE(check_grid_solution(system.a.source, 'N', system.b.source, system.b.a, 30).ok);
}

TEST_F(Solves, EitherLibraryTakesTheOthersFactors) {
  const ProcessGrid grid(2, 2);
  System<double> ours(grid, 21, 5, {.nb = 2});
  EXPECT_EQ(ours.a.factor(), 0);
  EXPECT_EQ(scalapack_getrs('T', ours.a.a, ours.b.a), 0);
  ours.expect_solution('T');
  System<double> theirs(grid, 21, 5, {.nb = 2});
  EXPECT_EQ(scalapack_getrf(theirs.a.a), 0);
  EXPECT_EQ(grid_getrs('t', theirs.a.a, theirs.b.a), 0);
  theirs.expect_solution('T');
}

TEST_F(Solves, ASingularMatrixLeavesBAlone) {
  for (const int p : {1, 2}) {
    const ProcessGrid grid(p, 4 / p);
    System<double> system(grid, 20, 3, {.nb = 4});
    if (grid.place().column == 1) std::fill_n(system.a.a.local().column(1), system.a.a.local().m, 0);
    EXPECT_EQ(grid_gesv(system.a.a, system.b.a), 6);
    EXPECT_TRUE(system.b.untouched());
    EXPECT_FALSE(system.a.untouched());
  }
}

TEST_F(Solves, TakeDoublesOnAFourByteBoundary) {
  const auto shifted = [](const std::vector<std::complex<double>>& storage) {
    std::vector<char> bytes(4 + storage.size() * sizeof storage[0]);
    std::memcpy(&bytes[4], storage.data(), bytes.size() - 4);
    return bytes;
  };
  for (const auto& [p, least] : {std::pair(1, 0), {2, 0}, {1, 100}}) {
    settings.offload_min = least;
    const ProcessGrid grid(p, 4 / p);
    System<std::complex<double>> system(grid, 33, 5, {3, 7, p - 1, 1, 2, 3, 4});
    std::vector<char> a = shifted(system.a.original);
    for (const Routine routine : {Routine::gesv, Routine::getrs}) {
      std::vector<char> b = shifted(system.b.original);
      scalapack::Arguments arguments = system.arguments(routine);
      arguments.a = &a[4];
      arguments.b = &b[4];
      EXPECT_EQ(scalapack::run_routine<std::complex<double>>("test", arguments, scalapack::OnGpuFailure::report), 0);
      std::memcpy(static_cast<void*>(system.a.a.storage.data()), &a[4], a.size() - 4);
      std::memcpy(static_cast<void*>(system.b.a.storage.data()), &b[4], b.size() - 4);
      system.a.expect_factors(0);
      system.expect_solution();
    }
  }
}

TEST_F(Solves, DoNotTrap) {
  const ProcessGrid grid(2, 2);
  System<double> system(grid, 33, 5, {.nb = 4});
  std::ranges::fill(system.a.a.storage, std::numeric_limits<double>::infinity());
  constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  std::feclearexcept(FE_ALL_EXCEPT);
  if (feenableexcept(traps) == -1) GTEST_SKIP() << "this CPU has no traps";
  const Int info = grid_gesv(system.a.a, system.b.a);
  EXPECT_EQ(fedisableexcept(traps), traps);
  EXPECT_EQ(std::fetestexcept(traps), 0);
  EXPECT_EQ(info, 0);
}

TEST_F(Solves, GesvSendsAToTheCardsAndBackOnce) {
  use_cards();
  const ProcessGrid grid(2, 2);
  settings.log = true;
  System<double> system(grid, 200, 1, {.nb = 4});
  const auto bytes_copied = [&](const auto& call) {
    const int64_t before = cards->copied_bytes();
    EXPECT_EQ(call(), 0);
    return cards->copied_bytes() - before;
  };
  ::testing::internal::CaptureStderr();
  const int64_t to_factor = bytes_copied([&] { return system.a.factor(); });
  system.a.a.storage = system.a.original;
  const int64_t with_solve = bytes_copied([&] { return grid_gesv(system.a.a, system.b.a); });
  const std::string log = ::testing::internal::GetCapturedStderr();
  EXPECT_LT(with_solve - to_factor, 200 * 200 * 8 / 4 / 4);
  EXPECT_THAT(log, ::testing::ContainsRegex("\ngetrf: pdgesv_ n=200 nrhs=1 nb=4 p=2 q=2 rank=. redistributed=1 "
                                            "path=offload [^\n]*\n$"));
}

TEST_F(Solves, AFailureLeavesAllAloneOrSaysSo) {
  use_cards();
  for (const auto& [p, routine] : {std::pair(1, Routine::getrs), {2, Routine::getrs}, {1, Routine::gesv}}) {
    const ProcessGrid grid(p, 4 / p);
    for (const auto kind : {&testing::Faults::failed_enqueue, &testing::Faults::failed_late}) {
      testing::Trigger& trigger = cards->faults().*kind;
      for (int k = 0, fired = 1; fired != 0; ++k) {
        System<double> system(grid, 10, 7, {.nb = 2});
        if (routine == Routine::getrs) system.a.expect_factors(system.a.factor());
        const std::vector<double> before = system.a.a.storage;
        if (world.rank == 1) trigger.arm(k);
        const Int info = system.solve(routine);
        fired = grid.all(!trigger.has_fired()) ? 0 : 1;
        trigger.disarm();
        EXPECT_TRUE(grid.agree_on(info));
        EXPECT_EQ(info == 0, fired == 0) << k;
        EXPECT_TRUE(fired != 0 || k > 5);
        if (info == 0 || (info == GETRF_ERROR_INCOMPLETE && p == 1)) continue;
        EXPECT_EQ(info, GETRF_ERROR_DEVICE) << k;
        EXPECT_TRUE(system.b.untouched() && system.a.a.storage == before) << k;
      }
    }
  }
}

TEST_F(Solves, TheDropInFinishesOnTheCpuOrLeavesNans) {
  use_cards();
  const ProcessGrid grid(1, 4);
  System<double> system(grid, 40, 16, {.nb = 4});
  if (world.rank == 2) settings.max_device_memory = 1000;
  EXPECT_EQ(grid_gesv(system.a.a, system.b.a), 0);
  system.expect_solution();
  system.b.a.storage = system.b.original;
  EXPECT_EQ(grid_getrs('T', system.a.a, system.b.a), 0);
  EXPECT_EQ(runtime::last_path().route, runtime::Route::cpu);
  system.expect_solution('T');

  const std::vector<double> factors = system.a.a.storage;
  settings.reproducible = true;
  EXPECT_EQ(grid_getrs('N', system.a.a, system.b.a), -4);
  EXPECT_THAT(getrf_last_error(), ::testing::HasSubstr("GETRF_MAX_DEVICE_MEMORY"));
  EXPECT_TRUE(std::isnan(system.b.a.local()(0, 0)));
  EXPECT_TRUE(system.a.a.storage == factors);
}

TEST_F(Solves, BadArgumentsOfOneRankOrAllHaveScalapacksCodes) {
  using Change = void (*)(scalapack::Arguments&, mpi::Descriptor&);
  struct Case {
    Int of_getrs;
    Int of_gesv;
    const char* name;
    Change change;
  };
  const std::vector<Case> cases = {
      {-2, -1, "(n)", [](auto& x, auto&) { x.m = x.n = -1; }},
      {-3, -2, "(nrhs)", [](auto& x, auto&) { x.nrhs = -1; }},
      {-3, -2, "(nrhs)", [](auto& x, auto&) { x.nrhs = 9; }},
      {-5, -4, "(ia)", [](auto& x, auto&) { x.ia = 2; }},
      {-8, -7, "(ipiv)", [](auto& x, auto&) { x.ipiv = nullptr; }},
      {-9, -8, "(B)", [](auto& x, auto&) { x.b = nullptr; }},
      {-10, -9, "(ib)", [](auto& x, auto&) { x.ib = 3; }},
      {-11, -10, "(jb)", [](auto& x, auto&) { x.jb = 0; }},
      {-1206, 0, "(NB_B)", [](auto&, auto& b) { b.mb = 3; }},
      {-1209, -1109, "(LLD_B)", [](auto&, auto& b) { b.ld = 1; }},
      {-1, 0, "(trans)", [](auto& x, auto&) { x.trans = 'X'; }},
  };
  const ProcessGrid grid(2, 2);
  System<double> system(grid, 8, 4, {.nb = 2, .margin_after = 4});
  const auto run = [](const scalapack::Arguments& x) {
    return scalapack::run_routine<double>("test", x, scalapack::OnGpuFailure::report);
  };
  for (const auto& [of_getrs, of_gesv, name, change] : cases) {
    for (const auto& [routine, expected] : {std::pair(Routine::getrs, of_getrs), {Routine::gesv, of_gesv}}) {
      if (expected == 0) continue;
      mpi::Descriptor descriptor = system.b.a.descriptor;
      scalapack::Arguments arguments = system.arguments(routine);
      arguments.descb = reinterpret_cast<const Int*>(&descriptor);
      if (routine == Routine::getrs || world.rank == 3) change(arguments, descriptor);
      EXPECT_EQ(run(arguments), expected) << name;
      EXPECT_THAT(getrf_last_error(), ::testing::HasSubstr(name));
    }
  }
  EXPECT_EQ(run(system.arguments(Routine::getrs, world.rank == 1 ? 'T' : 'N')), -1);
  EXPECT_TRUE(system.a.untouched());
  EXPECT_EQ(system.a.factor(), 0);
  for (const Int pivot : {0, 9}) {
    if (world.rank == 3) system.a.a.ipiv[1] = pivot;
    EXPECT_EQ(grid_getrs('N', system.a.a, system.b.a), -8);
  }
  EXPECT_TRUE(system.b.untouched());
}

/// Whether the grid holds the same bits as a whole matrix.
template <class T>
bool holds(GridMatrix<T>& part, Matrix<T> whole) {
  bool same = true;
  for (int64_t j = 0; j < part.local().n; ++j) {
    for (int64_t i = 0; i < part.local().m; ++i)
      same = same && part.local()(i, j) == whole(part.rows.indices[i], part.columns.indices[j]);
  }
  return same;
}

TEST_F(Solves, ReproducibleOnesHaveTheBitsOfOneDevice) {
  constexpr Int n = 150;
  constexpr Int nrhs = 70;
  use_cards();
  settings.reproducible = true;
  for (const auto [p, q, order] : grids) {
    const ProcessGrid grid(p, q, order);
    if (!grid.has_this_process()) continue;
    SCOPED_TRACE(::testing::Message() << "grid " << p << " x " << q << order);
    System<double> system(grid, n, nrhs, {.nb = q == 3 ? getrf_get_dgetrf_nb(n, n) : 7});
    std::vector<double> storage(n * (n + nrhs));
    const Matrix<double> a{storage.data(), n, n, n};
    const Matrix<double> x{storage.data() + n * n, n, nrhs, n};
    std::vector<Int> ipiv(n);
    Int info = 0;
    fill(system.a.source, a);
    fill(system.b.source, x);
    EXPECT_EQ(getrf_dgesv(n, nrhs, a.data, n, ipiv.data(), x.data, n, &info), 0);
    EXPECT_EQ(system.solve(Routine::gesv), 0);
    EXPECT_TRUE(holds(system.a.a, a));
    EXPECT_TRUE(holds(system.b.a, x));
    fill(system.b.source, x);
    EXPECT_EQ(getrf_dgetrs('T', n, nrhs, a.data, n, ipiv.data(), x.data, n, &info), 0);
    EXPECT_EQ(system.solve(Routine::getrs, 'T'), 0);
    EXPECT_TRUE(holds(system.b.a, x));
  }
}

TEST_F(Solves, AWidthThatOneRankSetsHoldsForAll) {
  constexpr Int n = 90;
  settings.reproducible = true;
  const ProcessGrid grid(1, 4);
  System<double> system(grid, n, 1, {.nb = 7});
  std::vector<double> storage(n * n);
  const Matrix<double> a{storage.data(), n, n, n};
  std::vector<Int> ipiv(n);
  Int info = 0;
  fill(system.a.source, a);
  settings.nb = 5;
  EXPECT_EQ(getrf_dgetrf(n, n, a.data, n, ipiv.data(), &info), 0);
  if (world.rank != 2) settings.nb = 0;
  EXPECT_EQ(system.solve(Routine::gesv), 0);
  EXPECT_TRUE(holds(system.a.a, a));
}

TEST_F(Solves, RanksThatWouldNotRepeatTheBitsAreRefused) {
  const ProcessGrid grid(1, 4);
  System<double> system(grid, 8, 1, {.nb = 2});
  const auto expect_refusal = [&](const char* cause) {
    EXPECT_EQ(system.solve(Routine::gesv), GETRF_ERROR_SETTING);
    EXPECT_THAT(getrf_last_error(), ::testing::HasSubstr(cause));
  };
  settings.reproducible = world.rank != 1;
  expect_refusal("do not all set it");
  settings.reproducible = true;
  if (world.rank == 2) settings.math = lu::Math::native;
  expect_refusal("GETRF_MATH");
  if (world.rank == 3) use_cards();
  expect_refusal("different models");
}

}  // namespace
}  // namespace getrf::testers
