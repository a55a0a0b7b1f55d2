// An algorithm that takes more memory than it counted is stopped before it can use it.
#include "lu/workspace.hpp"

#include "runtime/frame.hpp"
#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

constexpr int64_t grain = lu::Arena::alignment;

TEST(Arena, GivesAllItsMemoryAndNoMore) {
  std::vector<std::byte> memory(3 * grain);
  lu::Arena arena(memory.data(), std::ssize(memory));
  EXPECT_EQ(arena.take<std::byte>(1), memory.data());
  EXPECT_THROW(arena.take<double>(2 * grain / 8 + 1), std::logic_error);
  EXPECT_EQ(arena.take<std::byte>(2 * grain), &memory[grain]);
  EXPECT_THROW(arena.take_pivots(1), std::logic_error);
  arena.rewind(grain);
  EXPECT_THROW(arena.take_matrix<float>(grain / 4, 3), std::logic_error);
  EXPECT_EQ(arena.take_matrix<float>(grain / 4, 2).bytes().data, &memory[grain]);
}

class WrongCount : public ::testing::Test {
 protected:
  /// The code of a call that fails in `body`, or else 0.
  Int code_of(const std::function<void(runtime::Frame&)>& body) {
    runtime::Frame frame(*context.handle());
    frame.placement = {&context.backend(), {0}};
    try {
      body(frame);
    } catch (const std::exception& failure) {
      return frame.report(failure);
    }
    return 0;
  }

  /// Takes from the first device's arena, the second's or the pinned one.
  static runtime::Work taking(int arena, int64_t counted, int64_t taken) {
    return [=](lu::DeviceGroup& /*group*/, lu::Workspace& workspace) {
      (arena < 2 ? workspace.device[arena] : workspace.pinned).take<std::byte>(workspace.counting ? counted : taken);
      return 0;
    };
  }

  Context context{host_machine};
};

TEST_F(WrongCount, FailsABlockingCallWhateverIsCached) {
  const auto run = [&](int arena, int64_t counted, int64_t taken) {
    return code_of([&](runtime::Frame& frame) { frame.run(runtime::Route::device, taking(arena, counted, taken)); });
  };
  for (const int arena : {0, 2}) {
    EXPECT_EQ(run(arena, 8 * grain, 8 * grain), 0);
    EXPECT_EQ(run(arena, grain, grain + 1), GETRF_ERROR_INTERNAL);
  }
  EXPECT_EQ(run(1, 1, 1), GETRF_ERROR_INTERNAL) << "the call has one device";
}

TEST_F(WrongCount, FailsAnAsynchronousCall) {
  alignas(grain) std::array<std::byte, 3 * grain> memory{};
  const auto enqueue = [&](int arena, int64_t taken) {
    return code_of([&](runtime::Frame& frame) {
      lu::DeviceGroup& group = runtime::async_group(*context.handle(), frame.placement);
      const runtime::Work work = taking(arena, arena == 0 ? 2 * grain : 0, taken);
      frame.enqueue(group, runtime::WorkspaceSizes(group, work).least(), &memory[1], work);
    });
  };
  EXPECT_EQ(enqueue(0, 2 * grain), 0);
  EXPECT_EQ(enqueue(0, 2 * grain + 1), GETRF_ERROR_INTERNAL);
  EXPECT_EQ(enqueue(2, 1), GETRF_ERROR_INTERNAL) << "it has no pinned memory";
}

}  // namespace
}  // namespace getrf::testing
