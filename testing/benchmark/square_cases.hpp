#pragma once

#include <iostream>
#include <span>
#include <stdexcept>
#include <string_view>

#include "testing/testers/scalar.hpp"
#include "testing/testers/text.hpp"

namespace getrf::benchmark {

/// The main of a program whose arguments are cases such as d8192. Calls run(T(), precision, n) for each.
template <class Run>
int run_square_cases(int argc, char** argv, const char* heading, Run run) try {
  const char* const usage = "give one or more cases such as d8192: s, d, c or z, and an order";
  if (argc < 2) throw std::invalid_argument(usage);
  std::cout << heading;
  for (const std::string_view name : std::span(argv, argc).subspan(1)) {
    const int64_t n = name.find_first_of("sdcz") == 0 ? testers::to_integer(name.substr(1)).value_or(0) : 0;
    if (n < 1 || n > 1000000) throw std::invalid_argument(usage);
    testers::with_precision(name[0], [&](auto zero) { run(zero, name[0], n); });
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}

}  // namespace getrf::benchmark
