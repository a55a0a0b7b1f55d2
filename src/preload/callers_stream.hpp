#pragma once

#include <cstddef>
#include <memory>

namespace getrf::preload {

/// The stream of a caught call, for the length of that call. Meanwhile this thread may allocate, as libgetrf does on
/// first use, without breaking a graph capture of its own or of another thread.
class CallersStream {
 public:
  /// Unless it is `on_gpu`, the host back end plays the device.
  CallersStream(void* stream, bool on_gpu);
  CallersStream(const CallersStream&) = delete;
  CallersStream& operator=(const CallersStream&) = delete;
  ~CallersStream();

  [[nodiscard]] bool is_capturing() const;

  /// Device memory for the work that is enqueued while the result lives. Neither end waits for the device.
  [[nodiscard]] std::shared_ptr<void> allocate(size_t bytes) const;

 private:
  void* stream_;
  bool on_gpu_;
  int capture_mode_ = 0;  ///< to go back to
};

}  // namespace getrf::preload
