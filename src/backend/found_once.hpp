#pragma once

#include <atomic>

namespace getrf {

/// Keeps what `find` first returns. Unlike a static's initializer, `find` runs under no lock, so it may call the loader
/// while a module's constructor calls LU under the loader's own.
template <auto find>
const auto& found_once() {
  using Value = decltype(find());
  static constinit std::atomic<const Value*> kept = nullptr;
  const auto find_and_keep = []() __attribute__((noinline)) {
    const Value found = find();
    static const Value first = found;
    return kept = &first;
  };
  const Value* const value = kept;
  return *(value != nullptr ? value : find_and_keep());
}

}  // namespace getrf
