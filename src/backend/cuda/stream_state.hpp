#pragma once

#include <functional>
#include <memory>

#include "backend/backend.hpp"
#include "backend/cuda/context.hpp"
#include "kernels/kernels.hpp"

namespace getrf::cuda {

/// A CUDA stream with what its work needs: the kernels' scratch and a cuBLAS handle.
class StreamState {
 public:
  /// Takes over the stream. Its kernels may use `multiprocessors`.
  StreamState(const Context& context, const DeviceProperties& properties, cudaStream_t stream, int multiprocessors);

  [[nodiscard]] const kernels::Queue& queue() const { return queue_; }

  /// Made on first use, since streams that only copy need none. Only for a call inside `run`.
  cublasHandle_t blas();

  /// As in Stream. The tally then counts from any value.
  void use_scratch(std::byte* memory);
  static int64_t scratch_bytes();

  /// False too if the context is gone.
  [[nodiscard]] bool is_captured() const;

  [[nodiscard]] const DeviceProperties& properties() const { return properties_; }

  /// Where the kernels count the multiplications of integer products.
  int64_t* use_tally();
  /// As Stream::take_integer_multiplies.
  int64_t take_tally();

  /// As Context::run.
  template <class Call>
  void run(const char* doing, Call call) {
    context_.run(doing, call);
  }

 private:
  template <class T>
  using Owned = std::unique_ptr<T, std::function<void(T*)>>;

  template <class T, class Destroy>
  Owned<T> own(T* resource, Destroy destroy) const {
    return {resource, [&context = context_, destroy](T* owned) { context.destroy([&] { return destroy(owned); }); }};
  }
  [[nodiscard]] Owned<void> allocate(size_t bytes) const;

  const Context& context_;
  Owned<CUstream_st> stream_;
  Owned<void> scratch_;
  Owned<void> blas_workspace_;
  Owned<cublasContext> blas_;
  kernels::Queue queue_;
  DeviceProperties properties_;
  int64_t* tally_;  ///< after the scratch
  bool tally_used_ = false;
};

}  // namespace getrf::cuda
