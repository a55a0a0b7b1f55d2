#pragma once

#include <getrf/getrf.h>

#include <memory>

#include "testing/mpi/grid_matrix.hpp"

namespace getrf::testers {

/// While it lives, a matrix's data() is a copy of its storage on one of the logical devices.
template <class T>
class DeviceStorage {
 public:
  /// The copy starts `offset` bytes into its allocation.
  DeviceStorage(GridMatrix<T>& a, int device, size_t offset = 0) : a_(a) {
    void* memory = nullptr;
    must_succeed(getrf_malloc_device(device, offset + a.storage.size() * sizeof(T), &memory));
    memory_.reset(memory);
    void* const copy = static_cast<std::byte*>(memory) + offset;
    must_succeed(getrf_set_matrix(ld(), columns(), sizeof(T), a.storage.data(), ld(), copy, ld()));
    a.on_device = copy;
  }
  DeviceStorage(const DeviceStorage&) = delete;
  DeviceStorage& operator=(const DeviceStorage&) = delete;
  ~DeviceStorage() { a_.on_device = nullptr; }

  /// Into the storage.
  void download() const {
    must_succeed(getrf_get_matrix(ld(), columns(), sizeof(T), a_.on_device, ld(), a_.storage.data(), ld()));
  }

 private:
  static void must_succeed(Int result) {
    if (result != 0) throw std::runtime_error(getrf_last_error());
  }
  [[nodiscard]] Int ld() const { return a_.descriptor.ld; }
  [[nodiscard]] Int columns() const { return static_cast<Int>(a_.storage.size() / ld()); }

  GridMatrix<T>& a_;
  std::unique_ptr<void, decltype(&getrf_free_device)> memory_{nullptr, getrf_free_device};
};

}  // namespace getrf::testers
