// Giving up the GIL and taking it back, safely in a daemon thread that outlives Python.
#pragma once

#include <Python.h>

namespace getrf::python {

[[noreturn]] void sleep_forever();

/// Calls a function of Python's C API that may wait for the GIL. Once Python has begun to end, versions before 3.14
/// answer that wait with pthread_exit, whose unwinding would abort the process in C++ code. The thread sleeps instead.
template <class Function, class... Arguments>
auto call_python(Function function, Arguments... arguments) noexcept {
  try {
    return function(arguments...);
  } catch (...) {
    sleep_forever();
  }
}

/// Gives up the GIL while it lives.
class WithoutGil {
 public:
  WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();
};

/// Inside a WithoutGil, takes the GIL back while it lives. Throws if Python has begun to end since, to end the call.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil();
};

/// Makes Python's end wait for the threads that are in the library, since the BLAS and CUDA shut down right after it.
void wait_for_calls_at_exit();

}  // namespace getrf::python
