#pragma once

#include "testing/support/fixture.hpp"

namespace getrf::testing {

/// A random matrix, and how to factor it.
struct Problem {
  Int m = 0;
  Int n = 0;
  char precision = 'd';
  std::vector<Int> zero_columns{};
  bool on_devices = false;
  bool device_pivots = false;
  bool pivoting = true;  ///< the calls without it take one device
  Storage storage{.padding = 1, .ngpu = 1};
  Int nb = 0;
  PanelPlace panel = PanelPlace::gpu;
  bool peer_copies = true;
  int64_t cap = 0;
  int64_t piece_bytes = 8 << 20;
  bool one_product = false;

  [[nodiscard]] Matrix input() const;
  [[nodiscard]] int64_t bytes() const { return int64_t{m} * n * static_cast<int64_t>(precision_named(precision).size); }
  void configure(Context& context) const;
  friend std::ostream& operator<<(std::ostream& out, const Problem& p);
};

struct Result : Factors {
  Route route{};
  int64_t occurrences = 0;   ///< of the fault, within the call
  int64_t pinned_bytes = 0;  ///< that the call added to a simulated machine's peak
};

/// The k-th occurrence of a fault within the call. With k = -1 they are only counted.
struct Fault {
  Trigger Faults::*kind = &Faults::failed_enqueue;
  int64_t k = -1;
};

/// The input of a call on devices is still on its way, on the default streams, when the call is made.
Result factor(Context& context, const Problem& p, const Fault& fault = {});

/// The same on simulated devices of its own.
Result factor(const Problem& p, uint64_t seed, const ShuffledSettings& settings = {}, const Fault& fault = {});

AssertionResult is_correct(const Problem& p, const Factors& factors);

}  // namespace getrf::testing
