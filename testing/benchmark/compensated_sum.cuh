#pragma once

namespace getrf::benchmark {

/// Kahan's summation.
struct Sum {
  double total = 0;
  double excess = 0;

  __device__ void add_product(double a, double b) {
    const double term = fma(a, b, -excess);
    const double next = total + term;
    excess = (next - total) - term;
    total = next;
  }
};

}  // namespace getrf::benchmark
