#include "runtime/process.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <new>

namespace getrf::runtime {
namespace {

constinit std::mutex shared_state;
constinit std::atomic<bool> cuda_in_use = false;  // also while it is starting
constinit std::atomic<Backend*> cuda = nullptr;
constinit std::atomic<bool> lost = false;
constinit std::atomic<bool> forked = false;

// From the start, since a CUDA that the program itself has started is lost in a child too.
const int fork_watch_error = pthread_atfork([] { shared_state.lock(); }, [] { shared_state.unlock(); },
                                            [] {
                                              forked = true;
                                              lost = cuda_in_use.load();
                                              shared_state.unlock();
                                            });

}  // namespace

std::unique_lock<std::mutex> lock_shared_state() {
  if (fork_watch_error != 0) throw std::bad_alloc();
  return std::unique_lock(shared_state);
}

const Attempt<Backend*>& start_cuda() {
  static const auto& attempt = *[] {
    cuda_in_use = true;
    const auto* outcome = new Attempt<Backend*>([] { return cuda = &cuda_backend(); });
    cuda_in_use = cuda != nullptr;
    // Exit handlers run in reverse, so this one comes just before those with which CUDA shuts down.
    if (cuda_in_use && std::atexit([] { lost = true; }) != 0) throw std::bad_alloc();
    return outcome;
  }();
  return attempt;
}

Backend* running_cuda() { return lost ? nullptr : cuda.load(); }

bool may_join_cuda() { return !forked && !lost && process_uses_cuda(); }

bool cuda_is_lost() { return lost; }

bool is_lost(const Backend& backend) { return lost && &backend == cuda; }

}  // namespace getrf::runtime
