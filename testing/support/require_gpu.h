#pragma once

#include <stdlib.h>  // NOLINT(modernize-deprecated-headers): C programs use this too
#include <string.h>  // NOLINT(modernize-deprecated-headers)

#define GETRF_NO_GPU_FAILURE "there is no GPU, and GETRF_REQUIRE_GPU asks for one"

/// Whether a test that needs a GPU and finds none must fail, where it would otherwise skip.
static inline int gpu_is_required(void) {
  const char* const value = getenv("GETRF_REQUIRE_GPU");
  return value && *value && strcmp(value, "0") != 0;
}

/// Ends a GoogleTest test, or its SetUp, that has found no GPU.
#define SKIP_FOR_WANT_OF_A_GPU()                           \
  do {                                                     \
    if (gpu_is_required()) FAIL() << GETRF_NO_GPU_FAILURE; \
    GTEST_SKIP() << "no GPU";                              \
  } while (0)
