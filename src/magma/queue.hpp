#pragma once

#include <getrf/getrf.h>
#include <magma_v2.h>

#include <memory>

struct magma_queue {
  magma_device_t device = 0;
  CUstream_st* stream = nullptr;
  /// Device memory for the infos of a batch of solves, which libgetrf writes and MAGMA has no argument for.
  std::unique_ptr<void, decltype(&getrf_free_device)> infos{nullptr, getrf_free_device};
  magma_int_t info_count = 0;
};
