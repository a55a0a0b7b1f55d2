#pragma once

#include <cstdint>
#include <functional>

namespace getrf::host {

/// How many OpenMP threads to ask for, where `useful` would have enough to do: 1 inside a parallel region and in a
/// forked child, and never more than omp_get_max_threads.
int thread_count(std::int64_t useful);

void run_on_team(int wanted, const std::function<void(int, int)>& work);

/// Calls work(thread, threads) on each of up to `wanted` threads at once. `wanted` comes from thread_count, and `work`
/// must not throw. Use this for every parallel region: OpenMP's runtime ends the process if it cannot start one.
template <class Work>
void run_on_threads(int wanted, const Work& work) {
  wanted > 1 ? run_on_team(wanted, std::cref(work)) : work(0, 1);  // a reference needs no allocation
}

}  // namespace getrf::host
