// The library's own threads, and the CPU's work in a process that runs out of memory, of threads, or of the BLAS's
// buffers.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <omp.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <latch>
#include <random>
#include <thread>
#include <vector>

#include "backend/backend.hpp"
#include "backend/host/blas.hpp"
#include "backend/host/cpu_lu.hpp"
#include "backend/host/threads.hpp"
#include "testing/support/fresh_process.hpp"

namespace {

/// The calling thread's allocations are counted from 0, and those in `failing` fail.
thread_local getrf::Range failing;
thread_local int64_t allocations = 0;

std::atomic<int64_t> thread_limit = 0;  ///< 0 for none
std::atomic<int> threads_started = 0;

bool fails(const void* caller) {
  if (failing.empty()) return false;
  Dl_info library{};
  // The BLAS does not survive it. Only the file's name counts, since a build folder may have "blas" in its own.
  const char* const file = dladdr(caller, &library) != 0 ? basename(library.dli_fname) : "";
  if (std::strstr(file, "blas") != nullptr || std::strstr(file, "mkl") != nullptr) return false;
  const int64_t index = allocations++;
  return index >= failing.begin && index < failing.end;
}

int64_t living_threads() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(size_t bytes);
void* __libc_memalign(size_t alignment, size_t bytes);

void* malloc(size_t bytes) noexcept { return fails(__builtin_return_address(0)) ? nullptr : __libc_malloc(bytes); }
void* memalign(size_t alignment, size_t bytes) noexcept {
  return fails(__builtin_return_address(0)) ? nullptr : __libc_memalign(alignment, bytes);
}
void* aligned_alloc(size_t alignment, size_t bytes) noexcept { return memalign(alignment, bytes); }

/// `ulimit -u`, which does not bind root.
int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) noexcept {
  if (thread_limit > 0 && living_threads() >= thread_limit) return EAGAIN;
  ++threads_started;
  return reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, run,
                                                                                         argument);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

namespace getrf::testing {
namespace {

struct Problem {
  Problem(int64_t rows, int64_t columns, bool pivoting = true)
      : m(rows), n(columns), a(rows * columns), ipiv(pivoting ? columns : 0) {
    std::mt19937_64 random(1);
    for (double& entry : a) entry = std::uniform_real_distribution(-1.0, 1.0)(random);
  }
  void factor() { info = host::factor_matrix(View<double>{a.data(), m, n, m}, ipiv.empty() ? nullptr : ipiv.data()); }
  [[nodiscard]] Problem factored() const {
    Problem copy = *this;
    copy.factor();
    return copy;
  }
  bool operator==(const Problem&) const = default;

  int64_t m;
  int64_t n;
  std::vector<double> a;
  std::vector<int64_t> ipiv;
  int64_t info = -1;
};

int threads_that_run(int wanted) {
  std::atomic<int> count = 0;
  host::run_on_threads(wanted, [&](int /*thread*/, int /*threads*/) { ++count; });
  return count;
}

TEST(NoMemory, EachAllocationFailsInTurnAndTheFactorsAreTheSame) {
  omp_set_num_threads(3);
  int64_t failures = 0;
  for (const Problem& input : {Problem(2000, 200), Problem(200, 200, false)}) {
    const Problem expected = input.factored();
    for (int64_t k = 0; k == 0 || allocations >= k; ++k) {
      Problem problem = input;
      allocations = 0;
      failing = {k, k + 1};
      problem.factor();
      failing = {};
      failures += allocations > k ? 1 : 0;
      EXPECT_TRUE(problem == expected) << "allocation " << k;
    }
  }
  EXPECT_GT(failures, 0);
}

TEST(NoMemory, AFirstCallNeedsNone) {
  in_fresh_process({"OMP_NUM_THREADS=6"}, [] {
    Problem problem(2000, 40);
    const Problem input = problem;
    host::blas::check_usable();  // the BLAS itself may need some
    failing = {0, INT64_MAX};
    problem.factor();
    const int threads = threads_that_run(4);
    failing = {};
    EXPECT_GE(threads, 1);
    EXPECT_TRUE(problem == input.factored());
  });
}

TEST(NoThreads, WorkFinishesOnThoseThereAre) {
  in_fresh_process({"OMP_NUM_THREADS=6"}, [] {
    const Problem input(4000, 32);
    const std::vector<double> from(1 << 18, 3);
    const int64_t before = living_threads();
    std::vector<Problem> results;
    for (const int spare : {0, 1, 2, 4}) {
      thread_limit = before + spare;
      results.push_back(input.factored());
      std::vector<double> to(from.size());
      const View<double> column{to.data(), std::ssize(to), 1, std::ssize(to)};
      host_backend()
          .device(0)
          .make_stream(Priority::normal)
          ->copy(Input<double>{from.data(), column.m, 1, column.m}, column);
      EXPECT_TRUE(to == from);
      EXPECT_EQ(threads_that_run(6), 1 + spare);
    }
    thread_limit = 0;
    EXPECT_EQ(threads_that_run(6), 6);
    EXPECT_TRUE(results == std::vector(4, input.factored()));
  });
}

TEST(Team, JobsOfAnySizeFromAnyCallerStartNoNewThreads) {
  std::thread([] { ASSERT_EQ(threads_that_run(6), 6); }).join();
  std::thread([] {
    const int before = threads_started;
    for (const int wanted : {4, 6, 2, 6}) EXPECT_EQ(threads_that_run(wanted), wanted);
    EXPECT_EQ(threads_started, before);
  }).join();
}

TEST(Team, ASecondCallerDoesNotWaitForTheFirst) {
  std::latch second_has_finished(1);
  host::run_on_threads(6, [&](int thread, int /*threads*/) {
    if (thread > 0) return second_has_finished.wait();
    std::thread([] { EXPECT_GE(threads_that_run(6), 1); }).join();
    second_has_finished.count_down();
  });
}

TEST(Team, RoundsAsTheCallerDoesWithoutItsTrapsOrSignals) {
  in_fresh_process({}, [] {
    ASSERT_EQ(threads_that_run(3), 3);
    std::fesetround(FE_UPWARD);
    feenableexcept(FE_OVERFLOW);
    host::run_on_threads(3, [](int thread, int /*threads*/) {
      sigset_t blocked;
      pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
      EXPECT_EQ(sigismember(&blocked, SIGTERM), thread > 0 ? 1 : 0);
      EXPECT_EQ(sigismember(&blocked, SIGSEGV), 0);
      EXPECT_EQ(std::fegetround(), FE_UPWARD);
      EXPECT_EQ(fegetexcept(), 0);
      EXPECT_EQ(host::thread_count(2), 1);
    });
    std::fesetenv(FE_DFL_ENV);
  });
}

TEST(Team, IsNotBoundToTheFirstThreadsCore) {
  in_fresh_process({"OMP_PROC_BIND=true", "OMP_PLACES=threads"}, [] {
    host::run_on_threads(2, [](int thread, int /*threads*/) {
      cpu_set_t cpus;
      ASSERT_EQ(sched_getaffinity(0, sizeof cpus, &cpus), 0);
      EXPECT_EQ(CPU_COUNT(&cpus), thread == 0 ? 1 : omp_get_num_places());
    });
  });
}

#ifndef GETRF_BLAS_MKL
TEST(BlasSlots, CallersWaitForOneButAForkedChildDoesNot) {
  const Problem input(260, 260);
  const Problem expected = input.factored();
  std::atomic<int> inside = 0;
  std::latch leave(1);
  std::vector<std::jthread> holders;
  const auto hold = [&] {
    const host::blas::Slot slot;
    ++inside;
    leave.wait();
  };
  const auto all_are_inside = [&] {
    for (int tries = 0; tries < 300 && inside < std::ssize(holders); ++tries) usleep(1000);
    return inside == std::ssize(holders);
  };
  while (holders.size() < 2000 && all_are_inside()) holders.emplace_back(hold);
  EXPECT_LT(inside, std::ssize(holders));

  std::atomic<bool> finished = false;
  std::thread caller([&] { finished = input.factored() == expected; });
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // ends a hang
    const host::blas::Slot slot;
    _exit(0);
  }
  int status = -1;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  usleep(100000);
  EXPECT_FALSE(finished);
  leave.count_down();
  caller.join();
  EXPECT_TRUE(finished);
}
#endif

}  // namespace
}  // namespace getrf::testing
