#pragma once

#include "backend/cuda/driver.hpp"

namespace getrf::cuda {

/// Makes a context current, and the previous one again at the end of the scope.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  CUcontext context_;
  CUcontext previous_ = nullptr;
};

/// Lets the thread allocate while a graph is being captured. What is made then is no part of the graph.
class BesideCapture {
 public:
  BesideCapture() { check(cudaThreadExchangeStreamCaptureMode(&mode_), "setting the capture mode"); }
  ~BesideCapture() { discard(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  BesideCapture(const BesideCapture&) = delete;
  BesideCapture& operator=(const BesideCapture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Which context a call works in. The program may destroy it, and CUDA may then give its handle to a new one, but never
/// its id.
struct ContextName {
  /// The thread's current context if that is on this card, else the card's primary one.
  static ContextName of_card(int ordinal);

  CUcontext handle = nullptr;
  unsigned long long id = 0;
};

/// A context, and what can be done safely with the library's resources in it whether or not it still exists.
class Context {
 public:
  Context(ContextName name, int ordinal);

  [[nodiscard]] CUcontext handle() const { return name_.handle; }
  [[nodiscard]] unsigned long long id() const { return name_.id; }
  /// Fewer than the card has in a green context, and under a limit of MPS.
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }

  /// Runs a CUDA or cuBLAS call with the context current, and checks its status.
  template <class Call>
  void run(const char* doing, Call call) const {
    const ContextScope scope(handle());
    check(call(), doing);
  }

  /// The same for a call that frees something, unless that has gone with the context.
  template <class Call>
  void release(const char* doing, Call call) const {
    if (!has_resources()) return;
    const ContextScope scope(owner_);
    check(call(), doing);
  }

  /// For destructors, which cannot report. Only a context that has failed refuses, and some call has reported that.
  template <class Call>
  void destroy(Call call) const noexcept {
    try {
      release("", call);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

 private:
  [[nodiscard]] bool has_resources() const;

  ContextName name_;
  int multiprocessors_ = 0;
  // A destroyed context's handle must not be used, even to ask. An allocation can be asked, and goes with its context.
  CUdeviceptr witness_ = 0;
  unsigned long long witness_id_ = 0;
  CUcontext owner_ = nullptr;  ///< of the witness: for a green context, the primary one
};

}  // namespace getrf::cuda
