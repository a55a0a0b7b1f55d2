#include "backend/host/threads.hpp"

#include <omp.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <latch>
#include <mutex>
#include <thread>

#include "backend/host/floating_point.hpp"
#include "backend/tuning.hpp"

namespace getrf::host {
namespace {

const pid_t process = getpid();

// A forked child has libgomp's record of the parent's threads but not the threads, and would wait for them forever.
constinit bool forked = false;
const bool sees_forks = pthread_atfork(nullptr, nullptr, [] { forked = true; }) == 0;

/// The threads that OpenMP keeps for a calling thread between regions. A smaller region ends the last of them.
struct Team {
  int size = 1;
  long last_thread = 0;
  int smaller_uses = 0;  ///< in a row
};

bool is_alive(long thread) { return syscall(SYS_tgkill, process, thread, 0) == 0; }

/// Starts up to `wanted` threads, ends them when all have started, and says how many there were.
int count_startable_threads(int wanted, std::latch& all_started) {
  struct Trial {
    std::latch& all_started;
    long id;
  } trial{all_started, 0};
  const auto wait = [](void* argument) -> void* {
    static_cast<Trial*>(argument)->id = syscall(SYS_gettid);
    static_cast<Trial*>(argument)->all_started.wait();
    return nullptr;
  };
  pthread_t thread{};
  if (wanted <= 0 || pthread_create(&thread, nullptr, wait, &trial) != 0) {
    all_started.count_down();
    return 0;
  }
  const int others = count_startable_threads(wanted - 1, all_started);
  pthread_join(thread, nullptr);
  while (is_alive(trial.id)) std::this_thread::yield();  // it counts against the limit a little longer
  return others + 1;
}

/// Whether the heap has room for OpenMP's record of a team.
bool has_memory_for(int threads) {
  void* volatile const memory = std::malloc(4096 + 512 * static_cast<size_t>(threads));
  const bool found = memory != nullptr;
  std::free(memory);
  return found;
}

/// The size of a team that OpenMP can start now. It is below `wanted` if the system is short of threads or memory, and
/// may be above it.
int start_team(int wanted) {
  thread_local Team kept;
  // The program's own regions may have ended the threads, and a nested region always gets new ones.
  if (kept.size > 1 && (omp_get_level() > 0 || !is_alive(kept.last_thread))) kept = {};
  if (!has_memory_for(std::max(wanted, kept.size))) return 1;
  kept.smaller_uses = wanted < kept.size ? kept.smaller_uses + 1 : 0;
  if (wanted <= kept.size && kept.size <= omp_get_max_threads() && kept.smaller_uses <= tuning::cpu_team_smaller_uses) {
    return kept.size;
  }

  static constinit std::mutex starting;  // or two callers would count the same free threads
  const std::lock_guard lock(starting);
  std::latch all_started(1);
  const int missing = wanted - kept.size;
  const int startable = count_startable_threads(missing, all_started);
  // Near the limit, leave some to the program.
  const int size = startable >= missing ? wanted : kept.size + startable / 2;
  if (size == kept.size) return size;
  long last_thread = 0;
#pragma omp parallel num_threads(size)
  if (omp_get_thread_num() == omp_get_num_threads() - 1) last_thread = syscall(SYS_gettid);
  kept = {size, last_thread, 0};
  return size;
}

}  // namespace

int thread_count(std::int64_t useful) {
  if (useful <= 1 || omp_in_parallel() != 0 || forked || !sees_forks) return 1;
  return static_cast<int>(std::min<std::int64_t>(useful, omp_get_max_threads()));
}

void run_on_team(int wanted, const std::function<void(int, int)>& work) {
  // The program's own regions run on these threads too, and must find its traps there.
  const InCallersEnvironment for_new_threads;
  const auto work_without_traps = [&](int thread, int threads) {
    const WithoutTraps scope;
    if (thread < threads) work(thread, threads);
  };
  const int team = start_team(wanted);
  if (team == 1) return work_without_traps(0, 1);
#pragma omp parallel num_threads(team)
  work_without_traps(omp_get_thread_num(), std::min(wanted, omp_get_num_threads()));
}

}  // namespace getrf::host
