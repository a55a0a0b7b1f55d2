// What GCC calls for the plain parallel regions of src/backend/host. It goes to the borrowed OpenMP runtime, or else to
// a few threads of our own: libgomp cannot be linked into a shared library, and a later module may need another one.
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>

#include "lapack/borrowed.hpp"

namespace getrf::lapack {
namespace {

constinit thread_local int thread_number = 0, team_size = 1;

/// Regions come in quick succession, so a thread stays awake for a while.
void wait_while(const std::atomic<int>& value, int old) {
  for (int turn = 0; turn < 200 && value == old; ++turn) std::this_thread::yield();
  value.wait(old);
}

/// Threads that never end, for one region at a time. A caller who finds them busy works alone.
class Pool {
 public:
  static constexpr int most_threads = 256;

  void run(void (*work)(void*), void* data, int wanted) {
    const std::unique_lock lock(in_use_, std::try_to_lock);
    if (!lock) return work(data);
    grow(std::min(wanted, most_threads));
    work_ = work;
    data_ = data;
    size_ = team_size = std::min(wanted, started_);
    for (int thread = 1; thread < size_; ++thread) set(thread, true);
    work(data);
    for (int thread = 1; thread < size_; ++thread) wait_while(working_[thread], true);
    team_size = 1;
  }

 private:
  void grow(int size) {
    try {
      for (; started_ < size; ++started_) std::thread(&Pool::serve, this, started_).detach();
    } catch (const std::exception&) {
      // The region runs on the threads that there are.
    }
  }

  void set(int thread, bool working) {
    working_[thread] = working;
    working_[thread].notify_one();
  }

  void serve(int thread) {
    thread_number = thread;
    for (;;) {
      wait_while(working_[thread], false);
      team_size = size_;
      work_(data_);
      set(thread, false);
    }
  }

  std::mutex in_use_;
  std::array<std::atomic<int>, most_threads> working_{};
  int started_ = 1;  ///< with the caller
  int size_ = 1;
  void (*work_)(void*) = nullptr;
  void* data_ = nullptr;
};

constinit Pool pool;

int default_thread_count() {
  const char* const setting = std::getenv("OMP_NUM_THREADS");
  long count = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  if (cpu_set_t cpus; count <= 0 && sched_getaffinity(0, sizeof cpus, &cpus) == 0) count = CPU_COUNT(&cpus);
  return static_cast<int>(std::clamp<long>(count, 1, Pool::most_threads));
}

#ifdef GETRF_OWN_THREADS
bool has_openmp() { return false; }
#else
bool has_openmp() { return borrowed().parallel != nullptr; }
#endif

}  // namespace

extern "C" {

void GOMP_parallel(void (*work)(void*), void* data, unsigned threads, unsigned flags) {
  if (has_openmp()) return borrowed().parallel(work, data, threads, flags);
  pool.run(work, data, static_cast<int>(threads));
}

int omp_get_max_threads() {
  static const int own = default_thread_count();
  return has_openmp() ? borrowed().get_max_threads() : own;
}

// Called only in a forked child, which starts no region.
void omp_set_num_threads(int threads) {
  if (has_openmp()) borrowed().set_num_threads(threads);
}

int omp_get_level() { return has_openmp() ? borrowed().get_level() : static_cast<int>(team_size > 1); }
int omp_in_parallel() { return has_openmp() ? borrowed().in_parallel() : static_cast<int>(team_size > 1); }
int omp_get_num_threads() { return has_openmp() ? borrowed().get_num_threads() : team_size; }
int omp_get_thread_num() { return has_openmp() ? borrowed().get_thread_num() : thread_number; }

}  // extern "C"
}  // namespace getrf::lapack
