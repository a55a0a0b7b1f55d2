#pragma once

#include <getrf/getrf.h>
#include <magma_v2.h>

struct magma_queue {
  magma_device_t device = 0;
  CUstream_st* stream = nullptr;
};

namespace getrf::magma {

/// Makes the queue's device CUDA's current one for its lifetime. A failure is kept for take_failure.
class OnQueueDevice {
 public:
  OnQueueDevice(const char* call, magma_queue_t queue);
  ~OnQueueDevice();
  OnQueueDevice(const OnQueueDevice&) = delete;
  OnQueueDevice& operator=(const OnQueueDevice&) = delete;

  void synchronize() const;
  [[nodiscard]] bool is_captured() const;

 private:
  [[maybe_unused]] const char* call_;
  [[maybe_unused]] CUstream_st* stream_;
  [[maybe_unused]] bool on_cuda_ = false;
  [[maybe_unused]] int device_before_ = -1;  ///< if it was another
};

}  // namespace getrf::magma
