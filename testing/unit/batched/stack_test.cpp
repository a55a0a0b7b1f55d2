// The Python package's call on device memory. Its own tests cover host memory, but reach this only on a GPU.
#include <cstring>
#include <numeric>

#include "api/stack_calls.hpp"
#include "testing/unit/batched/stored_batch.hpp"

namespace getrf::testing {
namespace {

using Task = api::StackCall::Task;

class DeviceStacks : public BatchFixture {
 protected:
  static constexpr int64_t n = 40;

  /// Keeps the memory until the test ends.
  void* on_device(const std::vector<double>& values) {
    const Buffer& buffer = kept.emplace_back(context->device_buffer(values.size() * sizeof(double)));
    buffer.write(values.data());
    return buffer.memory.get();
  }

  std::vector<double> fetch(const void* memory) {
    const Buffer& buffer =
        *std::ranges::find(kept, memory, [](const Buffer& x) -> const void* { return x.memory.get(); });
    std::vector<double> values(buffer.size / sizeof(double));
    buffer.read(values.data());
    return values;
  }

  /// Each has one value on its antidiagonal.
  static std::vector<double> two_members(double first, double second) {
    std::vector<double> values(2 * n * n);
    for (int64_t i = 0; i < 2 * n; ++i) values[i * n + n - 1 - i % n] = i < n ? first : second;
    return values;
  }

  api::StackCall call_for(Task task) {
    api::StackCall call{task, tuning::precision<double>, {on_device(two_members(2, -0.25)), 2, n, n}};
    call.ipiv = static_cast<Int*>(on_device(std::vector<double>(2 * n)));
    call.allocate = [this](size_t bytes) { return kept.emplace_back(context->device_buffer(bytes)).memory.get(); };
    return call;
  }

  static Int run(const api::StackCall& call) {
    int64_t member = 0;
    return getrf_private_run_stack(&call, &member);
  }

  std::vector<Buffer> kept;
};

TEST_P(DeviceStacks, AreInvertedAndSolvedWith) {
  for (const bool reports : {false, true}) {
    std::vector<double> fractions;
    api::StackCall call = call_for(Task::invert);
    call.x = {on_device(two_members(0, 0)), 2, n, n};
    if (reports) call.progress = [&](double fraction) { fractions.push_back(fraction); };
    ASSERT_EQ(run(call), 0) << getrf_last_error();
    EXPECT_EQ(fetch(call.x.data), two_members(0.5, -4));
    EXPECT_EQ(!fractions.empty() && fractions.back() == 1, reports && is_one_by_one());

    call.task = Task::solve;
    call.is_factored = true;
    ASSERT_EQ(run(call), 0) << getrf_last_error();
    const std::vector<double> x = fetch(call.x.data);
    EXPECT_EQ(std::pair(x.front(), x.back()), std::pair(0.25, 16.0));
  }
}

TEST_P(DeviceStacks, GiveNanForABadPivot) {
  for (const Task task : {Task::solve, Task::invert}) {
    api::StackCall call = call_for(Task::factor);
    ASSERT_EQ(run(call), 0) << getrf_last_error();
    const Int bad = n + 1;
    must_succeed(getrf_set_matrix(1, 1, sizeof bad, &bad, 1, call.ipiv + n + 3, 1));
    call.task = task;
    call.is_factored = true;
    call.x = {on_device(two_members(1, 1)), 2, n, n};
    ASSERT_EQ(run(call), 0) << getrf_last_error();
    const std::vector<double> x = fetch(call.x.data);
    EXPECT_EQ(x[task == Task::solve ? 0 : n - 1], 0.5);
    EXPECT_TRUE(std::all_of(x.begin() + n * n, x.end(), [](double entry) { return std::isnan(entry); }));
  }
}

TEST_P(DeviceStacks, HaveDeterminants) {
  api::StackCall call = call_for(Task::determinants);
  call.values = on_device({0, 0});
  ASSERT_EQ(run(call), 0) << getrf_last_error();
  EXPECT_EQ(fetch(call.values), (std::vector{0x1p40, 0x1p-80}));
}

TEST_P(DeviceStacks, AreCopiedFromAnyStrides) {
  // Members of one tile, of several, and too small for one. Six axes in reverse order need more than one launch.
  for (const auto& [rows, columns] : {std::pair<int64_t, int64_t>{17, 32}, {n, 70}, {3, 5}}) {
    const std::vector<int64_t> shape{2, 1, 3, 2, 2, 2};
    std::vector<int64_t> strides{rows * columns + 1};
    for (size_t axis = 1; axis < shape.size(); ++axis) strides.push_back(strides.back() * shape[axis - 1]);
    constexpr int64_t count = 48;
    std::vector<double> values(count * strides.front());
    std::iota(values.begin(), values.end(), 0);
    // By rows, from the last to the first.
    const int64_t top = (rows - 1) * columns;
    const Stack on_host{values.data() + top, count, rows, columns, -columns, 1, shape, strides};
    std::vector<double> expected(count * rows * columns), identity(rows * rows);
    host::copy_members<double>(on_host, 0, {expected.data(), count, rows, columns}, 0, count);

    for (int64_t i = 0; i < rows; ++i) identity[i * (rows + 1)] = 1;
    api::StackCall call = call_for(Task::solve);
    call.a = {on_device(identity), 1, rows, rows};
    call.ipiv = nullptr;
    call.b = on_host;
    call.b->data = static_cast<double*>(on_device(values)) + top;
    call.x = {on_device(std::vector<double>(expected.size())), count, rows, columns};
    ASSERT_EQ(run(call), 0) << getrf_last_error();
    EXPECT_EQ(fetch(call.x.data), expected);
  }
}

TEST_P(DeviceStacks, KeepTheirMatricesAndCountPivotsFromZero) {
  api::StackCall call = call_for(Task::factor);
  call.lu = {on_device(two_members(0, 0)), 2, n, n};
  call.pivots_from_zero = true;
  ASSERT_EQ(run(call), 0) << getrf_last_error();
  EXPECT_EQ(fetch(call.a.data), two_members(2, -0.25));
  const std::vector<double> stored = fetch(call.ipiv);
  std::vector<Int> pivots(2 * n);
  std::memcpy(pivots.data(), stored.data(), pivots.size() * sizeof(Int));
  for (int64_t i = 0; i < 2 * n; ++i) EXPECT_EQ(pivots[i], std::max(i % n, n - 1 - i % n));

  call.task = Task::invert;
  call.is_factored = true;
  call.a = *std::exchange(call.lu, std::nullopt);
  call.x = {on_device(two_members(0, 0)), 2, n, n};
  ASSERT_EQ(run(call), 0) << getrf_last_error();
  EXPECT_EQ(fetch(call.x.data), two_members(0.5, -4));
  EXPECT_EQ(fetch(call.ipiv), stored);
}

TEST_P(DeviceStacks, NameASingularMemberOnlyIfTheyCheck) {
  for (const Task task : {Task::solve, Task::invert}) {
    for (const auto& [second, checks] : {std::pair{0.0, true}, {0.0, false}, {4.0, true}}) {
      api::StackCall call = call_for(task);
      call.a.data = on_device(two_members(2, second));
      call.ipiv = nullptr;
      call.x = {on_device(two_members(1, 1)), 2, n, n};
      call.checks = checks;
      const bool is_named = checks && second == 0;
      int64_t member = 0;
      ASSERT_EQ(getrf_private_run_stack(&call, &member), is_named ? 1 : 0) << getrf_last_error();
      EXPECT_EQ(member, is_named ? 1 : 0);
      if (is_named) continue;
      EXPECT_EQ(std::ranges::all_of(fetch(call.x.data), [](double x) { return std::isfinite(x); }), second != 0);
    }
  }
}

TEST_P(DeviceStacks, FailUntouchedWithoutMemory) {
  api::StackCall call = call_for(Task::factor);
  call.allocate = [](size_t /*bytes*/) { return nullptr; };
  EXPECT_EQ(run(call), GETRF_ERROR_DEVICE_MEMORY);
  EXPECT_EQ(fetch(call.a.data), two_members(2, -0.25));
}

TEST_P(DeviceStacks, AskAnAllocatorThatWaitsOnlyForTheLeast) {
  if (!context->is_shuffled()) GTEST_SKIP() << "needs a card that can be filled";
  context.reset();
  context = std::make_unique<Context>(shuffled_machine, 1, ShuffledSettings{.device_memory = 4 << 20});
  settings().switches.batch_path = lu::BatchPath::one_by_one;
  // What the caller's allocator is asked for, with two members side by side.
  const auto requests = [&](bool waits, bool card_is_full) {
    std::vector<size_t> asked;
    api::StackCall call = call_for(Task::factor);
    call.info = static_cast<Int*>(on_device({0, 0}));
    call.allocator_waits = waits;
    constexpr size_t pool_bytes = 1 << 20;
    const Buffer pool = context->device_buffer(pool_bytes);
    call.allocate = [&](size_t bytes) { return asked.emplace_back(bytes) <= pool_bytes ? pool.memory.get() : nullptr; };
    Device& card = context->backend().device(0);
    const Buffer rest = context->device_buffer(card_is_full ? card.free_memory() : 0);
    EXPECT_EQ(run(call), 0) << getrf_last_error();
    EXPECT_EQ(fetch(call.a.data).front(), 2);
    return asked;
  };
  const std::vector<size_t> usual = requests(false, false);
  ASSERT_EQ(usual.size(), 1U);
  EXPECT_EQ(requests(true, false), std::vector<size_t>{});
  EXPECT_EQ(requests(true, true), std::vector{usual.front() / 2});
}

RUN_ACROSS(precisions, DeviceStacks, {shuffled_machine, cuda_machine, one_by_one_cuda_machine},
           [](const Variant& v) { return v.precision->letter == 'd'; });

}  // namespace
}  // namespace getrf::testing
