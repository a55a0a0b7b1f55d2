#pragma once

#include <span>
#include <vector>

#include "testing/testers/band.hpp"
#include "testing/testers/library.hpp"
#include "testing/testers/tester.hpp"

namespace getrf::testers {

/// A call of gbsv on random systems.
struct BandProblem {
  Interface interface = Interface::gpu;  ///< host, gpu or batched
  int64_t n = 0;
  int64_t kl = 0;
  int64_t ku = 0;
  int64_t nrhs = 1;
  int64_t count = 1;
  int64_t pad = 0;  ///< what the leading dimensions exceed the rows by
};

/// Times LAPACK and the library on the same systems, and checks the library's results.
template <class T>
class BandTrial {
 public:
  /// Throws std::bad_alloc if the host cannot hold the systems twice.
  explicit BandTrial(const BandProblem& problem);

  /// With the full fill-in.
  [[nodiscard]] double flops() const;
  /// The members of a batch are shared among OpenMP's threads.
  double time_lapack();
  double time_library();
  /// Its two parts, for a caller with a stopwatch of its own. A batch is only enqueued.
  void prepare();
  void call();
  /// All that prepare has put on the device, and a call overwrites.
  [[nodiscard]] std::span<T> on_device() const { return {static_cast<T*>(on_device_.get()), bytes() / sizeof(T)}; }
  /// Of the library's latest call. The error is that of the worst solution.
  [[nodiscard]] Verdict check(double tolerance);

 private:
  /// The bands side by side, and then their right-hand sides.
  using Systems = Memory;

  [[nodiscard]] BandMatrix<T> band_of(const Systems& systems, int64_t i) const;
  [[nodiscard]] Matrix<T> b_of(const Systems& systems, int64_t i) const;
  [[nodiscard]] Matrix<T> all_bands(const Systems& systems) const;
  [[nodiscard]] Matrix<T> all_b(const Systems& systems) const;
  [[nodiscard]] size_t bytes() const { return ((ldab_ * p_.n + ldb_ * p_.nrhs) * p_.count + 1) * sizeof(T); }
  void restore();
  void fetch_results();
  [[nodiscard]] Verdict check_member(int64_t i, double tolerance) const;

  BandProblem p_;
  int64_t ldab_;
  int64_t ldb_;
  Systems given_, solved_, on_device_;
  Memory integers_on_device_;
  std::vector<getrf_int_t> integers_;  ///< the infos, then the pivots
};

}  // namespace getrf::testers
