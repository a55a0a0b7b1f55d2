// Giving up the GIL and taking it back, safely in a daemon thread that outlives Python.
#pragma once

#include <Python.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

namespace getrf::python {

/// Calls a function of Python's C API that may wait for the GIL. Once Python has begun to end, versions before 3.14
/// answer that wait with pthread_exit, whose unwinding would abort the process in C++ code. The thread sleeps instead.
template <class Function, class... Arguments>
auto call_python(Function function, Arguments... arguments) noexcept {
  try {
    return function(arguments...);
  } catch (...) {
    for (;;) pause();
  }
}

inline constinit std::atomic<int> threads_without_gil = 0;

struct Released {
  PyThreadState* state;
  bool before_the_end;  ///< false in the thread that ends Python, which may still call from a __del__
};
inline constinit thread_local Released released{};

inline void release_gil() {
  ++threads_without_gil;
  released.before_the_end = Py_IsInitialized() != 0;
  released.state = PyEval_SaveThread();
}

inline void acquire_gil() {
  --threads_without_gil;
  call_python(PyEval_RestoreThread, released.state);
}

/// Gives up the GIL while it lives.
class WithoutGil {
 public:
  WithoutGil() { release_gil(); }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { acquire_gil(); }
};

/// Inside a WithoutGil, takes the GIL back while it lives. Throws if Python has begun to end since, to end the call.
class WithGil {
 public:
  WithGil() {
    if (released.before_the_end && Py_IsInitialized() == 0) throw std::runtime_error("Python has ended");
    acquire_gil();
  }
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { release_gil(); }
};

/// Makes Python's end wait for the threads that are in the library, since the BLAS and CUDA shut down right after it.
inline void wait_for_calls_at_exit() {
  const auto wait = [] {
    while (threads_without_gil > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  if (pthread_atfork(nullptr, nullptr, [] { threads_without_gil = 0; }) != 0 || Py_AtExit(wait) != 0) {
    throw std::runtime_error("getrf has no room for its fork and exit handlers");
  }
}

}  // namespace getrf::python
