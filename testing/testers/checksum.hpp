#pragma once

#include <bit>

#include "testing/testers/check.hpp"
#include "testing/testers/random.hpp"

// A checksum is the sum of a term for each number and its place, so each process can add up its own part.
namespace getrf::testers {

/// The pivots count as column -1 of the factors, and the solutions follow their last column.
template <class T>
uint64_t checksum_term(int64_t i, int64_t j, T entry) {
  uint64_t key = mix(mix(0, j), i);
  for (const double part : {std::real(entry), std::imag(entry)}) key = mix(key, std::bit_cast<int64_t>(part));
  return key;
}

template <class T>
uint64_t checksum(const Factors<T>& factors) {
  const int64_t n = factors.lu.n;
  const int64_t solutions = factors.info == 0 ? factors.x().n : 0;
  auto sum = static_cast<uint64_t>(factors.info);
#pragma omp parallel for reduction(+ : sum)
  for (int64_t j = 0; j < n + solutions; ++j) {
    for (int64_t i = 0; i < factors.lu.m; ++i)
      sum += checksum_term(i, j, j < n ? factors.lu(i, j) : factors.x()(i, j - n));
  }
  for (int64_t i = 0; i < std::ssize(factors.pivots); ++i)
    sum += checksum_term(i, -1, static_cast<double>(factors.pivots[i]));
  return sum;
}

}  // namespace getrf::testers
