#pragma once

#include <getrf/runtime.h>
#include <gmock/gmock.h>

#include <optional>

#include "interfaces/scalapack/routine.hpp"
#include "runtime/handle.hpp"
#include "runtime/log.hpp"
#include "testing/mpi/grid_check.hpp"
#include "testing/mpi/simulated_nccl.hpp"
#include "testing/mpi/solvers.hpp"
#include "testing/support/require_gpu.h"
#include "testing/support/shuffled_backend.hpp"
#include "testing/testers/generate.hpp"

// Every rank runs every test. They use EXPECT and never ASSERT, which would leave the other ranks waiting.
namespace getrf::testers {

struct GridShape {
  int rows;
  int columns;
  const char* order;
};
inline constexpr auto grids = std::to_array<GridShape>(
    {{1, 4, "R"}, {1, 3, "R"}, {1, 2, "R"}, {1, 1, "R"}, {2, 2, "R"}, {2, 2, "C"}, {4, 1, "R"}, {3, 1, "R"}});

/// A matrix among margins of other numbers.
template <class T>
struct Problem {
  Problem(Source<T> matrix, const ProcessGrid& grid, const GridLayout& layout)
      : source(std::move(matrix)), a(grid, {source.m, source.n}, layout) {
    std::ranges::fill(a.storage, T(-77));
    a.fill_from(source);
    original = a.storage;
  }
  Problem(const ProcessGrid& grid, Size size, const GridLayout& layout)
      : Problem(generate<T>({.family = Family::randn}, size), grid, layout) {}

  scalapack::Arguments arguments() { return {a.m(), a.n(), a.data(), a.ia, a.ja, a.desca(), a.ipiv.data()}; }

  /// In small messages and strips, so that everything travels in pieces.
  Int factor() {
    return scalapack::run_routine<T>("test", arguments(), scalapack::OnGpuFailure::report, {51 + source.m * 5, 100});
  }

  [[nodiscard]] bool untouched() const { return a.storage == original; }

  void expect_factors(Int info, Check check = Check::factorization) {
    const Verdict verdict = check_grid_factors(source, a, info, check, 30);
    EXPECT_TRUE(verdict.ok) << "info " << info << ", error " << verdict.error << ". " << verdict.note;
    expect_margins();
  }

  void expect_margins() {
    GridMatrix<T> restored = a;
    restored.fill_from(source);
    EXPECT_TRUE(restored.storage == original) << "the margins have changed";
  }

  Source<T> source;
  GridMatrix<T> a;
  std::vector<T> original;
};

/// A square problem with right-hand sides, which have a layout of their own.
template <class T>
struct System {
  System(const ProcessGrid& grid, Int n, Int nrhs, const GridLayout& layout, const GridLayout& layout_of_b)
      : a(grid, {n, n}, layout),
        b(generate<T>({.family = Family::randn}, {n, nrhs}, Seed::right_side), grid, layout_of_b) {}
  System(const ProcessGrid& grid, Int n, Int nrhs, const GridLayout& layout) : System(grid, n, nrhs, layout, layout) {}

  scalapack::Arguments arguments(scalapack::Routine routine, char trans = 'N') {
    const scalapack::Arguments x = a.arguments();
    return {x.m,     x.n,     x.a,        x.ia,   x.ja,   x.desca,     x.ipiv,
            routine, b.a.n(), b.a.data(), b.a.ia, b.a.ja, b.a.desca(), trans};
  }

  /// With a fresh B, in small messages and strips.
  Int solve(scalapack::Routine routine, char trans = 'N') {
    b.a.storage = b.original;
    return scalapack::run_routine<T>("test", arguments(routine, trans), scalapack::OnGpuFailure::report,
                                     {51 + a.source.m * 50, 1000});
  }

  void expect_solution(char trans = 'N') {
    const Verdict verdict = check_grid_solution(a.source, trans, b.source, b.a, 30);
    EXPECT_TRUE(verdict.ok) << trans << ": error " << verdict.error;
    b.expect_margins();
  }

  Problem<T> a;
  Problem<T> b;
};

/// Sends every size through the driver, on the host back end unless a test asks for cards.
class MpiTest : public ::testing::Test {
 protected:
  MpiTest() {
    settings.backend = GETRF_BACKEND_HOST;
    settings.offload_min = 0;
    getrf_use(&handle_);
  }
  ~MpiTest() override {
    getrf_release();
    getrf_use(nullptr);
    if (cards) {
      EXPECT_THAT(cards->violations(), ::testing::IsEmpty());
    }
  }

  /// Two simulated cards, which hold work back and run it in a random order.
  void use_cards() { settings.backend_override = &cards.emplace(2, world.rank); }
  void use_cards_with_nccl() {
    use_cards();
    cards->collectives_library = &nccl;
  }

 private:
  getrf_handle handle_;

 protected:
  runtime::Settings& settings = handle_.settings;
  World world;
  SimulatedNccl nccl;
  std::optional<testing::ShuffledBackend> cards;
};

}  // namespace getrf::testers
