#include "status.hpp"

#include <getrf/getrf.h>

#include <array>
#include <cstdio>
#include <utility>

namespace getrf::magma {
namespace {

thread_local std::array<char, 512> latest_cause{"the call failed"};
thread_local bool failure_kept = false;

void note_cause(const char* cause) {
  static_cast<void>(std::snprintf(latest_cause.data(), latest_cause.size(), "%s", cause));
}

}  // namespace

magma_int_t translate(magma_int_t result) {
  if (result > GETRF_ERROR_SETTING) return result;
  if (result == GETRF_ERROR_HOST_MEMORY) return MAGMA_ERR_HOST_ALLOC;
  if (result == GETRF_ERROR_DEVICE_MEMORY) return MAGMA_ERR_DEVICE_ALLOC;
  return refuse(getrf_last_error());
}

magma_int_t allocation_result(magma_int_t result, magma_int_t no_memory) {
  return result < 0 && result > GETRF_ERROR_SETTING ? no_memory : translate(result);
}

magma_int_t refuse(const char* cause) {
  note_cause(cause);
  return MAGMA_ERR;
}

magma_int_t renumber(magma_int_t result, std::initializer_list<magma_int_t> positions) {
  if (result >= 0 || result <= MAGMA_ERR) return result;
  const magma_int_t position = -result <= std::ssize(positions) ? positions.begin()[-result - 1] : 0;
  return position != 0 ? -position : refuse(getrf_last_error());
}

magma_int_t store(magma_int_t result, magma_int_t* info) {
  if (info != nullptr) *info = result;
  return result;
}

void fail(const char* call, const char* cause) {
  static_cast<void>(std::fprintf(stderr, "getrf: %s failed: %s\n", call, cause));
  note_cause(cause);
  failure_kept = true;
}

bool check(const char* call, magma_int_t result) {
  if (result < 0) fail(call, getrf_last_error());
  return result >= 0;
}

magma_int_t take_failure() { return std::exchange(failure_kept, false) ? MAGMA_ERR : MAGMA_SUCCESS; }

}  // namespace getrf::magma

const char* magma_strerror(magma_int_t status) {
  switch (status) {
    case MAGMA_ERR:
      return getrf::magma::latest_cause.data();
    case MAGMA_ERR_HOST_ALLOC:
      return getrf_strerror(GETRF_ERROR_HOST_MEMORY);
    case MAGMA_ERR_DEVICE_ALLOC:
      return getrf_strerror(GETRF_ERROR_DEVICE_MEMORY);
    case MAGMA_ERR_INVALID_PTR:
      return "the pointer did not come from the matching allocator, or has been freed";
    default:
      return getrf_strerror(status);
  }
}
