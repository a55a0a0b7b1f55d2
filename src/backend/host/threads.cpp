#include "backend/host/threads.hpp"

#include <pthread.h>
#include <sched.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <span>
#include <thread>
#include <utility>

#include "backend/host/floating_point.hpp"

// Null unless the program or its BLAS has an OpenMP runtime.
extern "C" {
[[gnu::weak]] int omp_in_parallel();
[[gnu::weak]] int omp_get_max_threads();
[[gnu::weak]] int omp_get_thread_limit();
[[gnu::weak]] int omp_get_num_places();
[[gnu::weak]] int omp_get_place_num_procs(int place);
[[gnu::weak]] void omp_get_place_proc_ids(int place, int* cpus);
}

namespace getrf::host {
namespace {

constexpr int most_threads = CPU_SETSIZE;

constinit bool forked = false;
const bool sees_forks = pthread_atfork(nullptr, nullptr, [] { forked = true; }) == 0;

constinit thread_local bool in_team = false;
constinit thread_local const OpenMp* shared_runtime = nullptr;

/// Those of the first thread, and OpenMP's places, since OMP_PROC_BIND leaves that thread only one of them.
cpu_set_t cpus_of_process() {
  cpu_set_t cpus{};
  static_cast<void>(sched_getaffinity(getpid(), sizeof cpus, &cpus));  // fails only with more CPUs than a set holds
  for (int place = 0; omp_get_num_places != nullptr && place < omp_get_num_places(); ++place) {
    std::array<int, CPU_SETSIZE> ids{};
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) continue;
    omp_get_place_proc_ids(place, ids.data());
    for (const int cpu : std::span(ids).first(count)) CPU_SET(cpu, &cpus);
  }
  return cpus;
}

int cpu_count() {
  static constinit std::atomic<int> count = 0;
  if (count == 0) {
    const cpu_set_t cpus = cpus_of_process();
    count = CPU_COUNT(&cpus) > 0 ? CPU_COUNT(&cpus) : most_threads;
  }
  return count;
}

int count_in(const char* variable, int otherwise) {
  const char* const text = std::getenv(variable);
  const long count = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
  return count > 0 ? static_cast<int>(std::min<long>(count, most_threads)) : otherwise;
}

int thread_limit() {
  if (omp_get_max_threads == nullptr || omp_get_thread_limit == nullptr || omp_in_parallel == nullptr) {
    static const int limit =
        std::min(count_in("OMP_NUM_THREADS", cpu_count()), count_in("OMP_THREAD_LIMIT", most_threads));
    return limit;
  }
  return omp_in_parallel() != 0 ? 1 : std::min(omp_get_max_threads(), omp_get_thread_limit());
}

struct Job {
  /// Any thread rounds as the caller does, and has no traps.
  void run(int thread, int of_threads) const {
    std::fenv_t own;
    std::fegetenv(&own);
    std::fesetenv(&environment);
    const bool was_in_team = std::exchange(in_team, in_team || of_threads > 1);
    work(thread, of_threads);
    in_team = was_in_team;
    std::fesetenv(&own);
  }

  const std::function<void(int, int)>& work;
  int threads;
  std::fenv_t environment{};
};

/// One thread. It belongs to one caller at a time.
class Worker {
 public:
  /// False if another caller has it.
  bool try_take() { return !taken_ && !taken_.exchange(true); }
  void give_back() { taken_ = false; }

  /// False if the system refuses the thread.
  bool start() {
    if (started_) return true;
    // The program's signals are for its own threads, but a fault's must reach its handler.
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread{};
    started_ = pthread_create(&thread, nullptr, serve, this) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (!started_) return false;
    const cpu_set_t cpus = cpus_of_process();
    static_cast<void>(pthread_setaffinity_np(thread, sizeof cpus, &cpus));  // else it keeps the caller's
    pthread_setname_np(thread, "getrf");
    pthread_detach(thread);
    return true;
  }

  void begin(const Job& job, int number) {
    job_ = &job;
    number_ = number;
    set_working(1);
  }

  void wait() const { wait_while(working_, 1); }

 private:
  static void* serve(void* self) {
    Worker& worker = *static_cast<Worker*>(self);
    for (;;) {
      wait_while(worker.working_, 0);
      worker.job_->run(worker.number_, worker.job_->threads);
      worker.set_working(0);
    }
  }

  void set_working(int working) {
    working_ = working;
    working_.notify_all();  // the thread may sleep again before its caller has woken
  }

  std::atomic<bool> taken_ = false;
  bool started_ = false;
  alignas(128) std::atomic<int> working_ = 0;
  const Job* job_ = nullptr;
  int number_ = 0;
};

constinit std::array<Worker, most_threads - 1> workers;

void run_on_workers(Job job) {
  const int wanted = std::exchange(job.threads, 1);
  // Callers together get no more threads than there are CPUs. One alone always gets the same ones, with their caches.
  std::array<Worker*, most_threads> team;
  for (Worker& worker : std::span(workers).first(std::clamp(wanted, cpu_count(), most_threads) - 1)) {
    if (job.threads == wanted) break;
    if (!worker.try_take()) continue;
    if (!worker.start()) {
      worker.give_back();
      break;
    }
    team[job.threads++] = &worker;
  }

  for (int thread = 1; thread < job.threads; ++thread) team[thread]->begin(job, thread);
  job.run(0, job.threads);
  for (int thread = 1; thread < job.threads; ++thread) {
    team[thread]->wait();
    team[thread]->give_back();
  }
}

/// On the whole team, since libgomp ends the threads that a smaller one leaves out.
void run_on_runtime(const OpenMp& runtime, const Job& job) {
  auto run = [&] {
    const int threads = std::min(job.threads, runtime.get_num_threads());
    if (const int thread = runtime.get_thread_num(); thread < threads) job.run(thread, threads);
  };
  const InCallersEnvironment for_new_threads;  // which serve the program too
  runtime.parallel([](void* closure) { (*static_cast<decltype(run)*>(closure))(); }, &run, 0, 0);
}

}  // namespace

void wait_while(const std::atomic<int>& value, int old) {
  using Clock = std::chrono::steady_clock;
  static const auto polling_time = [] {
    const char* const policy = std::getenv("OMP_WAIT_POLICY");
    return std::chrono::milliseconds(policy != nullptr && strcasecmp(policy, "passive") == 0 ? 0 : 5);
  }();
  for (const auto end = Clock::now() + polling_time; Clock::now() < end; std::this_thread::yield()) {
    for (int polls = 0; polls < 1024; ++polls) {
      if (value != old) return;
      pause_between_polls();
    }
  }
  value.wait(old);
}

bool must_work_alone() { return in_team || forked; }

void share_threads_with(const OpenMp& runtime) { shared_runtime = &runtime; }

int thread_count(std::int64_t useful) {
  if (useful <= 1 || must_work_alone() || !sees_forks) return 1;
  return static_cast<int>(std::min<std::int64_t>(useful, thread_limit()));
}

void run_on_team(int wanted, const std::function<void(int, int)>& work) noexcept {
  Job job{work, wanted};
  HeldEnvironment own;
  own.hold();
  std::fegetenv(&job.environment);
  own.restore();
  shared_runtime != nullptr ? run_on_runtime(*shared_runtime, job) : run_on_workers(job);
}

}  // namespace getrf::host
