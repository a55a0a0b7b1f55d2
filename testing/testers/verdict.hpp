#pragma once

#include <cstdint>
#include <string>

namespace getrf::testers {

enum class Check : uint8_t { none, factorization, solve, componentwise };

/// In unit roundoffs.
inline constexpr double default_tolerance = 30;

struct Verdict {
  double error = 0;
  bool ok = true;
  std::string note;  ///< what the error alone does not tell
};

}  // namespace getrf::testers
