// The calls of <getrf/memory.h>, and what stays cached between calls.
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

class Memory : public Fixture {};

TEST_P(Memory, AllocationsLieWhereTheyWereAskedFor) {
  void* device = nullptr;
  void* pinned = nullptr;
  ASSERT_EQ(getrf_malloc_device(3, 100, &device), 0);
  ASSERT_EQ(getrf_malloc_pinned(100, &pinned), 0);
  const bool on_host = is_on(Machine::Kind::host);
  EXPECT_EQ(context->backend().locate(device).kind, on_host ? MemoryKind::anywhere : MemoryKind::device);
  EXPECT_EQ(context->backend().locate(device).device, getrf_get_physical_device(3));
  EXPECT_EQ(context->backend().locate(pinned).kind, on_host ? MemoryKind::anywhere : MemoryKind::pinned);

  // Only the matching call frees, under any settings, and only once.
  EXPECT_EQ(getrf_free_pinned(device), -1);
  EXPECT_EQ(getrf_free_device(pinned), -1);
  getrf_use(nullptr);
  EXPECT_EQ(getrf_free_device(device), 0);
  EXPECT_EQ(getrf_free_pinned(pinned), 0);
  EXPECT_EQ(getrf_free_device(device), -1);
  EXPECT_EQ(getrf_free_pinned(pinned), -1);
}

TEST_P(Memory, EmptyAndBadRequestsGiveNull) {
  void* pointer = &pointer;
  const auto expect_null = [&](Int result, Int expected) {
    EXPECT_EQ(result, expected);
    EXPECT_EQ(std::exchange(pointer, &pointer), nullptr);
  };
  expect_null(getrf_malloc_device(0, 0, &pointer), 0);
  expect_null(getrf_malloc_device(-1, 8, &pointer), -1);
  expect_null(getrf_malloc_device(Context::device_count, 8, &pointer), -1);
  expect_null(getrf_malloc_device(0, SIZE_MAX, &pointer), -2);
  expect_null(getrf_malloc_pinned(0, &pointer), 0);
  expect_null(getrf_malloc_pinned(SIZE_MAX, &pointer), -1);
  EXPECT_EQ(getrf_malloc_device(0, 8, nullptr), -3);
  EXPECT_EQ(getrf_malloc_pinned(8, nullptr), -2);
  EXPECT_EQ(getrf_free_device(nullptr), 0);
  EXPECT_EQ(getrf_free_pinned(nullptr), 0);
}

// Elements of 3 bytes, 2 rows and 7 columns.
constexpr size_t element = 3;
constexpr Int m = 2;
constexpr Int n = 7;

std::vector<char> numbered(Int ld) {
  std::vector<char> bytes(element * ld * n);
  std::iota(bytes.begin(), bytes.end(), 1);
  return bytes;
}

TEST_P(Memory, CopiesKeepToTheirRows) {
  const std::vector<char> a = numbered(3);
  const Buffer memory = context->device_buffer(element * 5 * n, 1);
  void* const device = memory.at();
  std::vector<char> back(element * 4 * n);
  ASSERT_EQ(getrf_set_matrix(m, n, element, a.data(), 3, device, 5), 0);
  ASSERT_EQ(getrf_get_matrix(m, n, element, device, 5, back.data(), 4), 0);
  for (size_t j = 0; j < n; ++j) {
    for (size_t i = 0; i < element * 4; ++i) {
      ASSERT_EQ(back[i + element * 4 * j], i < element * m ? a[i + element * 3 * j] : 0) << i << ' ' << j;
    }
  }
}

TEST_P(Memory, BlockColumnsAreDealtInTurn) {
  const std::vector<char> a = numbered(m);
  const std::vector<std::vector<size_t>> columns{{0, 1, 6}, {2, 3}, {4, 5}};
  std::vector<Buffer> memory;
  std::vector<void*> parts;
  for (int i = 0; i < 3; ++i) {
    ASSERT_EQ(getrf_local_columns(3, n, 2, i), std::ssize(columns[i]));
    parts.push_back(memory.emplace_back(context->device_buffer(element * m * columns[i].size(), i)).at());
  }
  ASSERT_EQ(getrf_scatter_matrix(3, m, n, 2, element, a.data(), m, parts.data(), m), 0);
  for (int i = 0; i < 3; ++i) {
    std::vector<char> part(a.size());
    ASSERT_EQ(getrf_get_matrix(m, getrf_local_columns(3, n, 2, i), element, parts[i], m, part.data(), m), 0);
    for (size_t j = 0; j < columns[i].size(); ++j) EXPECT_EQ(part[element * m * j], a[element * m * columns[i][j]]);
  }
  std::vector<char> back(a.size());
  ASSERT_EQ(getrf_gather_matrix(3, m, n, 2, element, parts.data(), m, back.data(), m), 0);
  EXPECT_EQ(back, a);
}

TEST_P(Memory, CopiesRefuseEachBadArgument) {
  std::vector<char> host = numbered(m);
  const Buffer memory = context->device_buffer(host.size());
  void* const device = memory.at();
  const std::vector<char> zeros(host.size());
  must_succeed(getrf_set_matrix(m, n, element, zeros.data(), m, device, m));
  for (Int bad = 1; bad <= 9; ++bad) {
    const auto at = [&]<class Value>(Int position, Value right, std::type_identity_t<Value> wrong = {}) {
      return position == bad ? wrong : right;
    };
    char* const a = host.data();
    EXPECT_EQ(getrf_scatter_matrix(at(1, 1), at(2, m, -1), at(3, n, -1), at(4, 2), at(5, element), at(6, a), at(7, m),
                                   at(8, &device), at(9, m)),
              -bad);
    EXPECT_EQ(getrf_gather_matrix(at(1, 1), at(2, m, -1), at(3, n, -1), at(4, 2), at(5, element), at(6, &device),
                                  at(7, m), at(8, a), at(9, m)),
              -bad);
    if (bad > 7) continue;
    EXPECT_EQ(getrf_set_matrix(at(1, m, -1), at(2, n, -1), at(3, element), at(4, a), at(5, m), at(6, device), at(7, m)),
              -bad);
    EXPECT_EQ(getrf_get_matrix(at(1, m, -1), at(2, n, -1), at(3, element), at(4, device), at(5, m), at(6, a), at(7, m)),
              -bad);
    if (bad > 4) continue;
    EXPECT_EQ(getrf_local_columns(at(1, 2), at(2, n, -1), at(3, 2), at(4, 1, 2)), -bad);
  }
  EXPECT_EQ(host, numbered(m));
  must_succeed(getrf_get_matrix(m, n, element, device, m, host.data(), m));
  EXPECT_EQ(host, zeros);
  EXPECT_EQ(getrf_set_matrix(0, n, element, nullptr, 1, nullptr, 1), 0);
  EXPECT_EQ(getrf_gather_matrix(2, m, 0, 1, element, nullptr, m, nullptr, m), 0);
}

RUN_ACROSS(machines, Memory, one_of_each_kind);

class Cache : public ::testing::Test {
 protected:
  static constexpr int64_t device_memory = 8 << 20;

  void factor(Int ngpu, Int size = 40) {
    const Precision& precision = precision_named('d');
    Operand operand(context, entry_named("m"), precision, random_matrix(precision, size, size, 1), {.ngpu = ngpu});
    must_succeed(operand.factor());
  }
  [[nodiscard]] int64_t allocations() const { return context.shuffled().faults().failed_allocation.count(); }
  [[nodiscard]] int64_t cached_bytes() const { return device_memory - context.backend().device(0).free_memory(); }

  Context context{shuffled_machine, 1, {.device_memory = device_memory, .widest_leaf = 64}};
};

TEST_F(Cache, ServesLaterCallsUntilItIsReleased) {
  must_succeed(getrf_set_progress(
      context.handle(), [](double, void*) { ADD_FAILURE(); }, nullptr));
  ASSERT_EQ(getrf_warmup(), 0);
  must_succeed(getrf_set_progress(context.handle(), nullptr, nullptr));
  const int64_t after_warmup = allocations();
  factor(1);
  EXPECT_EQ(allocations(), after_warmup);
  EXPECT_GT(cached_bytes(), 0);
  ASSERT_EQ(getrf_release(), 0);
  EXPECT_EQ(cached_bytes(), 0);
  factor(1);
  EXPECT_GT(allocations(), after_warmup);
}

TEST_F(Cache, DropsWhatHasBeenIdleLongestAfterSixteenOthers) {
  const auto factor_on = [&](int pair) {
    context.settings().devices = {pair / Context::device_count, pair % Context::device_count};
    const int64_t before = allocations();
    factor(2);
    return allocations() > before;
  };
  for (int pair = 1; pair <= 17; ++pair) EXPECT_TRUE(factor_on(pair));
  EXPECT_FALSE(factor_on(2));
  EXPECT_TRUE(factor_on(1));
}

/// The bytes that device 0 holds after a call on a host matrix of just over `bytes`, and after each of two small calls
/// on other devices.
std::array<int64_t, 3> bytes_kept_after(int64_t bytes) {
  const ShuffledSettings cards{.widest_leaf = 64};
  Context context(shuffled_machine, 1, cards);
  std::array<int64_t, 3> kept{};
  for (int device = 0; device < 3; ++device) {
    constexpr Int columns = 16;
    const auto rows = static_cast<Int>(device == 0 ? bytes / columns / sizeof(double) + 1 : 1);
    std::vector<double> zeros(size_t{1} * rows * columns);
    std::array<Int, columns> ipiv{};
    Int info = 0;
    context.settings().devices = {device};
    EXPECT_EQ(getrf_dgetrf(rows, columns, zeros.data(), rows, ipiv.data(), &info), 1);
    kept.at(device) = cards.device_memory - context.backend().device(0).free_memory();
  }
  return kept;
}

TEST(LargeCache, KeepsOver128MiBOnlyForTheLatestTwoCalls) {
  constexpr int64_t limit = 128 << 20;
  const auto kept = bytes_kept_after(limit);
  EXPECT_GT(kept[0], limit);
  EXPECT_EQ(kept[1], kept[0]);
  EXPECT_LE(kept[2], limit);
}

TEST(LargeCache, NeverKeepsOverAGibibyte) { EXPECT_LE(bytes_kept_after(1 << 30)[0], 1 << 30); }

TEST_F(Cache, KeepsNoMoreThanTheCap) {
  factor(1, 300);
  constexpr int64_t cap = 300'000;
  ASSERT_GT(cached_bytes(), cap);
  must_succeed(getrf_set_max_device_memory(context.handle(), cap));
  factor(1);
  EXPECT_LE(cached_bytes(), cap);
}

TEST_F(Cache, MakesRoomForTheCallersMemory) {
  factor(1);
  const Buffer all = context.device_buffer(device_memory);
  void* more = &more;
  EXPECT_EQ(getrf_malloc_device(0, 1, &more), GETRF_ERROR_DEVICE_MEMORY);
  EXPECT_EQ(more, nullptr);
}

}  // namespace
}  // namespace getrf::testing
