#pragma once

#include <cstdint>

#include "testing/benchmark/cases.hpp"
#include "testing/testers/verdict.hpp"

namespace getrf::benchmark {

struct Budget {
  double seconds = 0.4;  ///< no further repetition starts once this much is spent
  int repetitions = 15;  ///< the most
};

struct Measurement {
  double seconds = 0;  ///< the median
  int64_t repetitions = 0;
  double residual = 0;  ///< max|P A v - L (U v)| / (max|A v| n u) of the last repetition, NaN for a pivot out of range

  [[nodiscard]] bool correct() const { return residual < testers::default_tolerance; }
};

// All work on CUDA device 0, and throw if a call fails.
Measurement measure_library(const Case& c, const Budget& budget);
Measurement measure_cusolver(const Case& c, const Budget& budget);

/// cuBLAS's rate, in flop/s, on a product large enough to fill the card.
double measure_gemm_rate(char precision);

}  // namespace getrf::benchmark
