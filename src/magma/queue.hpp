#pragma once

#include <getrf/getrf.h>
#include <magma_v2.h>

struct magma_queue {
  magma_device_t device = 0;
  CUstream_st* stream = nullptr;
};
