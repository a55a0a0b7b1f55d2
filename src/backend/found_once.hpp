#pragma once

#include <atomic>

namespace getrf {

/// Keeps what `find` first returns. Unlike a static's initializer, `find` runs under no lock, so it may call the loader
/// while a module's constructor calls LU under the loader's own.
template <auto find>
const auto& found_once() {
  using Value = decltype(find());
  static constinit std::atomic<const Value*> kept = nullptr;
  if (kept == nullptr) {
    const Value found = find();
    static const Value first = found;
    kept = &first;
  }
  return *kept;
}

}  // namespace getrf
