#pragma once

#include <getrf/runtime.h>
#include <gmock/gmock.h>

#include <optional>

#include "runtime/log.hpp"
#include "scalapack/pgetrf.hpp"
#include "testing/mpi/grid_check.hpp"
#include "testing/support/require_gpu.h"
#include "testing/support/shuffled_backend.hpp"
#include "testing/testers/generate.hpp"

// Every rank runs every test. They use EXPECT and never ASSERT, which would leave the other ranks waiting.
namespace getrf::testers {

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

  scalapack::Arguments arguments() { return {a.m(), a.n(), a.storage.data(), a.ia, a.ja, a.desca(), a.ipiv.data()}; }

  /// In small messages and strips, so that everything travels in pieces.
  int factor(bool share_memory = true) {
    return scalapack::pgetrf<T>("test", arguments(), scalapack::OnGpuFailure::report,
                                {51 + source.m * 5, 100, share_memory});
  }

  [[nodiscard]] bool untouched() const { return a.storage == original; }

  void expect_factors(int info, Check check = Check::factorization) {
    const Verdict verdict = check_grid_factors(source, a, info, check, 30);
    EXPECT_TRUE(verdict.ok) << "info " << info << ", error " << verdict.error << ". " << verdict.note;
    GridMatrix<T> restored = a;
    restored.fill_from(source);
    EXPECT_TRUE(restored.storage == original) << "the margins have changed";
  }

  Source<T> source;
  GridMatrix<T> a;
  std::vector<T> original;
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

 private:
  getrf_handle handle_;

 protected:
  runtime::Settings& settings = handle_.settings;
  World world;
  std::optional<testing::ShuffledBackend> cards;
};

}  // namespace getrf::testers
