#pragma once

#include "lu/factor/driver.hpp"

namespace getrf::lu {

/// Tells Options::progress what fraction of the operations is done, short of the end. It waits for the devices to
/// learn that, but never for the step that was enqueued last.
class Progress final : public Feed {
 public:
  Progress(DeviceGroup& group, const Options& options, int64_t m, int64_t n);

  /// Once the devices' `updated` of this parity are reached, the columns left of `columns` are factored and those in
  /// it have been through `pivots` eliminations.
  void reach(int parity, int64_t pivots, Range columns);

  void advance(std::span<const Step> steps, size_t done, const Work& /*work*/) override {
    if (done > 0) reach(1 - steps[done - 1].parity, steps[done - 1].columns.begin, {0, n_});
  }

 private:
  [[nodiscard]] double work(int64_t pivots, int64_t columns) const;

  DeviceGroup& group_;
  const Options& options_;
  int64_t m_;
  int64_t n_;
  double reported_ = 0;
};

}  // namespace getrf::lu
