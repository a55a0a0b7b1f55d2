#pragma once

#include <map>
#include <mutex>

#include "backend/backend.hpp"
#include "backend/cuda/context.hpp"
#include "kernels/kernels.hpp"

namespace getrf::cuda {

/// One context on one card. The benchmark overrides make_stream to confine a device to a part of one.
class CudaDevice : public Device {
 public:
  /// Throws GETRF_ERROR_ARCHITECTURE if the build has no code for the card.
  CudaDevice(int ordinal, ContextName context);

  [[nodiscard]] const Context& context() const { return context_; }

  [[nodiscard]] const DeviceProperties& properties() const override { return properties_; }
  [[nodiscard]] int64_t free_memory() const override;
  [[nodiscard]] void* allocate(int64_t bytes) override;
  void deallocate(void* memory) override;
  [[nodiscard]] void* allocate_pinned(int64_t bytes) override;
  void deallocate_pinned(void* memory) override;
  [[nodiscard]] std::unique_ptr<Stream> make_stream(Priority priority) override;
  [[nodiscard]] std::unique_ptr<Event> make_event(Timing timing) override;
  void record_on(void* callers_stream, Event& event) override;
  void wait_on(void* callers_stream, const Event& event) override;
  void run_batch_on(void* callers_stream, const Batch& batch) override;
  void find_determinants_on(void* callers_stream, const Determinants& call) override;
  void stage_on(void* callers_stream, const Staging& staging) override;
  void run_blas_on(void* callers_stream, const BlasCall& call) override;
  [[nodiscard]] bool is_captured(void* callers_stream) const override;
  [[nodiscard]] StreamAllocator make_allocator(int64_t idle_bytes) override;
  [[nodiscard]] bool reaches(Device& other) override;

 private:
  [[nodiscard]] kernels::Queue queue_of(void* callers_stream) const;

  int ordinal_;
  DeviceProperties properties_;
  Context context_;
  std::mutex peers_mutex_;
  std::map<const CudaDevice*, bool> peers_;  ///< whether copies from each work
  std::mutex blas_mutex_;
  cublasHandle_t blas_ = nullptr;  ///< for the callers' streams in turn. It is made on first use, and stays
};

}  // namespace getrf::cuda
