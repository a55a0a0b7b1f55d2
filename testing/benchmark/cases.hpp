#pragma once

#include <getrf/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace getrf::benchmark {

enum class Variant : uint8_t {
  standard,  ///< getrf_Xgetrf_gpu with default settings
  cpu_panels,
  lapack_panels,
  gpu_panels,
  portable_leaf,
  reproducible,
  async,       ///< getrf_Xgetrf_async in its preferred workspace, until the stream is done
  mgpu,        ///< getrf_Xgetrf_mgpu, with all its logical devices on one card
  partitions,  ///< the same algorithm, with each device confined to its own multiprocessors
  pageable,    ///< getrf_Xgetrf_m
  pinned
};

struct Case {
  char precision = 'd';
  int64_t m = 0;
  int64_t n = 0;
  int64_t lda = 0;
  Variant variant = Variant::standard;
  int64_t devices = 1;
  int64_t nb = 0;    ///< 0 leaves it to the library
  int64_t nrhs = 0;  ///< above 0, the case times a solve with the factors
  bool transposed = false;
  getrf_math math = GETRF_MATH_AUTO;

  [[nodiscard]] bool on_host() const { return variant == Variant::pageable || variant == Variant::pinned; }
};

std::string_view name_of(Variant variant);

/// The cases that a set's name or a text such as "d:4096,100000x512:cpu:nb=128" stands for.
std::vector<Case> parse_cases(std::string_view text);

/// The syntax of cases, and the sets.
std::string describe_cases();

}  // namespace getrf::benchmark
