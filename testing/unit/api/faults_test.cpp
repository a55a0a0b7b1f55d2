// Every allocation, copy and launch of a factorization fails in turn. The drop-in has no codes to show, and is left
// out.
#include <gmock/gmock.h>

#include "backend/error.hpp"
#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

class Faulty : public Fixture {
 protected:
  /// Fails each occurrence in turn, in a call that starts with nothing cached. `judge` gets the outcome.
  void fail_in_turn(Trigger Faults::*kind, const std::function<void(const Factors&)>& judge) {
    set_nb(storage.nb);
    Trigger& trigger = faults().*kind;
    for (int64_t k = 0; !HasFailure(); ++k) {
      SCOPED_TRACE(::testing::Message() << "occurrence " << k);
      settings().peer_copies = GetParam().panel == PanelPlace::gpu;
      Operand operand = operand_for(a, storage);
      must_succeed(getrf_release());
      trigger.arm(k);
      const Int result = operand.factor();
      const bool fired = trigger.has_fired();
      trigger.disarm();
      if (!fired) {
        EXPECT_GT(k, 0);
        EXPECT_TRUE(is_lu(precision(), a, operand.fetch()));
        return;
      }
      EXPECT_TRUE(context->shuffled().idle()) << "work was left running";
      if (result < 0) {
        EXPECT_THAT(getrf_last_error(), ::testing::HasSubstr("simulated"));
      }
      judge(operand.fetch());
      EXPECT_TRUE(is_lu(precision(), a, factor(a, storage))) << "in the next call";
    }
  }

  void expect_device_error(const Factors& after) {
    if (entry().route == Route::device) {
      EXPECT_EQ(after.info, GETRF_ERROR_DEVICE);
    } else if (after.info != GETRF_ERROR_INCOMPLETE) {
      EXPECT_EQ(after.info, GETRF_ERROR_DEVICE);
      EXPECT_TRUE(after.lu == a);
    }
  }

  const Matrix a = random(18, entry().route == Route::out_of_core ? 80 : 17, 1);
  // A complex matrix at this offset takes the detour through an aligned copy.
  const Storage storage{.offset = 8, .ngpu = 2, .nb = 5};
};

TEST_P(Faulty, AllocationsLeaveTheMatrixAsItWasOrFactored) {
  fail_in_turn(&Faults::failed_allocation, [&](const Factors& after) {
    if (after.info == GETRF_ERROR_DEVICE_MEMORY || after.info == GETRF_ERROR_HOST_MEMORY) {
      EXPECT_TRUE(after.lu == a);
    } else {
      EXPECT_TRUE(is_lu(precision(), a, after));
    }
  });
}

TEST_P(Faulty, LaunchesAndCopiesThatAreRefusedAreReported) {
  fail_in_turn(&Faults::failed_enqueue, [&](const Factors& after) { expect_device_error(after); });
}

TEST_P(Faulty, LaunchesAndCopiesThatFailLaterAreReported) {
  fail_in_turn(&Faults::failed_late, [&](const Factors& after) { expect_device_error(after); });
}

RUN_ACROSS(entry_points, Faulty, {shuffled_machine}, [](const Variant& v) {
  return !v.precision->single && v.entry->name != "drop_in" && !(v.is_slow() && v.precision->complex);
});

class ScarceMemory : public Fixture {};

// One failure is made good by a second try, so this one lasts: the device is too small, by less and less.
TEST_P(ScarceMemory, GivesAnErrorAndSparesTheMatrixUntilThereIsEnough) {
  const Matrix a = random(40, 40, 1);
  constexpr int64_t device_memory = 1 << 20;
  context.reset();
  context = std::make_unique<Context>(shuffled_machine, 1, ShuffledSettings{.device_memory = device_memory});
  GetParam().apply(settings());
  for (int64_t free = 0; free < device_memory / 2; free += 256) {
    Operand operand = operand_for(a, {.offset = 8, .ngpu = 2, .nb = 8});
    must_succeed(getrf_release());
    Device& device = context->backend().device(0);
    void* const ballast = device.allocate(device.free_memory() - free);
    const Int result = operand.factor();
    device.deallocate(ballast);
    if (result == 0) {
      EXPECT_GT(free, 0);
      EXPECT_TRUE(is_lu(precision(), a, operand.fetch()));
      return;
    }
    ASSERT_EQ(result, GETRF_ERROR_DEVICE_MEMORY) << free << " bytes free: " << getrf_last_error();
    ASSERT_TRUE(operand.fetch().lu == a) << free << " bytes free";
  }
  FAIL() << "no amount was enough";
}

RUN_ACROSS(entry_points, ScarceMemory, {shuffled_machine}, [](const Variant& v) {
  return v.is_default_mode() && v.precision->letter == 'z' && v.entry->name != "drop_in";
});

/// A GPU that is there, but cannot start, nor even tell where a pointer points.
class UnusableBackend final : public Backend {
 public:
  [[nodiscard]] int device_count() const override { return 1; }
  [[nodiscard]] int current_device() const override { return 0; }
  [[nodiscard]] Device& device(int /*physical*/) override { fail(); }
  [[nodiscard]] Location locate(const void* /*memory*/) const override { fail(); }

 private:
  [[noreturn]] static void fail() { throw Error(GETRF_ERROR_ARCHITECTURE, "no code for sm_1"); }
};

TEST(UnusableGpu, LeavesHostMatricesToTheHostUnlessItWasAskedFor) {
  Context context(host_machine);
  UnusableBackend unusable;
  const Precision& precision = precision_named('d');
  const Matrix a = random_matrix(precision, 30, 30, 1);
  runtime::Settings& settings = context.settings();
  settings.backend_override = &unusable;
  for (const char* entry : {"small", "host", "m"}) {
    settings.backend = GETRF_BACKEND_AUTO;
    Operand operand(context, entry_named(entry), precision, a);
    operand.factor();
    EXPECT_TRUE(is_lu(precision, a, operand.fetch())) << entry;
  }
  EXPECT_EQ(last_path().backend, &host_backend());
  EXPECT_EQ(getrf_get_backend(), GETRF_BACKEND_HOST);
  void* memory = nullptr;
  EXPECT_EQ(getrf_malloc_device(0, 8, &memory), GETRF_ERROR_ARCHITECTURE);

  settings.backend = GETRF_BACKEND_CUDA;
  Operand operand(context, entry_named("host"), precision, a);
  EXPECT_EQ(operand.factor(), GETRF_ERROR_ARCHITECTURE);
  EXPECT_STREQ(getrf_last_error(), "no code for sm_1");
  EXPECT_TRUE(operand.fetch().lu == a);
}

}  // namespace
}  // namespace getrf::testing
