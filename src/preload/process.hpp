// What the preloaded library finds in the process: the routines that it hides, and libgetrf.
#pragma once

#include <atomic>

#include "preload/request.hpp"

namespace getrf::preload {

/// A name as the program's modules would see it without this library. Each may have its own LAPACK or CUDA.
class Symbol {
 public:
  /// `versioned_file` starts the name of the library that defines it, if each major version is a symbol of its own.
  constexpr explicit Symbol(const char* name, const char* versioned_file = nullptr)
      : name_(name), versioned_file_(versioned_file) {}

  [[nodiscard]] const char* name() const { return name_; }

  /// The definition for the module that holds the address `caller`. Without one, it says so and gives null.
  template <class Function>
  Function* original(const void* caller) {
    return reinterpret_cast<Function*>(find(caller));
  }

 private:
  struct Binding {
    const void* caller;
    void* function;
    const Binding* next;
  };

  void* find(const void* caller);
  void* search(const void* caller) const;

  const char* name_;
  const char* versioned_file_;
  std::atomic<const Binding*> bindings_ = nullptr;  ///< only grows, so it needs no lock
};

/// Whether libgetrf must see the request. It is not loaded for any other.
bool concerns_libgetrf(const Request& request);

Outcome offer_to_libgetrf(const Request& request);

}  // namespace getrf::preload
