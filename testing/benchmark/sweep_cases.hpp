#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// The cases of getrf_benchmark_sweep, as they are drawn, printed and read. Nothing here needs a GPU.
namespace getrf::benchmark::sweep {

struct Case;
struct Bench;

struct Outcome {
  double ms = 0;
  double error = 0;  ///< right if below testers::default_tolerance
  double peer_ms = 0;
};

enum class Form : uint8_t { single, strided, pointers, varying };

/// What a routine takes besides an order and a leading dimension.
enum Takes : unsigned { takes_m = 1, takes_nrhs = 2, takes_trans = 4, takes_band = 8 };

struct Routine {
  std::string_view name;
  Form form = Form::single;
  unsigned takes = 0;
  Outcome (*race)(const Case&, Bench&) = nullptr;
};

struct Case {
  char precision = 'd';
  const Routine* routine = nullptr;
  int64_t m = 0;
  int64_t n = 0;
  int64_t kl = 0;
  int64_t ku = 0;
  int64_t nrhs = 0;
  char trans = 'N';
  int64_t pad = 0;  ///< what the leading dimensions exceed the rows by
  int64_t count = 1;
  int64_t least = 0;  ///< members that vary have orders from this to n,
  int64_t bound = 0;  ///< and this is their max_n
  int64_t reproducible = 0;

  bool operator==(const Case&) const = default;
};

/// Case number `index` of a seed. No dense matrix or batch has more than largest^2 elements.
Case draw_case(std::span<const Routine> routines, uint64_t seed, int64_t index, int64_t largest);

/// Such as "z:getrs:n=777:nrhs=33:trans=C:pad=3".
std::string to_text(const Case& c);

/// Throws std::runtime_error unless the text is a case.
Case parse_case(std::span<const Routine> routines, std::string_view text);

}  // namespace getrf::benchmark::sweep
