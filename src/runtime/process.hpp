#pragma once

#include <mutex>
#include <variant>

#include "backend/backend.hpp"
#include "backend/error.hpp"

// What the whole process shares. None of it is ever destroyed, because at exit or dlclose other threads may still be
// calling and CUDA may be gone.
namespace getrf::runtime {

/// The outcome of something that is tried only once: a value, or the Error that it threw.
template <class Value>
class Attempt {
 public:
  template <class Make>
  explicit Attempt(Make make) {
    try {
      outcome_ = make();
    } catch (const Error& error) {
      outcome_ = error;
    }
  }

  [[nodiscard]] const Error* failure() const { return std::get_if<Error>(&outcome_); }
  [[nodiscard]] const Value& value() const {
    if (const Error* error = failure()) throw Error(*error);
    return std::get<Value>(outcome_);
  }

 private:
  std::variant<Value, Error> outcome_;
};

/// Guards the library's few shared tables. A fork never leaves it locked in the child.
[[nodiscard]] std::unique_lock<std::mutex> lock_shared_state();

/// Starts CUDA on first use. Not for a process in which cuda_is_lost().
const Attempt<Backend*>& start_cuda();

/// The CUDA back end if this process has started it, else null.
Backend* running_cuda();

/// Whether the program itself has started CUDA, in this process and not in a parent.
bool may_join_cuda();

/// Whether CUDA must not be called any more: this process is a fork of one that had started it, or is exiting.
bool cuda_is_lost();

/// Whether the back end is that lost CUDA. What belongs to it is abandoned, never freed.
bool is_lost(const Backend& backend);

}  // namespace getrf::runtime
