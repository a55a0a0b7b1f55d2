// Calls from several threads, from OpenMP regions and on small stacks, and their bits.
#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <future>
#include <latch>
#include <thread>

#include "backend/host/threads.hpp"
#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

using namespace std::chrono_literals;

class Threads : public Fixture {
 protected:
  static constexpr int thread_count = 8;

  /// Gives each thread a context of its own, and starts them together.
  static void on_threads(const std::function<void(Context&, int)>& work) {
    std::latch ready(thread_count);
    std::vector<std::future<void>> threads;
    threads.reserve(thread_count);
    for (int i = 0; i < thread_count; ++i) {
      threads.push_back(std::async(std::launch::async, [&, i] {
        Context own(GetParam().machine);
        ready.arrive_and_wait();
        work(own, i);
      }));
    }
    for (std::future<void>& thread : threads) thread.get();
  }

  static Variant variant_of(const EntryPoint& entry, PanelPlace panel, size_t precision = 1) {
    return {GetParam().machine, &precisions()[precision % 4], &entry, panel};
  }

  /// Checks a call through every entry point, with settings that depend on the seed.
  static void use_every_entry(Context& own, int seed) {
    for (size_t i = 0; i < entry_points().size(); ++i) {
      const EntryPoint& entry = entry_points()[(seed + i) % entry_points().size()];
      const Variant variant = variant_of(entry, panel_places.at(seed % 3), seed / 2);
      const Matrix a = random_matrix(*variant.precision, 150 + seed % 50, 140, seed);
      EXPECT_TRUE(is_lu(*variant.precision, a, testing::factor(own, variant, a, {.ngpu = 2, .nb = 32}))) << variant;
    }
  }
};

TEST_P(Threads, EachFollowsItsOwnHandle) { on_threads(use_every_entry); }

TEST_P(Threads, ShareTheEnvironmentsSettings) {
  on_threads([](Context& own, int i) {
    const Precision& precision = precisions()[i % 4];
    const Matrix a = random_matrix(precision, 330, 330, i);
    Operand operand(own, entry_named("m"), precision, a, {.ngpu = 1});
    getrf_use(nullptr);
    operand.factor();
    EXPECT_TRUE(is_lu(precision, a, operand.fetch()));
  });
}

TEST_P(Threads, AreAllInsideTheirCallsAtOnce) {
  // If the calls shared a lock, the first to report its progress would wait for the others in vain.
  std::atomic<int> inside = 0;
  on_threads([&](Context& own, int i) {
    bool has_reported = false;
    own.settings().progress = [&](double fraction) {
      if (fraction == 1 || std::exchange(has_reported, true)) return;
      ++inside;
      for (int tries = 0; inside < thread_count && tries < 30000; ++tries) std::this_thread::sleep_for(1ms);
      EXPECT_EQ(inside, thread_count);
    };
    const Variant variant = variant_of(entry_named(i % 2 == 0 ? "host" : "gpu"), PanelPlace::gpu, i);
    const Matrix a = random_matrix(*variant.precision, 100, 100, i);
    must_succeed(getrf_set_nb(own.handle(), 16));
    EXPECT_TRUE(is_lu(*variant.precision, a, testing::factor(own, variant, a)));
    EXPECT_TRUE(has_reported);
  });
}

TEST_P(Threads, KeepTheirOwnLastErrors) {
  std::latch all_have_failed(thread_count);
  on_threads([&](Context& /*own*/, int i) {
    EXPECT_STREQ(getrf_last_error(), "");
    Int info = 0;
    getrf_dgetrf(i % 2 == 0 ? -1 : 1, -1, nullptr, 1, nullptr, &info);
    all_have_failed.arrive_and_wait();
    EXPECT_STREQ(getrf_last_error(), i % 2 == 0 ? "argument 1 (m) is negative" : "argument 2 (n) is negative");
  });
}

TEST_P(Threads, SurviveAReleaseInMidCall) {
  std::atomic<int> working = thread_count - 1;
  on_threads([&](Context& own, int i) {
    const std::unique_ptr<void, std::function<void(void*)>> leave(&own, [&](void*) { working -= i == 0 ? 0 : 1; });
    if (i > 0) return use_every_entry(own, i);
    while (working > 0) {
      ASSERT_EQ(getrf_release(), 0);
      std::this_thread::sleep_for(1ms);
    }
  });
}

TEST_P(Threads, GetTheSameBitsAloneAndBesideOthers) {
  const auto factor_number = [](Context& own, size_t i) {
    const Variant variant =
        variant_of(entry_points()[i % entry_points().size()], panel_places.at(i / entry_points().size()), i);
    return testing::factor(own, variant, random_matrix(*variant.precision, 300, 140, 1), {.ngpu = 2, .nb = 64});
  };
  std::vector<Factors> alone;
  for (size_t i = 0; i < panel_places.size() * entry_points().size(); ++i) alone.push_back(factor_number(*context, i));
  on_threads([&](Context& own, int thread) {
    for (size_t round = 0; round < alone.size(); ++round) {
      const size_t i = (round + thread) % alone.size();
      EXPECT_TRUE(same_bits(factor_number(own, i), alone[i])) << "call " << i;
    }
  });
}

// Large enough for products, copies and leaves to be split up, and to compete with those of the other threads.
TEST_P(Threads, GetTheSameBitsFiftyTimes) {
  const Variant variant = variant_of(entry_named("native"), PanelPlace::gpu);
  const Matrix a = random_matrix(*variant.precision, is_on(Machine::Kind::cuda) ? 4500 : 500, 300, 2);
  const Factors first = testing::factor(*context, variant, a);
  ASSERT_TRUE(is_lu(*variant.precision, a, first));
  const auto repeat = [&](Context& own, int times) {
    for (int i = 0; i < times; ++i) ASSERT_TRUE(same_bits(testing::factor(own, variant, a), first));
  };
  repeat(*context, 50);
  on_threads([&](Context& own, int /*thread*/) { repeat(own, 7); });
}

TEST_P(Threads, CallFromAnOpenMpRegion) {
  const Variant variant = variant_of(entry_named("host"), PanelPlace::cpu);
  const Matrix a = random_matrix(*variant.precision, 4001, 40, 3);  // tall enough for a leaf to want many threads
  EXPECT_TRUE(is_lu(*variant.precision, a, testing::factor(*context, variant, a)));
#pragma omp parallel num_threads(3)
  {
    Context own(GetParam().machine);
    EXPECT_TRUE(omp_get_num_threads() == 1 || host::thread_count(16) == 1);
    EXPECT_TRUE(is_lu(*variant.precision, a, testing::factor(own, variant, a)));
  }
}

TEST_P(Threads, NeedNoMoreThanAMegabyteOfStack) {
  const auto work = [](void*) -> void* {
    Context own(GetParam().machine);
    for (const int double_complex : {6, 7, 14}) use_every_entry(own, double_complex);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_t thread{};
  ASSERT_EQ(pthread_attr_init(&attributes), 0);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, size_t{1} << 20), 0);
  ASSERT_EQ(pthread_create(&thread, &attributes, work, nullptr), 0);
  EXPECT_EQ(pthread_join(thread, nullptr), 0);
  EXPECT_EQ(pthread_attr_destroy(&attributes), 0);
}

RUN_ACROSS(machines, Threads, {host_machine, cuda_machine, portable_cuda_machine});

}  // namespace
}  // namespace getrf::testing
