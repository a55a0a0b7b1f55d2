// What the shim finds in the process: the routines that it hides, and libgetrf.
#pragma once

#include <atomic>
#include <cstdarg>
#include <optional>
#include <tuple>

#include "interfaces/interposer/request.hpp"

namespace getrf::interposer {

/// What a name would mean at one place in the program without the shim. Each module may have its own LAPACK or CUDA.
struct Binding {
  const void* caller;  ///< a return address
  void* original;      ///< or null
  const Binding* next = nullptr;
  mutable std::atomic<int> integer_bytes = 0;  ///< of a LAPACK, once they are known
};

/// One of NVIDIA's libraries, of which each major version has symbols of its own.
struct Vendor {
  const char* file;  ///< the start of its name
  int (*linked_get_stream)(void* handle, void** stream);
  int invalid_value, execution_failed;  ///< two of its statuses
};

class Symbol {
 public:
  constexpr explicit Symbol(const char* text, const Vendor* vendor = nullptr) : name(text), vendor_(vendor) {}

  /// `spare` is filled and returned if there is no memory to remember the binding.
  const Binding& bind(const void* caller, Binding& spare) {
    for (const Binding* binding = bindings_; binding != nullptr; binding = binding->next) {
      if (binding->caller == caller) return *binding;
    }
    return add_binding(caller, spare);
  }

  const char* const name;

 private:
  const Binding& add_binding(const void* caller, Binding& spare);
  [[nodiscard]] void* search(const void* caller) const;

  const Vendor* vendor_;
  std::atomic<const Binding*> bindings_ = nullptr;  ///< only grows, so it needs no lock
};

/// Whether a variable or this thread's handle may give libgetrf a call that the size rules alone would not.
bool has_settings();

/// Loads libgetrf for it.
Result offer(const Request& request);

/// The arguments of a call, and then the length of each letter, which callers in C often omit.
template <const Routine& routine>
struct Arguments {
  Arguments(Word first, va_list rest) {
    words[0] = first;
    for (int i = 1; i < routine.size; ++i) words[i] = va_arg(rest, Word);
    std::fill_n(words.begin() + routine.size, routine.lengths, reinterpret_cast<Word>(1));
  }

  /// A few LAPACKs return an int, as NVIDIA's routines do.
  int pass_to(void* function) const {
    const auto call = [&](auto... each) { return reinterpret_cast<int (*)(decltype(each)...)>(function)(each...); };
    return std::apply(call, words);
  }

  std::array<Word, routine.size + routine.lengths> words;
};

/// Defines `name` with a variable argument list, which on x86-64 and AArch64 is passed as a fixed one is. `intercept`
/// gives what it returns, or nothing to leave the call to the original.
#define GETRF_INTERPOSE(name, intercept, routine, precision, vendor)              \
  extern "C" [[gnu::visibility("default")]] int name(Word first, ...) {           \
    static constinit Symbol symbol(#name, vendor);                                \
    va_list rest;                                                                 \
    va_start(rest, first);                                                        \
    const Arguments<routines::routine> arguments(first, rest);                    \
    va_end(rest);                                                                 \
    Binding spare{};                                                              \
    const Binding& binding = symbol.bind(__builtin_return_address(0), spare);     \
    Request request{#name, routines::routine, precision, arguments.words.data()}; \
    const std::optional<int> status = intercept(request, binding);                \
    return status ? *status : arguments.pass_to(binding.original);                \
  }

}  // namespace getrf::interposer
