// The library's own threads. They are started when first needed, shared by all callers, and never end.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace getrf::host {

/// How many threads to ask for, where `useful` would have enough to do. The limit is that of the program's OpenMP
/// runtime, or else OMP_NUM_THREADS or the number of CPUs. It is 1 inside parallel work and in a forked child.
int thread_count(std::int64_t useful);

/// Whether this thread shares work with others of the library's, or the process is a forked child. Either way it must
/// start no OpenMP region: the cores are taken, or the runtime would wait forever for the parent's threads.
bool must_work_alone();

/// Leaves the polled cache line alone for a moment, so that its writer gets it sooner.
inline void pause_between_polls() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");  // `yield` takes no time on a core with one thread
#endif
}

/// Work comes in quick succession, and waking a thread can take milliseconds. So it polls for that long before it
/// sleeps, and meanwhile gives way to whoever needs its core, such as the BLAS's threads.
void wait_while(const std::atomic<int>& value, int old);

/// An OpenMP runtime that the process has loaded.
struct OpenMp {
  int (*get_thread_num)();
  int (*get_num_threads)();
  int (*get_max_threads)();
  void (*set_num_threads)(int);
  void (*parallel)(void (*work)(void*), void* data, unsigned threads, unsigned flags);  ///< GCC's, which all have
};

/// From now on this thread's work goes to the runtime's threads. A BLAS that is built on OpenMP leaves them spinning on
/// every core, where ours would wait for their turn.
void share_threads_with(const OpenMp& runtime);

void run_on_team(int wanted, const std::function<void(int, int)>& work) noexcept;

/// Calls work(thread, threads) on each of up to `wanted` threads at once, of which the caller is the first. There are
/// fewer if other callers have them or none can be started. `wanted` comes from thread_count, and `work` must not
/// throw.
template <class Work>
void run_on_threads(int wanted, const Work& work) {
  wanted > 1 ? run_on_team(wanted, std::cref(work)) : work(0, 1);  // a reference needs no allocation
}

}  // namespace getrf::host
