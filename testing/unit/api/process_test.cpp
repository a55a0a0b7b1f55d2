// The start and the end of a process, forks, and what calls leave behind.
#include <malloc.h>
#include <omp.h>
#include <sys/wait.h>

#include <cfenv>
#include <future>
#include <latch>

#include "testing/support/fixture.hpp"
#include "testing/support/fresh_process.hpp"

extern "C" [[gnu::weak]] int openblas_get_num_threads();

namespace getrf::testing {
namespace {

/// Factors a host matrix that is large enough for the driver and for a threaded BLAS, with the thread's settings.
void expect_factors(int seed = 1) {
  const Precision& precision = precision_named('d');
  const Matrix a = random_matrix(precision, 1100, 300, seed);
  const Factors factors = factor_on_host(precision, a);
  EXPECT_TRUE(is_lu(precision, a, factors));
}

class Process : public Fixture {
 protected:
  void SetUp() override {
    if (!is_fresh_process() && !GetParam().machine.is_present()) SKIP_FOR_WANT_OF_A_GPU();
  }

  /// Runs `body` where the library has not been called yet, and the environment asks for the machine.
  static void from_the_start(const std::function<void()>& body) {
    const char* const backend = is_on(Machine::Kind::cuda) ? "GETRF_BACKEND=cuda" : "GETRF_BACKEND=host";
    in_fresh_process({backend, "GETRF_OFFLOAD_MIN=0"}, body);
  }
};

TEST_P(Process, FirstCallsComeFromFourThreadsAtOnce) {
  from_the_start([] {
    std::latch ready(4);
    std::array<std::future<void>, 4> threads;
    for (int i = 0; i < 4; ++i) {
      threads.at(i) = std::async(std::launch::async, [&, i] {
        ready.arrive_and_wait();
        expect_factors(i);
        EXPECT_EQ(last_path().route, Route::offload);
        EXPECT_EQ(last_path().backend == &host_backend(), is_on(Machine::Kind::host));
      });
    }
  });
}

TEST_P(Process, ExitsWithMemoryAndHandlesStillHeld) {
  from_the_start([] {
    static void* device = nullptr;
    static getrf_handle_t handle = nullptr;
    // This one runs after CUDA's own exit handlers, as the destructor of a global object would.
    ASSERT_EQ(std::atexit([] {
                const Precision& precision = precision_named('s');
                const Factors late = factor_on_host(precision, identity(40));
                if (!is_lu(precision, identity(40), late) || getrf_free_device(device) != 0 || getrf_release() != 0)
                  std::_Exit(EXIT_FAILURE);
              }),
              0);
    must_succeed(getrf_malloc_device(0, 1000, &device));
    must_succeed(getrf_create(&handle));
    expect_factors();
  });
}

TEST_P(Process, ForkedChildFactorsHostMatrices) {
  from_the_start([] {
    void* device = nullptr;
    must_succeed(getrf_malloc_device(0, 1000, &device));
    expect_factors();
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      alarm(seconds_until_a_hang);
      expect_factors();
      EXPECT_EQ(last_path().backend, &host_backend());
      EXPECT_EQ(getrf_free_device(device), 0);
      EXPECT_EQ(getrf_malloc_device(0, 8, &device), is_on(Machine::Kind::cuda) ? GETRF_ERROR_NO_DEVICE : 0);
      EXPECT_EQ(getrf_release(), 0);
      getrf_handle_t handle = nullptr;
      must_succeed(getrf_create(&handle));
      must_succeed(getrf_set_reproducible(handle, 1));
      must_succeed(getrf_use(handle));
      double a = 2;
      Int pivot = 0;
      Int info = 0;
      EXPECT_EQ(getrf_dgetrf(1, 1, &a, 1, &pivot, &info), is_on(Machine::Kind::cuda) ? GETRF_ERROR_NO_DEVICE : 0);
      std::_Exit(HasFailure() ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
    expect_factors();
    EXPECT_EQ(getrf_free_device(device), 0);
  });
}

RUN_ACROSS(machines, Process, {host_machine, cuda_machine});

TEST(BadEnvironment, FailsEveryCallAndNamesTheVariable) {
  in_fresh_process({"GETRF_NB=many"}, [] {
    for (int call = 0; call < 2; ++call) {
      const Factors after = factor_on_host(precision_named('d'), filled(2, 2, 3));
      EXPECT_EQ(after.info, GETRF_ERROR_SETTING);
      EXPECT_TRUE(after.lu == filled(2, 2, 3));
      EXPECT_TRUE(std::string_view(getrf_last_error()).starts_with("GETRF_NB")) << getrf_last_error();
    }
  });
}

/// What a process does where CUDA fails to start with this status. `detail` is part of the error's text.
void expect_only_the_host(Int status, std::string_view detail = "") {
  expect_factors();
  EXPECT_EQ(getrf_get_backend(), GETRF_BACKEND_HOST);
  // Host memory passes for device memory only where there is no GPU at all.
  void* memory = nullptr;
  EXPECT_EQ(getrf_malloc_device(0, 8, &memory), status == GETRF_ERROR_NO_DEVICE ? 0 : status);
  getrf_handle insisting;
  insisting.settings.backend = GETRF_BACKEND_CUDA;
  getrf_use(&insisting);
  for (const Int n : {2, 1000}) {
    const Factors after = factor_on_host(precision_named('s'), filled(n, n, 3));
    EXPECT_EQ(after.info, status);
    EXPECT_TRUE(after.lu == filled(n, n, 3));
    EXPECT_NE(std::string_view(getrf_last_error()).find(detail), std::string_view::npos) << getrf_last_error();
  }
  getrf_use(nullptr);
}

TEST(NoGpu, LeavesTheHostUnlessAGpuWasAskedFor) {
  in_fresh_process({"GETRF_BACKEND=auto", "CUDA_VISIBLE_DEVICES="},
                   [] { expect_only_the_host(GETRF_ERROR_NO_DEVICE, "CUDA"); });
}

TEST(NoGpu, LeavesTheHostInReproducibleModeToo) {
  in_fresh_process({"GETRF_BACKEND=auto", "GETRF_REPRODUCIBLE=1", "CUDA_VISIBLE_DEVICES="}, [] {
    expect_factors();
    EXPECT_EQ(getrf_get_backend(), GETRF_BACKEND_HOST);
  });
}

#ifdef GETRF_DRIVERS_FOLDER
class StandInDriver : public ::testing::Test {
 protected:
  void SetUp() override {
    if (access(GETRF_DRIVERS_FOLDER, R_OK) != 0) GTEST_SKIP() << "the build folder is not here";
  }

  static std::string search_path(const std::string& driver) {
    const char* const folders = secure_getenv("LD_LIBRARY_PATH");
    return "LD_LIBRARY_PATH=" GETRF_DRIVERS_FOLDER "/" + driver + ':' + (folders ? folders : ".");
  }
};

TEST_F(StandInDriver, AnOldOneIsNamedAndLeavesHostMatricesToTheHost) {
  in_fresh_process({"GETRF_BACKEND=auto", search_path("old_driver")},
                   [] { expect_only_the_host(GETRF_ERROR_DRIVER, "the driver supports CUDA 11.4"); });
}

TEST_F(StandInDriver, AnUnreadyOneLeavesTheHost) {
  in_fresh_process({"GETRF_BACKEND=auto", search_path("unready_driver")},
                   [] { expect_only_the_host(GETRF_ERROR_NO_DEVICE, "not yet initialized"); });
}

TEST_F(StandInDriver, AnUnreadyOneIsAnErrorInReproducibleMode) {
  in_fresh_process({"GETRF_BACKEND=auto", "GETRF_REPRODUCIBLE=1", search_path("unready_driver")}, [] {
    const Factors after = factor_on_host(precision_named('d'), filled(2, 2, 3));
    EXPECT_EQ(after.info, GETRF_ERROR_NO_DEVICE);
    EXPECT_TRUE(after.lu == filled(2, 2, 3));
    EXPECT_TRUE(std::string_view(getrf_last_error()).ends_with("not yet initialized")) << getrf_last_error();
  });
}
#endif

class Traces : public Fixture {};

TEST_P(Traces, NoCallPrintsOrChangesTheCallersSettings) {
  const auto callers_settings = [&] {
    return std::array{openblas_get_num_threads != nullptr ? openblas_get_num_threads() : 0, omp_get_max_threads(),
                      omp_get_dynamic(), std::fegetround(), context->backend().current_device()};
  };
  const auto before = callers_settings();
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  std::vector<Int> results;
  for (const EntryPoint& entry : entry_points()) {
    for (const PanelPlace panel : panel_places) {
      settings().panel = panel;
      Operand operand(*context, entry, precision_named('d'), filled(1100, 150, 1));
      results.push_back(operand.factor());
      if (entry.arguments.empty()) continue;
      Request bad = operand.request();
      bad.ld = 0;
      EXPECT_LT(entry.call(bad), 0);
    }
  }
  const std::string printed = ::testing::internal::GetCapturedStdout() + ::testing::internal::GetCapturedStderr();
  EXPECT_EQ(printed, "");
  EXPECT_EQ(results, std::vector<Int>(results.size(), 2));
  EXPECT_EQ(callers_settings(), before);
}

TEST_P(Traces, TenThousandCallsLeaveMemoryFlat) {
  const auto heap_bytes = [] { return static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  const int calls = 10000 / static_cast<int>(entry_points().size()) + 1;
  const Matrix a = identity(6);
  for (const EntryPoint& entry : entry_points()) {
    Operand operand(*context, entry, precision_named('d'), a, {.ngpu = 2, .nb = 3});
    const auto repeat = [&](int times) {
      for (int call = 0; call < times; ++call) must_succeed(operand.factor());
    };
    repeat(calls / 2);  // the caches of the library, the BLAS and CUDA fill
    const int64_t heap = heap_bytes();
    const int64_t free_on_device = context->backend().device(0).free_memory();
    repeat(calls);
    EXPECT_LT(heap_bytes() - heap, 16 * calls) << entry.name;  // the smallest block takes 32 bytes
    if (is_on(Machine::Kind::cuda)) {
      EXPECT_GE(context->backend().device(0).free_memory(), free_on_device) << entry.name;
    }
    EXPECT_TRUE(operand.fetch().lu == a);
  }
}

RUN_ACROSS(machines, Traces, {host_machine, cuda_machine});

}  // namespace
}  // namespace getrf::testing
