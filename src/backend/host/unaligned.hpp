#pragma once

#include <cstring>
#include <type_traits>

namespace getrf::host {

/// One value, wherever it lies.
template <class T>
T load_unaligned(const T* from) {
  T value;
  std::memcpy(&value, static_cast<const void*>(from), sizeof value);
  return value;
}
template <class T>
void store_unaligned(T* to, std::type_identity_t<T> value) {
  std::memcpy(static_cast<void*>(to), &value, sizeof value);
}

}  // namespace getrf::host
