#pragma once

#include <vector>

#include "runtime/settings.hpp"

namespace getrf::runtime {

/// Where a call's operands lie. A call on host memory can do without a GPU that is there but unusable.
enum class Memory { host, device };

/// Where a call works.
struct Placement {
  Backend* backend = nullptr;
  std::vector<int> devices;  ///< the physical device of each logical one

  /// Starts those that have not been used yet.
  [[nodiscard]] std::vector<Device*> start() const;
};

/// Where MAGMA's routines put a host matrix, while this thread is in one: 1 for the current device, if it is a logical
/// one, or more for that many of the first. Otherwise 0.
inline thread_local int magma_host_devices = 0;

/// The back end that the settings choose, and its logical devices.
class Devices {
 public:
  /// May start CUDA, but none of its devices.
  Devices(const Settings& settings, Memory memory);

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] int count() const;
  /// How many logical devices a call may name: count(), but the host back end plays as many as a program wants.
  [[nodiscard]] int limit() const;
  [[nodiscard]] int physical(int logical) const;
  /// The physical device for a call that has no reason to prefer another.
  [[nodiscard]] int home() const;
  /// Logical devices 0..ngpu-1.
  [[nodiscard]] Placement first(int ngpu) const;

 private:
  const std::vector<int>& listed_;
  Backend* backend_;
};

/// Starts the devices for a call on host memory: logical devices 0..ngpu-1, or for 0 the home device. If one cannot
/// start, `auto` takes the host back end.
Placement place_host_call(const Settings& settings, int ngpu = 0);

/// What memory this is, as far as can be known without being the first in the process to start CUDA.
Location known_location(const Settings& settings, const void* memory);
inline MemoryKind known_kind(const Settings& settings, const void* memory) {
  return known_location(settings, memory).kind;
}

}  // namespace getrf::runtime
