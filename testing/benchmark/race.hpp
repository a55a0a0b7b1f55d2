#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <limits>
#include <vector>

#include "testing/testers/cuda_support.hpp"
#include "testing/testers/stopwatch.hpp"

// For programs that time many short cases on the current device.
namespace getrf::benchmark {

/// Device memory that serves case after case, since to allocate it takes longer than most cases.
class ReusedArray {
 public:
  template <class T>
  T* reserve(size_t count) {
    if (count * sizeof(T) > bytes_) {
      memory_.reset();
      bytes_ = 0;
      const size_t bytes = count * sizeof(T) + count * sizeof(T) / 16;
      memory_ = testers::cuda_array<std::byte>(bytes);
      bytes_ = bytes;
    }
    return reinterpret_cast<T*>(memory_.get());
  }

  template <class T>
  T* upload(const std::vector<T>& values) {
    T* const copy = reserve<T>(values.size());
    testers::cuda_copy(values.data(), values.size(), copy);
    return copy;
  }

 private:
  std::shared_ptr<std::byte> memory_;
  size_t bytes_ = 0;
};

/// The median time of a call and the wait for it, after one run to warm up. `restore` comes before each, untimed.
/// There are fewer runs if they have taken `enough_ms`.
inline double median_ms(const std::function<void()>& restore, const std::function<void()>& call, int runs,
                        double enough_ms = std::numeric_limits<double>::infinity()) {
  std::vector<double> times;
  double spent = 0;
  for (int run = 0; run <= runs && spent < enough_ms; ++run) {
    restore();
    testers::wait_for_device();
    const double seconds = testers::seconds_of([&] {
      call();
      testers::wait_for_device();
    });
    if (run > 0) spent += times.emplace_back(1e3 * seconds);
  }
  std::ranges::sort(times);
  return times[(times.size() - 1) / 2];
}

}  // namespace getrf::benchmark
