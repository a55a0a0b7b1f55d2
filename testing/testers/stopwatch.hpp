#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace getrf::testers {

/// The wall-clock time that work() takes.
template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median of the seconds that time() returns in so many runs, after one to warm up.
template <class Time>
double median_seconds(int runs, const Time& time) {
  time();
  std::vector<double> seconds(runs);
  for (double& each : seconds) each = time();
  std::ranges::sort(seconds);
  return seconds[(runs - 1) / 2];
}

}  // namespace getrf::testers
