#pragma once

#include "backend/backend.hpp"
#include "backend/cuda/cuda_kernels.hpp"

namespace getrf::cuda {

class CudaEvent final : public Event {
 public:
  CudaEvent(const Context& context, Timing timing);
  ~CudaEvent() override;
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;

  void synchronize() override;
  [[nodiscard]] bool reached() override;
  [[nodiscard]] double seconds_since(const Event& earlier) const override;

  static cudaEvent_t handle_of(const Event& event) { return static_cast<const CudaEvent&>(event).event_; }

 private:
  const Context& context_;
  cudaEvent_t event_ = nullptr;
};

class CudaStream final : public Stream {
 public:
  /// As StreamState.
  CudaStream(const Context& context, const DeviceProperties& properties, cudaStream_t stream, int multiprocessors)
      : state_(context, properties, stream, multiprocessors) {}

  void record(Event& event) override;
  void wait(const Event& event) override;
  void synchronize() override;
  void copy_bytes(Input<std::byte> from, View<std::byte> to) override;
  void set_zero(View<std::byte> memory) override;
  void export_integers(const int64_t* from, int64_t count, int64_t addend, void* to, int width) override;
  void import_pivots(const void* ipiv, int width, Pivots pivots, int64_t* info, int64_t bad_pivots) override;
  void order_rows(Pivots pivots, const int64_t* info, int64_t* order) override;
  void run_batch(const Batch& batch) override;
  void copy_member(const Batch& batch, const MemberCopy& copy) override;
  int64_t take_integer_multiplies() override { return state_.take_tally(); }
  void prepare_kernels() override;
  void use_scratch(std::byte* memory) override { state_.use_scratch(memory); }
  [[nodiscard]] int64_t scratch_bytes() const override { return StreamState::scratch_bytes(); }
  [[nodiscard]] bool is_captured() override { return state_.is_captured(); }

  static cudaStream_t handle_of(const Stream& stream) { return static_cast<const CudaStream&>(stream).handle(); }

 private:
  AllKernels all_kernels() override { return {single_, double_, complex_, double_complex_}; }
  [[nodiscard]] cudaStream_t handle() const { return state_.queue().stream; }

  StreamState state_;
  CudaKernels<float> single_{state_};
  CudaKernels<double> double_{state_};
  CudaKernels<std::complex<float>> complex_{state_};
  CudaKernels<std::complex<double>> double_complex_{state_};
};

}  // namespace getrf::cuda
