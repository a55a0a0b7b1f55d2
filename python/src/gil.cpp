#include "gil.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

namespace getrf::python {
namespace {

constinit std::atomic<int> threads_without_gil = 0;

struct Released {
  PyThreadState* state;
  bool before_the_end;  ///< false in the thread that ends Python, which may still call from a __del__
};
constinit thread_local Released released{};

void release() {
  ++threads_without_gil;
  released.before_the_end = Py_IsInitialized() != 0;
  released.state = PyEval_SaveThread();
}

void acquire() {
  --threads_without_gil;
  call_python(PyEval_RestoreThread, released.state);
}

}  // namespace

void sleep_forever() {
  for (;;) pause();
}

WithoutGil::WithoutGil() { release(); }

WithoutGil::~WithoutGil() { acquire(); }

WithGil::WithGil() {
  if (released.before_the_end && Py_IsInitialized() == 0) throw std::runtime_error("Python has ended");
  acquire();
}

WithGil::~WithGil() { release(); }

void wait_for_calls_at_exit() {
  const auto wait = [] {
    while (threads_without_gil > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  if (pthread_atfork(nullptr, nullptr, [] { threads_without_gil = 0; }) != 0 || Py_AtExit(wait) != 0) {
    throw std::runtime_error("getrf has no room for its fork and exit handlers");
  }
}

}  // namespace getrf::python
