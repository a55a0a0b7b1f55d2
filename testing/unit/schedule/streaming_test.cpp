// Host matrices that stream through the devices, in core and out of core.
#include <algorithm>
#include <fstream>

#include "problem.hpp"

namespace getrf::testing {
namespace {

const Problem large{.m = 96, .n = 96, .nb = 4, .piece_bytes = 512};

Problem large_on(Int devices, int64_t cap = 0) {
  Problem p = large;
  p.storage.ngpu = devices;
  p.cap = cap;
  return p;
}

void expect_out_of_core(const Problem& p, const Result& result) {
  EXPECT_TRUE(is_correct(p, result)) << p;
  EXPECT_EQ(result.route, Route::out_of_core) << p;
}

// The progress callback looks on from within the call, where the matrix is the only witness of what has moved.
TEST(Overlap, FactoringStartsBeforeTheLastColumnIsReadAndRowsReturnBeforeItEnds) {
  Context context(shuffled_machine, 1, {});
  const Matrix input = large.input();
  Operand operand(context, entry_named("host"), precision_named('d'), input);
  const View<double> a{operand.matrix.data(), large.m, large.n, large.m};
  const Int last = large.n - 1;
  std::fill_n(&a(0, last), a.m, 0);
  int reports = 0;
  bool came_home = false;
  bool l_came_home = false;
  large.configure(context);
  context.settings().progress = [&](double fraction) {
    for (Int i = 0; i < a.m && reports == 0; ++i) a(i, last) = input(i, last).real();
    for (Int j = 0; j < a.n && fraction < 1; ++j) came_home |= a(0, j) != input(0, j);
    l_came_home |= fraction < 1 && a(a.m / 4, 0) != input(a.m / 4, 0);
    ++reports;
  };
  operand.factor();
  EXPECT_TRUE(is_correct(large, operand.fetch()));
  EXPECT_TRUE(came_home);
  EXPECT_TRUE(l_came_home);
}

TEST(Overlap, SeveralDevicesUpdateEachBatchOfColumnsBeforeTheNextIsRead) {
  Context context(shuffled_machine, 1, {});
  const std::string path = context.settings().trace = ::testing::TempDir() + "several_devices_upload.json";
  Problem p = large_on(3);
  p.nb = 0;
  p.m = p.n = 600;
  EXPECT_TRUE(is_correct(p, factor(context, p)));
  // The trace lists the stages as they were enqueued.
  std::ifstream trace(path);
  int overlapped = 0;
  bool updating = false;
  for (std::string line; std::getline(trace, line);) {
    if (line.find(R"("name":"upload")") != std::string::npos) overlapped += std::exchange(updating, false) ? 1 : 0;
    updating = updating || line.find(R"("name":"product")") != std::string::npos;
  }
  EXPECT_GE(overlapped, tuning::most_upload_batches - 2);
  EXPECT_EQ(std::remove(path.c_str()), 0);
}

TEST(OutOfCore, StartsByItselfWhenMemoryIsShort) {
  for (const Int devices : {1, 2}) {
    expect_out_of_core(large, factor(large_on(devices), 2, {.device_memory = large.bytes() / 3}));
  }
}

TEST(OutOfCore, LogicalDevicesShareTheirCardsMemory) {
  Context context(shuffled_machine, 3, {.device_memory = large.bytes()});
  context.settings().devices = {0, 0, 0};
  expect_out_of_core(large, factor(context, large_on(3)));
}

TEST(OutOfCore, FindsTheFirstZeroPivotInWhicheverSlab) {
  Context context(shuffled_machine, 4, {});
  Problem p = large_on(2, 20 << 10);
  for (Int column = 0; column < p.n; column += 5) {
    p.zero_columns = {column, p.n - 1};
    expect_out_of_core(p, factor(context, p));
  }
}

TEST(OutOfCore, GivesUpMemoryThatExceedsALowerCap) {
  constexpr int64_t memory = 1 << 30;
  constexpr int64_t cap = 16 << 10;
  Context context(shuffled_machine, 5, {.device_memory = memory});
  EXPECT_EQ(factor(context, large).route, Route::offload);
  expect_out_of_core(large, factor(context, large_on(1, cap)));
  EXPECT_LE(memory - context.backend().device(0).free_memory(), cap);
}

TEST(OutOfCore, RefusesACapBelowOneColumn) {
  const Result result = factor(large_on(1, 700), 6);
  EXPECT_EQ(result.info, GETRF_ERROR_DEVICE_MEMORY);
  EXPECT_TRUE(result.lu.elements == large.input().elements);
}

TEST(Progress, RisesInSmallStridesInAndOutOfCore) {
  for (const int64_t cap : {int64_t{0}, large.bytes() / 2}) {
    for (const Int n : {60, 96, 130}) {
      Context context(shuffled_machine, 8, {});
      std::vector<double> reports{0};
      context.settings().progress = [&](double fraction) { reports.push_back(fraction); };
      Problem p = large_on(1, cap);
      p.n = n;
      EXPECT_TRUE(is_correct(p, factor(context, p)));
      EXPECT_EQ(reports.back(), 1);
      for (size_t i = 1; i < reports.size(); ++i) {
        EXPECT_GT(reports[i], reports[i - 1]) << p;
        EXPECT_LT(reports[i], reports[i - 1] + 0.25) << p;
      }
    }
  }
}

TEST(Staging, TakesAFewPiecesOfPinnedMemoryForAPageableMatrixAlone) {
  Problem pinned = large;
  pinned.storage.pinned = true;
  const Result direct = factor(pinned, 9);
  const Result staged = factor(large, 9);
  EXPECT_TRUE(is_correct(large, direct));
  EXPECT_TRUE(is_correct(large, staged));
  EXPECT_EQ((staged.pinned_bytes - direct.pinned_bytes) / large.piece_bytes, 4);
}

/// On the real back ends, and large enough for several threads to copy them.
class HostMatrices : public Fixture {};

TEST_P(HostMatrices, GiveTheSameBitsFromEitherMemoryInAndOutOfCore) {
  for (const Int devices : {1, 3}) {
    for (const bool capped : {false, true}) {
      Problem p{.m = capped ? 430 : 470, .n = 450, .zero_columns = {401, 333}, .nb = 32, .piece_bytes = 8 << 10};
      p.storage.ngpu = devices;
      p.peer_copies = !capped;
      p.cap = capped ? p.bytes() / 2 / devices + (100 << 10) : 0;
      SCOPED_TRACE(p);
      const Result result = testing::factor(*context, p);
      EXPECT_TRUE(is_correct(p, result));
      EXPECT_EQ(result.route, capped ? Route::out_of_core : Route::offload);
      p.storage.pinned = true;
      EXPECT_TRUE(same_bits(testing::factor(*context, p), result));
    }
  }
}

TEST_P(HostMatrices, TallColumnsTravelInPieces) {
  const Problem p{.m = 300001, .n = 5, .storage = {.padding = 1, .ngpu = 2}, .nb = 2};
  EXPECT_TRUE(is_correct(p, testing::factor(*context, p)));
}

RUN_ACROSS(machines, HostMatrices, {host_machine, cuda_machine});

}  // namespace
}  // namespace getrf::testing
