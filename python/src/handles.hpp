// The handles of blocking and of asynchronous calls.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "library.hpp"

namespace getrf::python {

/// Gets the fraction of a call that is done, and may throw to end the call.
using Progress = std::function<void(double)>;

using OwnedHandle = std::unique_ptr<getrf_handle, decltype(&getrf_destroy)>;

/// Loads the cuBLAS that the process has, or else pip's in one of the folders of sys.path, or else the system's. If
/// there is a GPU and no cuBLAS, gives the missing file's name, and host matrices stay on the CPU from then on.
std::optional<std::string> load_cublas(const std::vector<std::string>& folders);

/// The thread's active handle, for as long as this lives.
class BlockingHandle {
 public:
  /// With GETRF_BACKEND_AUTO the environment decides.
  explicit BlockingHandle(getrf_backend backend, void* stream = nullptr);

  [[nodiscard]] getrf_handle_t get() const { return handle_.get(); }

  /// From now on, factorizations report to `progress`, which may be empty.
  void report_to(Progress progress);

  /// As check, but throws what ended the call if that came from `progress`.
  Int finish(Int result);

 private:
  OwnedHandle handle_;
  Progress progress_;
  std::exception_ptr interruption_;
};

/// A handle for asynchronous calls on a CUDA stream, lent to this thread. Each stream keeps its handle, so that streams
/// do not wait for each other, and so does each graph, since a replay may run beside anything.
class StreamHandle {
 public:
  explicit StreamHandle(void* stream);
  StreamHandle(const StreamHandle&) = delete;
  StreamHandle& operator=(const StreamHandle&) = delete;
  ~StreamHandle();

  [[nodiscard]] getrf_handle_t get() const { return entry_->handle; }
  [[nodiscard]] bool capturing() const { return capturing_; }

  struct Entry {
    getrf_handle_t handle = nullptr;
    void* stream = nullptr;
    std::optional<unsigned long long> capture;  ///< of the graph that holds it
    bool lent = false;
  };

 private:
  Entry* entry_ = nullptr;
  bool capturing_ = false;
  int capture_mode_ = 0;  ///< that the thread had before
};

}  // namespace getrf::python
